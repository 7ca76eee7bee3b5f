! The contact solver of the module `fftlift`. A program that uses it links -lfftlift_solvers.
module fftlift_contact_solver
  use, intrinsic :: iso_c_binding
  use fftlift_base
  use fftlift_contact_subsurface
  use fftlift_contact_types
  implicit none
  private
  public :: fftlift_contact_progress

  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: grid(2) = 0
    real(c_double) :: spacing(2) = 0, shear_modulus(2) = 0, poisson_ratio(2) = 0
    type(c_ptr) :: kernel = c_null_ptr
    integer(c_int) :: periodic = 0, route = 0
  end type c_options

  type, bind(c) :: c_load
    integer(c_size_t) :: size = 0
    real(c_double) :: value = 0
    integer(c_int) :: given = 0, warm_start = 0
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: iterations = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_data = c_null_ptr
    real(c_double) :: hardness = 0
    type(c_ptr) :: missing = c_null_ptr
  end type c_load

  type, public :: fftlift_contact
    private
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t) :: grid(2) = 0
  contains
    procedure :: create, solve, solve_friction, destroy
    procedure, private :: stress_at_depths, stress_at_points
    generic :: find_stress => stress_at_depths, stress_at_points
  end type fftlift_contact

  abstract interface
    ! Called after each iteration, with `cancel` false.
    subroutine fftlift_contact_progress(so_far, cancel)
      import
      type(fftlift_contact_result), intent(in) :: so_far
      logical, intent(inout) :: cancel
    end subroutine fftlift_contact_progress
  end interface

  ! What a load points to.
  type :: load_parts
    procedure(fftlift_contact_progress), pointer, nopass :: progress => null()
    integer(c_int), allocatable :: missing(:, :)
  end type load_parts

  interface
    integer(c_int) function c_create(handle, options) bind(c, name='fftlift_contact_create')
      import
      type(c_ptr), intent(out) :: handle
      type(c_options), intent(in) :: options
    end function c_create

    subroutine c_destroy(handle) bind(c, name='fftlift_contact_destroy')
      import
      type(c_ptr), value, intent(in) :: handle
    end subroutine c_destroy

    integer(c_int) function c_solve(handle, gap, load, pressure, displacement, found) &
      bind(c, name='fftlift_contact_solve')
      import
      type(c_ptr), value, intent(in) :: handle
      real(c_double), intent(in) :: gap(*)
      type(c_load), intent(in) :: load
      real(c_double), intent(inout) :: pressure(*)
      real(c_double), optional, intent(inout) :: displacement(*)
      type(fftlift_contact_result), intent(inout) :: found
    end function c_solve

    integer(c_int) function c_solve_friction(handle, gap, load, friction, pressure, traction, slip, state, found) &
      bind(c, name='fftlift_contact_solve_friction')
      import
      type(c_ptr), value, intent(in) :: handle
      real(c_double), intent(in) :: gap(*)
      type(c_load), intent(in) :: load
      type(c_friction), intent(in) :: friction
      real(c_double), intent(inout) :: pressure(*), traction(*)
      real(c_double), optional, intent(inout) :: slip(*)
      integer(c_int), optional, intent(inout) :: state(*)
      type(fftlift_contact_result), intent(inout) :: found
    end function c_solve_friction
  end interface

