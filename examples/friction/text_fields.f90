! The fields and numbers of a line, as people type it or a spreadsheet saves it.
module text_fields
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line, only: fail
  implicit none
  private
  public :: split_fields, stripped, lower, read_number, text_of, is_row, digits_of, fail_at, number_at

contains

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
