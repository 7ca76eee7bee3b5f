! What the parts of the module `fftlift` share. Programs use that module, not this one.
module fftlift_base
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: fftlift_version, fftlift_gpu_calls, fftlift_set_stream, conclude, refuse, shape_text, c_flag, c_option

  integer, parameter, public :: FFTLIFT_OK = 0, FFTLIFT_FAILED = 1, FFTLIFT_BAD_ARGUMENT = 2, &
                                FFTLIFT_OUT_OF_MEMORY = 3, FFTLIFT_GPU_FAILED = 4, &
                                FFTLIFT_NOT_CONVERGED = 5, FFTLIFT_CANCELLED = 6
  integer, parameter, public :: FFTLIFT_DOUBLE = 0, FFTLIFT_SINGLE = 1, FFTLIFT_DOUBLE_COMPLEX = 2, FFTLIFT_SINGLE_COMPLEX = 3
  integer, parameter, public :: FFTLIFT_ROUTE_DEFAULT = 0, FFTLIFT_ROUTE_CPU = 1, FFTLIFT_ROUTE_GPU = 2

  interface
    integer(c_int64_t) function fftlift_gpu_calls() bind(c)
      import
    end function fftlift_gpu_calls

    ! A handle of CUDA Fortran's or OpenACC's kind, or 0.
    subroutine fftlift_set_stream(stream) bind(c)
      import
      integer(c_intptr_t), value, intent(in) :: stream
    end subroutine fftlift_set_stream

    type(c_ptr) function c_version() bind(c, name='fftlift_version')
      import
    end function c_version

    type(c_ptr) function c_error_message() bind(c, name='fftlift_private_fortran_message')
      import
    end function c_error_message

    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value, intent(in) :: text
    end function c_length
  end interface

contains

  function fftlift_version() result(version)
    character(:), allocatable :: version
    call copy_text(c_version(), version)
  end function fftlift_version

  ! Passes the status of a C call on to the caller.
  subroutine conclude(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(:), allocatable :: message

    if (present(stat)) stat = FFTLIFT_OK
    if (status == FFTLIFT_OK) return
    call copy_text(c_error_message(), message)
    call refuse(message, stat, errmsg)
    if (present(stat)) stat = status
  end subroutine conclude

  subroutine refuse(message, stat, errmsg)
    character(*), intent(in) :: message
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    if (present(errmsg)) errmsg = message
    if (present(stat)) then
      stat = FFTLIFT_BAD_ARGUMENT
    else
      write (error_unit, '(2a)') 'fftlift: error: ', message
      flush (error_unit)
      error stop 1
    end if
  end subroutine refuse

  ! Returns a text such as "(3, 4)", padded with blanks.
  character(100) function shape_text(sizes)
    integer(c_int64_t), intent(in) :: sizes(:)
    write (shape_text, '("(", *(i0, :, ", "))') sizes(:min(size(sizes), 7))
    shape_text = trim(shape_text)//')'
  end function shape_text

  pure integer(c_int) function c_flag(switch)
    logical, optional, intent(in) :: switch
    c_flag = 0
    if (present(switch)) c_flag = merge(1_c_int, 0_c_int, switch)
  end function c_flag

  pure integer(c_int) function c_option(number)
    integer, optional, intent(in) :: number
    c_option = 0
    if (present(number)) c_option = int(number, c_int)
  end function c_option

  subroutine copy_text(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(pointer, letters, [c_length(pointer)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine copy_text

end module fftlift_base