contains

  ! `spacing` and the materials have one value, for both axes or bodies, or two. Instead of materials,
  ! `kernel` has the shape 2 grid - 1, or for a periodic surface that of the grid.
  subroutine create(self, grid, spacing, shear_modulus, poisson_ratio, kernel, periodic, route, stat, errmsg)
    class(fftlift_contact), intent(inout) :: self
    integer, intent(in) :: grid(2)
    real(c_double), intent(in) :: spacing(:)
    real(c_double), optional, intent(in) :: shear_modulus(:), poisson_ratio(:)
    real(c_double), optional, contiguous, target, intent(in) :: kernel(:, :)
    logical, optional, intent(in) :: periodic
    integer, optional, intent(in) :: route
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_options) :: options
    character(:), allocatable :: fault

    call self%destroy()
    self%grid = grid
    options = c_options(size=c_sizeof(options), grid=self%grid, periodic=c_flag(periodic), route=c_option(route))
    if (present(shear_modulus) .neqv. present(poisson_ratio)) then
      call refuse('give both `shear_modulus` and `poisson_ratio`', stat, errmsg)
      return
    end if
    if (.not. take_pair(options%spacing, 'spacing', spacing)) return
    if (.not. take_pair(options%shear_modulus, 'shear_modulus', shear_modulus)) return
    if (.not. take_pair(options%poisson_ratio, 'poisson_ratio', poisson_ratio)) return
    call shape_fault(fault, 'kernel', kernel, merge(self%grid, 2 * self%grid - 1, options%periodic /= 0))
    if (refused(fault, stat, errmsg)) return
    if (present(kernel)) options%kernel = c_loc(kernel)
    call conclude(c_create(self%handle, options), stat, errmsg)

  contains

    logical function take_pair(pair, name, values) result(taken)
      real(c_double), intent(inout) :: pair(2)
      character(*), intent(in) :: name
      real(c_double), optional, intent(in) :: values(:)
      taken = .true.
      if (.not. present(values)) return
      taken = size(values) == 1 .or. size(values) == 2
      if (taken) pair = [values(1), values(size(values))]
      if (.not. taken) call refuse('`'//name//'` needs one value or two', stat, errmsg)
    end function take_pair

  end subroutine create

  ! Give either `approach` or `force`. `result` has both.
  recursive subroutine solve(self, gap, pressure, approach, force, displacement, result, warm_start, &
                             tolerance, iterations, progress, stat, errmsg, hardness, missing)
    class(fftlift_contact), intent(inout) :: self
    real(c_double), contiguous, intent(in) :: gap(:, :)
    real(c_double), contiguous, intent(inout) :: pressure(:, :)
    real(c_double), optional, intent(in) :: approach, force, tolerance, hardness
    real(c_double), optional, contiguous, intent(inout) :: displacement(:, :)
    type(fftlift_contact_result), optional, intent(out) :: result
    logical, optional, intent(in) :: warm_start, missing(:, :)
    integer, optional, intent(in) :: iterations
    procedure(fftlift_contact_progress), optional :: progress
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(load_parts), target :: told
    type(c_load) :: load
    type(fftlift_contact_result) :: found
    character(:), allocatable :: fault

    call make_load(load, told, fault, self, approach, force, warm_start, tolerance, iterations, progress, &
                   hardness, missing)
    call shape_fault(fault, 'gap', gap, self%grid)
    call shape_fault(fault, 'pressure', pressure, self%grid)
    call shape_fault(fault, 'displacement', displacement, self%grid)
    if (present(result)) result%status = FFTLIFT_BAD_ARGUMENT
    if (refused(fault, stat, errmsg)) return
    found%size = c_sizeof(found)
    call conclude(c_solve(self%handle, gap, load, pressure, displacement, found), stat, errmsg)
    if (present(result)) result = found
  end subroutine solve

  ! The same with friction. Vectors have the shape (mx, my, 2).
  recursive subroutine solve_friction(self, gap, friction, pressure, traction, approach, force, slip, state, &
                                      previous_pressure, previous_traction, result, warm_start, &
                                      tolerance, iterations, progress, stat, errmsg, hardness, missing, &
                                      coefficients, creepages, previous_coefficient, previous_yield, &
                                      found_coefficient, found_yield, flow)
    class(fftlift_contact), intent(inout) :: self
    real(c_double), contiguous, intent(in) :: gap(:, :)
    type(fftlift_friction), intent(in) :: friction
    real(c_double), contiguous, intent(inout) :: pressure(:, :), traction(:, :, :)
    real(c_double), optional, intent(in) :: approach, force, tolerance, hardness
    real(c_double), optional, contiguous, intent(inout) :: slip(:, :, :)
    integer(c_int), optional, contiguous, intent(inout) :: state(:, :)
    real(c_double), optional, contiguous, target, intent(in) :: previous_pressure(:, :), previous_traction(:, :, :), &
      coefficients(:, :), creepages(:, :, :), previous_coefficient(:, :), previous_yield(:, :)
    real(c_double), optional, contiguous, target, intent(inout) :: found_coefficient(:, :), found_yield(:, :), flow(:, :, :)
    type(fftlift_contact_result), optional, intent(out) :: result
    logical, optional, intent(in) :: warm_start, missing(:, :)
    integer, optional, intent(in) :: iterations
    procedure(fftlift_contact_progress), optional :: progress
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(load_parts), target :: told
    type(c_load) :: load
    type(c_friction) :: motion
    type(fftlift_contact_result) :: found
    character(:), allocatable :: fault
    integer(c_int64_t) :: vectors(3)

    call make_load(load, told, fault, self, approach, force, warm_start, tolerance, iterations, progress, &
                   hardness, missing)
    vectors = [self%grid, 2_c_int64_t]
    call shape_fault(fault, 'gap', gap, self%grid)
    call shape_fault(fault, 'pressure', pressure, self%grid)
    call shape_fault(fault, 'traction', traction, vectors)
    call shape_fault(fault, 'slip', slip, vectors)
    call shape_fault(fault, 'state', state, self%grid)
    call pack_friction(motion, fault, friction, self%grid, previous_pressure, previous_traction, coefficients, creepages, &
                       previous_coefficient, previous_yield, found_coefficient, found_yield, flow)
    if (present(result)) result%status = FFTLIFT_BAD_ARGUMENT
    if (refused(fault, stat, errmsg)) return
    found%size = c_sizeof(found)
    call conclude(c_solve_friction(self%handle, gap, load, motion, pressure, traction, slip, state, found), stat, errmsg)
    if (present(result)) result = found
  end subroutine solve_friction

  ! The outputs have the shapes (mx, my, 6, depths), (mx, my, depths) and (mx, my, 3, depths).
  subroutine stress_at_depths(self, pressure, depths, traction, stress, von_mises, displacement, peak, centre, stat, errmsg)
    class(fftlift_contact), intent(inout) :: self
    real(c_double), contiguous, intent(in) :: pressure(:, :), depths(:)
    real(c_double), optional, contiguous, intent(in) :: traction(:, :, :)
    real(c_double), optional, contiguous, intent(inout) :: stress(:, :, :, :), von_mises(:, :, :), displacement(:, :, :, :)
    type(fftlift_contact_peak), optional, intent(out) :: peak
    real(c_double), optional, intent(in) :: centre(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call find_below(self%handle, self%grid, pressure, depths, traction, stress, von_mises, displacement, peak, centre, &
                    stat, errmsg)
  end subroutine stress_at_depths

  ! `points` has the shape (3, n), and the outputs (6, n), (n) and (3, n).
  subroutine stress_at_points(self, pressure, points, traction, stress, von_mises, displacement, peak, centre, stat, errmsg)
    class(fftlift_contact), intent(inout) :: self
    real(c_double), contiguous, intent(in) :: pressure(:, :), points(:, :)
    real(c_double), optional, contiguous, intent(in) :: traction(:, :, :)
    real(c_double), optional, contiguous, intent(inout) :: stress(:, :), von_mises(:), displacement(:, :)
    type(fftlift_contact_peak), optional, intent(out) :: peak
    real(c_double), optional, intent(in) :: centre(2)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call find_below(self%handle, self%grid, pressure, points, traction, stress, von_mises, displacement, peak, centre, &
                    stat, errmsg)
  end subroutine stress_at_points

  subroutine make_load(load, told, fault, self, approach, force, warm_start, tolerance, iterations, progress, &
                   hardness, missing)
    type(c_load), intent(out) :: load
    type(load_parts), target, intent(out) :: told
    character(:), allocatable, intent(out) :: fault
    class(fftlift_contact), intent(in) :: self
    real(c_double), optional, intent(in) :: approach, force, tolerance, hardness
    logical, optional, intent(in) :: warm_start, missing(:, :)
    integer, optional, intent(in) :: iterations
    procedure(fftlift_contact_progress), optional :: progress

    if (present(approach) .eqv. present(force)) fault = 'give either `approach` or `force`'
    if (.not. c_associated(self%handle)) fault = 'the solver has not been created'
    load = c_load(size=c_sizeof(load), given=merge(FFTLIFT_GIVEN_APPROACH, FFTLIFT_GIVEN_FORCE, present(approach)), &
                  warm_start=c_flag(warm_start), iterations=c_option(iterations))
    if (present(approach)) load%value = approach
    if (present(force)) load%value = force
    if (present(tolerance)) load%tolerance = tolerance
    if (present(hardness)) load%hardness = hardness
    if (present(missing)) then
      call shape_fault(fault, 'mask `missing`', missing, self%grid)
      told%missing = merge(1_c_int, 0_c_int, missing)
      load%missing = c_loc(told%missing)
    end if
    if (present(progress)) then
      told%progress => progress
      load%progress = c_funloc(tell)
      load%progress_data = c_loc(told)
    end if
  end subroutine make_load

  subroutine destroy(self)
    class(fftlift_contact), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine destroy

  integer(c_int) function tell(so_far, whom) bind(c, name='')
    type(fftlift_contact_result), intent(in) :: so_far
    type(c_ptr), value, intent(in) :: whom
    type(load_parts), pointer :: told
    logical :: cancel

    call c_f_pointer(whom, told)
    cancel = .false.
    call told%progress(so_far, cancel)
    tell = c_flag(cancel)
  end function tell

end module fftlift_contact_solver
