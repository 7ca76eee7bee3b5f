! The lines of a text file, as an editor or a spreadsheet saves it. C's iconv knows the encodings.
module text_file
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64
  use command_line, only: fail
  implicit none
  private
  public :: whole_file, decode, next_line, typed_line

  integer(int64), parameter :: most_bytes = 2000000000_int64
  character(*), parameter :: tab = achar(9), line_feed = achar(10), carriage_return = achar(13)

  interface
    type(c_ptr) function iconv_open(to, from) bind(c)
      import
      character(kind=c_char), intent(in) :: to(*), from(*)
    end function iconv_open

    integer(c_size_t) function iconv(converter, input, input_left, output, output_left) bind(c)
      import
      type(c_ptr), value, intent(in) :: converter
      type(c_ptr), intent(inout) :: input, output
      integer(c_size_t), intent(inout) :: input_left, output_left
    end function iconv

    subroutine iconv_close(converter) bind(c)
      import
      type(c_ptr), value, intent(in) :: converter
    end subroutine iconv_close
  end interface

contains

  function whole_file(path) result(text)
    character(*), intent(in) :: path
    character(:), allocatable :: text
    character(300) :: why
    integer(int64) :: bytes
    integer :: unit, status

    open (newunit=unit, file=path, access='stream', status='old', action='read', iostat=status, iomsg=why)
    if (status /= 0) call fail(trim(why))
    inquire (unit, size=bytes)
    if (bytes > most_bytes) call fail(path//' is larger than the limit of 2 GB')
    if (bytes < 1) call fail(path//' is empty, or not a plain file')
    allocate (character(bytes) :: text)
    read (unit, iostat=status, iomsg=why) text
    if (status /= 0) call fail('cannot read '//path//': '//trim(why))
    close (unit)
    call decode(text)
    if (index(text, achar(0)) > 0) call fail(path//' is not plain text; save it as UTF-8')
  end function whole_file

  ! Windows saves "Unicode text" as UTF-16, which begins with a byte order mark.
  subroutine decode(text)
    character(:), allocatable, intent(inout) :: text
    if (any(text(:min(2, len(text))) == [char(255)//char(254), char(254)//char(255)])) call convert(text, 'UTF-16', 'UTF-8')
  end subroutine decode

  ! The line from `at`, which moves past its end. Tabs and quotes become blanks.
  function typed_line(text, at) result(line)
    character(*), intent(in) :: text
    integer, intent(inout) :: at
    character(:), allocatable :: line
    integer :: length

    length = scan(text(at:), line_feed//carriage_return) - 1
    if (length < 0) length = len(text) - at + 1
    line = text(at:at + length - 1)
    at = at + length + 1
    if (text(at - 1:min(at, len(text))) == carriage_return//line_feed) at = at + 1
    call blank_tabs_and_quotes(line)
  end function typed_line

  ! The same, with plain blanks and minus signs for a typographer's spaces, quotes and dashes.
  function next_line(text, at) result(line)
    character(*), intent(in) :: text
    integer, intent(inout) :: at
    character(:), allocatable :: line, plain
    integer :: k, first

    line = typed_line(text, at)//' '
    first = 1
    do k = 1, len(line)
      if (iachar(line(k:k)) > 127) cycle
      if (k > first) then
        plain = line(first:k - 1)
        call convert(plain, 'UTF-8', 'ASCII//TRANSLIT')
        call blank_tabs_and_quotes(plain)
        if (verify(plain, ' -') == 0) line(first:k - 1) = repeat(' ', max(0, k - first - len(plain)))//plain
      end if
      first = k + 1
    end do
    line = line(:len(line) - 1)
  end function next_line

  pure subroutine blank_tabs_and_quotes(line)
    character(*), intent(inout) :: line
    integer :: k

    do k = 1, len(line)
      if (line(k:k) == tab .or. line(k:k) == '"') line(k:k) = ' '
    end do
  end subroutine blank_tabs_and_quotes

  ! A text that is not in the encoding `from` stays as it is, since a dropped byte may be a sign.
  subroutine convert(text, from, to)
    character(:), allocatable, target, intent(inout) :: text
    character(*), intent(in) :: from, to
    character(:), allocatable, target :: buffer
    type(c_ptr) :: converter, input, output
    integer(c_size_t) :: input_left, output_left

    converter = iconv_open(to//c_null_char, from//c_null_char)
    if (transfer(converter, 0_c_intptr_t) == -1) call fail('the C library cannot convert '//from)
    input_left = len(text)
    output_left = min(3 * input_left, most_bytes)
    allocate (character(output_left) :: buffer)
    input = c_loc(text)
    output = c_loc(buffer)
    if (iconv(converter, input, input_left, output, output_left) >= 0) text = buffer(:len(buffer) - output_left)
    call iconv_close(converter)
  end subroutine convert

end module text_file
