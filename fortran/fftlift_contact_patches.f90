! One patch of a batch, of the module `fftlift`.
module fftlift_contact_patches
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64, real32
  use fftlift_base
  use fftlift_contact_types
  implicit none
  private

  ! An array that is not allocated is not given, or not wanted. Vectors have the shape (mx, my, 2).
  type, public :: fftlift_contact_patch
    integer :: grid(2) = 0
    real(c_double) :: spacing(2) = 0, shear_modulus(2) = 0, poisson_ratio(2) = 0
    real(c_double) :: load = 0
    integer :: given = 0
    real(c_double) :: curvature(2) = 0
    type(fftlift_friction) :: friction = fftlift_friction()
    logical :: warm_start = .false.
    real(c_double), allocatable :: gap(:, :), pressure(:, :), traction(:, :, :), slip(:, :, :)
    real(c_double), allocatable :: previous_pressure(:, :), previous_traction(:, :, :)
    integer(c_int), allocatable :: state(:, :)
    real(c_double) :: hardness = 0
    logical, allocatable :: missing(:, :)
    real(c_double), allocatable :: coefficients(:, :), creepages(:, :, :), previous_coefficient(:, :), previous_yield(:, :)
    real(c_double), allocatable :: found_coefficient(:, :), found_yield(:, :), flow(:, :, :)
  end type fftlift_contact_patch

  ! gfortran's own constructor keeps the strides of a section such as a(1, :, :), which nothing else
  ! expects of an allocatable array. So this takes its place, for all that it would take.
  interface fftlift_contact_patch
    module procedure new_patch
  end interface fftlift_contact_patch

contains

  type(fftlift_contact_patch) function new_patch( &
    grid, spacing, shear_modulus, poisson_ratio, load, given, curvature, friction, warm_start, gap, pressure, traction, slip, &
    previous_pressure, previous_traction, state, hardness, missing, coefficients, creepages, previous_coefficient, &
    previous_yield, found_coefficient, found_yield, flow) result(patch)
    class(*), optional, intent(in) :: grid(..), spacing(..), shear_modulus(..), poisson_ratio(..), curvature(..), load, hardness
    integer, optional, intent(in) :: given
    type(fftlift_friction), optional, intent(in) :: friction
    logical, optional, intent(in) :: warm_start, missing(:, :)
    real(c_double), optional, intent(in) :: gap(:, :), pressure(:, :), previous_pressure(:, :), coefficients(:, :), &
      previous_coefficient(:, :), previous_yield(:, :), found_coefficient(:, :), found_yield(:, :)
    real(c_double), optional, intent(in) :: traction(:, :, :), slip(:, :, :), previous_traction(:, :, :), creepages(:, :, :), &
      flow(:, :, :)
    integer(c_int), optional, intent(in) :: state(:, :)

    if (present(grid)) patch%grid = int(pair_in(grid, 'grid'))
    if (present(spacing)) patch%spacing = pair_in(spacing, 'spacing')
    if (present(shear_modulus)) patch%shear_modulus = pair_in(shear_modulus, 'shear_modulus')
    if (present(poisson_ratio)) patch%poisson_ratio = pair_in(poisson_ratio, 'poisson_ratio')
    if (present(curvature)) patch%curvature = pair_in(curvature, 'curvature')
    if (present(load)) patch%load = number_in(load, 'load')
    if (present(hardness)) patch%hardness = number_in(hardness, 'hardness')
    if (present(given)) patch%given = given
    if (present(friction)) patch%friction = friction
    if (present(warm_start)) patch%warm_start = warm_start
    if (present(gap)) allocate (patch%gap, source=gap)
    if (present(pressure)) allocate (patch%pressure, source=pressure)
    if (present(traction)) allocate (patch%traction, source=traction)
    if (present(slip)) allocate (patch%slip, source=slip)
    if (present(previous_pressure)) allocate (patch%previous_pressure, source=previous_pressure)
    if (present(previous_traction)) allocate (patch%previous_traction, source=previous_traction)
    if (present(state)) allocate (patch%state, source=state)
    if (present(missing)) allocate (patch%missing, source=missing)
    if (present(coefficients)) allocate (patch%coefficients, source=coefficients)
    if (present(creepages)) allocate (patch%creepages, source=creepages)
    if (present(previous_coefficient)) allocate (patch%previous_coefficient, source=previous_coefficient)
    if (present(previous_yield)) allocate (patch%previous_yield, source=previous_yield)
    if (present(found_coefficient)) allocate (patch%found_coefficient, source=found_coefficient)
    if (present(found_yield)) allocate (patch%found_yield, source=found_yield)
    if (present(flow)) allocate (patch%flow, source=flow)
  end function new_patch

  function pair_in(values, name) result(pair)
    class(*), intent(in) :: values(..)
    character(*), intent(in) :: name
    real(c_double) :: pair(2)

    pair = 0
    if (rank(values) > 1 .or. size(values) < 1 .or. size(values) > 2) call refuse('a patch''s `'//name//'` needs one value or two')
    select rank (values)
    rank (0)
      pair = number_in(values, name)
    rank (1)
      pair = [number_in(values(lbound(values, 1)), name), number_in(values(ubound(values, 1)), name)]
    end select
  end function pair_in

  real(c_double) function number_in(value, name) result(number)
    class(*), intent(in) :: value
    character(*), intent(in) :: name

    number = 0
    select type (value)
    type is (real(c_double))
      number = value
    type is (real(real32))
      number = value
    type is (integer(c_int))
      number = value
    type is (integer(int64))
      number = real(value, c_double)
    class default
      call refuse('a patch''s `'//name//'` must be a number of 4 or 8 bytes')
    end select
  end function number_in

end module fftlift_contact_patches
