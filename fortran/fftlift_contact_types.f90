! What the contact solver and its batches share.
module fftlift_contact_types
  use, intrinsic :: iso_c_binding
  use fftlift_base
  implicit none
  private
  public :: c_friction_of, shape_fault

  integer, parameter, public :: FFTLIFT_SHIFT = 1, FFTLIFT_TRANSIENT_ROLLING = 2, FFTLIFT_STEADY_ROLLING = 3
  integer, parameter, public :: FFTLIFT_OUTSIDE = 0, FFTLIFT_ADHESION = 1, FFTLIFT_SLIP = 2
  integer, parameter, public :: FFTLIFT_EDGE_X = 1, FFTLIFT_EDGE_Y = 2
  integer, parameter, public :: FFTLIFT_GIVEN_APPROACH = 1, FFTLIFT_GIVEN_FORCE = 2

  type, bind(c), public :: fftlift_contact_result
    integer(c_size_t) :: size = 0
    real(c_double) :: approach = 0, force = 0, residual = 0
    integer(c_int64_t) :: elements = 0
    integer(c_int) :: iterations = 0, on_gpu = 0, status = 0, touches_edge = 0
    real(c_double) :: tangential_force(2) = 0, moment = 0, work = 0, creepage(2) = 0
    integer(c_int64_t) :: slipping = 0, friction_iterations = 0
  end type fftlift_contact_result

  type, public :: fftlift_friction
    integer :: motion = 0
    real(c_double) :: coefficient = 0, creepage(2) = 0, spin = 0, force(2) = 0
    logical :: force_given(2) = .false.
    real(c_double) :: step = 0, centre(2) = 0
  end type fftlift_friction

  type, bind(c), public :: c_friction
    integer(c_size_t) :: size = 0
    integer(c_int) :: motion = 0, reserved = 0
    real(c_double) :: coefficient = 0, creepage(2) = 0, spin = 0, force(2) = 0
    integer(c_int) :: force_given(2) = 0
    real(c_double) :: step = 0, centre(2) = 0
    type(c_ptr) :: previous_pressure = c_null_ptr, previous_traction = c_null_ptr
  end type c_friction

contains

  type(c_friction) function c_friction_of(given) result(made)
    type(fftlift_friction), intent(in) :: given
    made = c_friction(c_sizeof(made), given%motion, 0, given%coefficient, given%creepage, given%spin, given%force, &
                      merge(1, 0, given%force_given), given%step, given%centre)
  end function c_friction_of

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
