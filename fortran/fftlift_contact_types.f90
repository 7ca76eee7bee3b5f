! What the contact solver and its batches share.
module fftlift_contact_types
  use, intrinsic :: iso_c_binding
  use fftlift_base
  implicit none
  private
  public :: pack_friction, shape_fault, refused

  integer, parameter, public :: FFTLIFT_SHIFT = 1, FFTLIFT_TRANSIENT_ROLLING = 2, FFTLIFT_STEADY_ROLLING = 3
  integer, parameter, public :: FFTLIFT_OUTSIDE = 0, FFTLIFT_ADHESION = 1, FFTLIFT_SLIP = 2, FFTLIFT_FLOW = 3
  integer, parameter, public :: FFTLIFT_COULOMB = 0, FFTLIFT_EXPONENTIAL = 1, FFTLIFT_LINEAR = 2, FFTLIFT_RATIONAL = 3
  integer, parameter, public :: FFTLIFT_EDGE_X = 1, FFTLIFT_EDGE_Y = 2
  integer, parameter, public :: FFTLIFT_GIVEN_APPROACH = 1, FFTLIFT_GIVEN_FORCE = 2

  type, bind(c), public :: fftlift_contact_result
    integer(c_size_t) :: size = 0
    real(c_double) :: approach = 0, force = 0, residual = 0
    integer(c_int64_t) :: elements = 0
    integer(c_int) :: iterations = 0, on_gpu = 0, status = 0, touches_edge = 0
    real(c_double) :: tangential_force(2) = 0, moment = 0, work = 0, creepage(2) = 0
    integer(c_int64_t) :: slipping = 0, friction_iterations = 0, flowing = 0, capped = 0
  end type fftlift_contact_result

  type, bind(c), public :: fftlift_contact_peak
    integer(c_size_t) :: size = 0
    real(c_double) :: von_mises = 0, place(3) = 0
    integer(c_int) :: on_gpu = 0
  end type fftlift_contact_peak

  type, public :: fftlift_friction
    integer :: motion = 0
    real(c_double) :: coefficient = 0, creepage(2) = 0, spin = 0, force(2) = 0
    logical :: force_given(2) = .false.
    real(c_double) :: step = 0, centre(2) = 0, direction = 0
    logical :: force_is_share = .false.
    integer :: law = FFTLIFT_COULOMB
    real(c_double) :: fall(2) = 0, half_speed(2) = 0, memory = 0, least_speed = 0, speed = 0, duration = 0
    real(c_double) :: layer_modulus = 0, layer_thickness = 0, layer_yield = 0, layer_hardening = 0
  end type fftlift_friction

  type, bind(c), public :: c_friction
    integer(c_size_t) :: size = 0
    integer(c_int) :: motion = 0, reserved = 0
    real(c_double) :: coefficient = 0, creepage(2) = 0, spin = 0, force(2) = 0
    integer(c_int) :: force_given(2) = 0
    real(c_double) :: step = 0, centre(2) = 0
    type(c_ptr) :: previous_pressure = c_null_ptr, previous_traction = c_null_ptr
    real(c_double) :: direction = 0
    type(c_ptr) :: coefficients = c_null_ptr, creepages = c_null_ptr
    integer(c_int) :: force_is_share = 0, law = 0
    real(c_double) :: fall(2) = 0, half_speed(2) = 0, memory = 0, least_speed = 0, speed = 0, duration = 0
    real(c_double) :: layer_modulus = 0, layer_thickness = 0, layer_yield = 0, layer_hardening = 0
    type(c_ptr) :: previous_coefficient = c_null_ptr, previous_yield = c_null_ptr
    type(c_ptr) :: found_coefficient = c_null_ptr, found_yield = c_null_ptr, flow = c_null_ptr
  end type c_friction

contains

  ! The addresses last as long as the caller's own contiguous targets do.
  subroutine pack_friction(made, fault, given, grid, previous_pressure, previous_traction, coefficients, creepages, &
                           previous_coefficient, previous_yield, found_coefficient, found_yield, flow)
    type(c_friction), intent(out) :: made
    character(:), allocatable, intent(inout) :: fault
    type(fftlift_friction), intent(in) :: given
    integer(c_int64_t), intent(in) :: grid(2)
    real(c_double), optional, contiguous, target, intent(in) :: previous_pressure(:, :), coefficients(:, :), &
      previous_coefficient(:, :), previous_yield(:, :), found_coefficient(:, :), found_yield(:, :), &
      previous_traction(:, :, :), creepages(:, :, :), flow(:, :, :)

    made = c_friction(c_sizeof(made), given%motion, 0, given%coefficient, given%creepage, given%spin, given%force, &
                      merge(1, 0, given%force_given), given%step, given%centre, direction=given%direction, &
                      force_is_share=c_flag(given%force_is_share), law=given%law, fall=given%fall, &
                      half_speed=given%half_speed, memory=given%memory, least_speed=given%least_speed, &
                      speed=given%speed, duration=given%duration, layer_modulus=given%layer_modulus, &
                      layer_thickness=given%layer_thickness, layer_yield=given%layer_yield, &
                      layer_hardening=given%layer_hardening)
    if (present(previous_pressure)) call take(made%previous_pressure, 'previous pressure', previous_pressure)
    if (present(previous_traction)) call take(made%previous_traction, 'previous traction', previous_traction)
    if (present(coefficients)) call take(made%coefficients, 'field of coefficients', coefficients)
    if (present(creepages)) call take(made%creepages, 'field of creepages', creepages)
    if (present(previous_coefficient)) call take(made%previous_coefficient, 'previous coefficient', previous_coefficient)
    if (present(previous_yield)) call take(made%previous_yield, 'previous yield stress', previous_yield)
    if (present(found_coefficient)) call take(made%found_coefficient, 'found coefficient', found_coefficient)
    if (present(found_yield)) call take(made%found_yield, 'found yield stress', found_yield)
    if (present(flow)) call take(made%flow, 'flow', flow)

  contains

    subroutine take(address, name, array)
      type(c_ptr), intent(inout) :: address
      character(*), intent(in) :: name
      real(c_double), target, intent(in) :: array(..)
      integer(c_int64_t) :: vectors(3)

      vectors = [grid, 2_c_int64_t]
      call shape_fault(fault, name, array, vectors(:rank(array)))
      address = c_loc(array)
    end subroutine take

  end subroutine pack_friction

  logical function refused(fault, stat, errmsg)
    character(:), allocatable, intent(in) :: fault
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    refused = allocated(fault)
    if (refused) call refuse(fault, stat, errmsg)
  end function refused

  ! Sets `fault`, unless it is set already or the array is absent or has the shape that is wanted.
  subroutine shape_fault(fault, name, array, wanted)
    character(:), allocatable, intent(inout) :: fault
    character(*), intent(in) :: name
    type(*), optional, intent(in) :: array(..)
    integer(c_int64_t), intent(in) :: wanted(:)

    if (allocated(fault) .or. .not. present(array)) return
    if (all(shape(array) == wanted)) return
    fault = 'the '//name//' has the shape '//trim(shape_text(shape(array, c_int64_t)))// &
            ', but the solver needs '//trim(shape_text(wanted))
  end subroutine shape_fault

end module fftlift_contact_types
