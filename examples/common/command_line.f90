! What every example needs of the system: arguments, a way to fail, and a clock.
module command_line
  use, intrinsic :: iso_c_binding, only: c_int
  use, intrinsic :: iso_fortran_env, only: dp => real64, error_unit, int64
  implicit none
  private
  public :: argument, count_in, count_argument, fail, error_prefix, c_exit, wall_clock

  interface
    ! STOP would print a line of its own.
    subroutine c_exit(status) bind(c, name='exit')
      import :: c_int
      integer(c_int), value, intent(in) :: status
    end subroutine c_exit
  end interface

contains

  subroutine fail(message)
    character(*), intent(in) :: message
    write (error_unit, '(2a)') error_prefix(), message
    call c_exit(1)
  end subroutine fail

  function error_prefix() result(text)
    character(:), allocatable :: text
    text = argument(0)
    text = text(index(text, '/', back=.true.) + 1:)//': error: '
  end function error_prefix

  function argument(position) result(text)
    integer, intent(in) :: position
    character(:), allocatable :: text
    integer :: length
    call get_command_argument(position, length=length)
    allocate (character(length) :: text)
    call get_command_argument(position, text)
  end function argument

  ! Returns 0 unless the text is a whole number.
  integer function count_in(text) result(count)
    character(*), intent(in) :: text
    count = 0
    if (verify(text, '0123456789') == 0 .and. len(text) > 0 .and. len(text) < 9) read (text, *) count
  end function count_in

  integer function count_argument(position, default, least, usage) result(count)
    integer, intent(in) :: position, default, least
    character(*), intent(in) :: usage
    count = default
    if (position > command_argument_count()) return
    count = count_in(argument(position))
    if (count < least) call fail('"'//argument(position)//'" will not do; the arguments are '//usage)
  end function count_argument

  real(dp) function wall_clock()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    wall_clock = real(ticks, dp) / real(rate, dp)
  end function wall_clock

end module command_line
