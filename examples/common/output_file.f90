! A file that is written whole, or else the program fails and says why. It goes through C, since
! gfortran reports no error when a disk is full.
module output_file
  use, intrinsic :: iso_c_binding
  use command_line, only: c_exit, error_prefix
  implicit none
  private

  type, public :: output
    private
    character(:), allocatable :: path
    type(c_ptr) :: stream = c_null_ptr
  contains
    procedure :: create, put, put_line, finish
  end type output

  interface
    type(c_ptr) function fopen(path, mode) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*), mode(*)
    end function fopen

    integer(c_size_t) function fwrite(bytes, each, count, stream) bind(c)
      import
      character(kind=c_char), intent(in) :: bytes(*)
      integer(c_size_t), value, intent(in) :: each, count
      type(c_ptr), value, intent(in) :: stream
    end function fwrite

    integer(c_int) function fclose(stream) bind(c)
      import
      type(c_ptr), value, intent(in) :: stream
    end function fclose

    subroutine c_perror(text) bind(c, name='perror')
      import
      character(kind=c_char), intent(in) :: text(*)
    end subroutine c_perror
  end interface

contains

  subroutine create(self, path)
    class(output), intent(out) :: self
    character(*), intent(in) :: path
    self%path = path
    self%stream = fopen(path//c_null_char, 'w'//c_null_char)
    if (.not. c_associated(self%stream)) call give_up(self)
  end subroutine create

  subroutine put(self, text)
    class(output), intent(in) :: self
    character(*), intent(in) :: text
    if (fwrite(text, 1_c_size_t, len(text, c_size_t), self%stream) /= len(text)) call give_up(self)
  end subroutine put

  subroutine put_line(self, text)
    class(output), intent(in) :: self
    character(*), intent(in) :: text
    call self%put(text//new_line(''))
  end subroutine put_line

  subroutine finish(self)
    class(output), intent(in) :: self
    if (fclose(self%stream) /= 0) call give_up(self)
  end subroutine finish

  subroutine give_up(self)
    class(output), intent(in) :: self
    call c_perror(error_prefix()//'cannot write '//self%path//c_null_char)
    call c_exit(1)
  end subroutine give_up

end module output_file
