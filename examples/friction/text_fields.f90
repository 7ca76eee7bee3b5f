! Lines, fields and numbers of a text file, as people type it or a spreadsheet saves it.
module text_fields
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use command_line, only: fail
  implicit none
  private
  public :: whole_file, next_line, split_fields, stripped, lower, read_number, text_of, is_row, digits_of, fail_at, number_at

  integer(int64), parameter :: most_bytes = 2000000000_int64
  character(*), parameter :: tab = achar(9), line_feed = achar(10), carriage_return = achar(13)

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
    if (index(text, achar(0)) > 0) call fail(path//' is not plain text; if it is UTF-16, save it as UTF-8')
  end function whole_file

  ! The line from `at`, which moves past its end. Quotes and odd spaces become blanks.
  function next_line(text, at) result(line)
    character(*), intent(in) :: text
    integer, intent(inout) :: at
    character(:), allocatable :: line
    character(*), parameter :: byte_order_mark = char(239)//char(187)//char(191), hard_space = char(194)//char(160), &
                               minus = char(226)//char(136)//char(146)
    integer :: length, k

    length = scan(text(at:), line_feed//carriage_return) - 1
    if (length < 0) length = len(text) - at + 1
    line = text(at:at + length - 1)
    at = at + length + 1
    if (text(at - 1:min(at, len(text))) == carriage_return//line_feed) at = at + 1
    do k = 1, length
      if (line(k:k) == tab .or. line(k:k) == '"') line(k:k) = ' '
      if (iachar(line(k:k)) < 128) cycle
      if (line(k:min(k + 1, length)) == hard_space) line(k:k + 1) = ' '
      if (line(k:min(k + 2, length)) == byte_order_mark) line(k:k + 2) = ' '
      if (line(k:min(k + 2, length)) == minus) line(k:k + 2) = '  -'
    end do
  end function next_line

  ! Fields lie between semicolons, or else commas, or else blanks. Where commas leave blanks within a
  ! field, they are decimal. Empty fields at the end do not count, and those past `first` are not placed.
  subroutine split_fields(line, first, last, count)
    character(*), intent(in) :: line
    integer, intent(out) :: first(:), last(:), count
    integer :: k

    if (index(line, ';') > 0) then
      call split_at(';')
      return
    end if
    call split_at(',')
    if (any([(index(stripped(line(first(k):last(k)), ' '), ' ') > 0, k=1, min(count, size(first)))])) call split_at(' ')

  contains

    subroutine split_at(separator)
      character, intent(in) :: separator
      integer :: at, length, ending

      count = 0
      at = 1
      ending = verify(line, ' '//separator, back=.true.)
      do while (at <= ending)
        length = index(line(at:ending), separator) - 1
        if (length < 0) length = ending - at + 1
        if (length > 0 .or. separator /= ' ') then
          count = count + 1
          if (count <= size(first)) first(count) = at
          if (count <= size(first)) last(count) = at + length - 1
        end if
        at = at + length + 1
      end do
    end subroutine split_at

  end subroutine split_fields

  pure function stripped(text, marks)
    character(*), intent(in) :: text, marks
    character(:), allocatable :: stripped
    stripped = text(max(1, verify(text, marks)):verify(text, marks, back=.true.))
  end function stripped

  pure function lower(text)
    character(*), intent(in) :: text
    character(:), allocatable :: lower
    integer :: k

    lower = text
    do k = 1, len(text)
      if (lge(text(k:k), 'A') .and. lle(text(k:k), 'Z')) lower(k:k) = achar(iachar(text(k:k)) + 32)
    end do
  end function lower

  ! `fault` stays unallocated if the text is one finite number.
  subroutine read_number(text, value, fault)
    character(*), intent(in) :: text
    real(dp), intent(out) :: value
    character(:), allocatable, intent(out) :: fault
    character(*), parameter :: digits = '0123456789'
    character(:), allocatable :: word, whole
    integer :: comma, k, status

    value = 0
    word = lower(stripped(text, ' '))
    comma = index(word, ',')
    if (comma > 0) then
      whole = stripped(word(:comma - 1), '+-')
      if (len(word) - comma == 3 .and. verify(word(comma + 1:), digits) == 0 .and. len(whole) <= 3 .and. &
          verify(whole, '0') == 1) then
        fault = 'the comma in "'//word//'" may be decimal or mark thousands; write a point, or no comma'
        return
      end if
      word(comma:comma) = '.'
    end if
    status = merge(0, 1, verify(word, digits//'+-.ed') == 0 .and. scan(word, digits) > 0 .and. len(word) < 400)
    do k = 2, len(word)
      if (scan(word(k:k), '+-') > 0 .and. scan(word(k - 1:k - 1), 'ed') == 0) status = 1
    end do
    if (status == 0) read (word, *, iostat=status) value
    if (status /= 0 .or. .not. ieee_is_finite(value)) &
      fault = '"'//stripped(text(:min(len(text), 60)), ' ')//'" is not a finite number'
  end subroutine read_number

  pure function text_of(number) result(text)
    integer, intent(in) :: number
    character(:), allocatable :: text
    character(12) :: buffer
    write (buffer, '(i0)') number
    text = trim(buffer)
  end function text_of

  ! It begins with two numbers. A title may begin with one.
  pure logical function is_row(line)
    character(*), intent(in) :: line
    character(:), allocatable :: numbers

    numbers = stripped(line(:verify(line//'#', '0123456789+-.eEdD,; ') - 1), ' ,;')
    is_row = scan(numbers, '0123456789+-.') == 1 .and. scan(numbers, ' ,;') > 0 .and. &
             scan(numbers, '0123456789', back=.true.) > scan(numbers, ' ,;')
  end function is_row

  ! Writes 15 digits, less the zeros at their end.
  pure function digits_of(value) result(text)
    real(dp), intent(in) :: value
    character(:), allocatable :: text
    character(24) :: buffer
    integer :: power

    text = '0'
    if (abs(value) <= 0) return
    write (buffer, '(es24.14e3)') value
    read (buffer(21:), '(i4)') power
    if (power >= -4 .and. power < 14) then
      write (buffer, '(f24.'//text_of(14 - power)//')') value
      text = stripped(buffer(:verify(buffer, '0', back=.true.)), ' .')
    else
      text = stripped(buffer(:verify(buffer(:19), '0', back=.true.)), ' .')//'e'//text_of(power)
    end if
  end function digits_of

  subroutine fail_at(path, line, why)
    character(*), intent(in) :: path, why
    integer, intent(in) :: line
    call fail(path//', line '//text_of(line)//': '//why)
  end subroutine fail_at

  real(dp) function number_at(path, line, word, name) result(value)
    character(*), intent(in) :: path, word, name
    integer, intent(in) :: line
    character(:), allocatable :: fault
    call read_number(word, value, fault)
    if (allocated(fault)) call fail_at(path, line, 'for '//trim(name)//', '//fault)
  end function number_at

end module text_fields
