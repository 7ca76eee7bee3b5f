! The lines of a case that are not rows: its keys, the names of its columns, titles and comments.
module case_keys
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line, only: fail
  use text_fields
  use text_file, only: next_line, typed_line
  implicit none
  private
  public :: read_keys, key_of_line, count_at

  integer, parameter, public :: most_columns = 64
  ! The inputs come first.
  character(7), parameter, public :: column_names(*) = [character(7) :: 'ix', 'iy', 'gap', 'mu', 'wx', 'wy', 'missing', &
                                                        'pn', 'px', 'py', 'mu_now', 'yield', 'state', 'slip', 'x', 'y']
  integer, parameter, public :: input_columns = 7

  ! Every case has the first thirteen columns.
  integer, parameter :: required_keys = 13
  character(15), parameter :: keys(*) = [character(15) :: &
    'kind', 'mx', 'my', 'xl', 'yl', 'dx', 'dy', 'nu1', 'nu2', 'g1', 'g2', 'mu', 'phi', 'previous', 'approach', 'xi', 'eta', &
    'dq', 'chi', 'fn', 'fx', 'fy', 'fx_share', 'fy_share', 'hardness', 'layer_g', 'layer_h', 'layer_yield', &
    'layer_hardening', 'law', 'm1', 'h1', 'm2', 'h2', 'memory', 'least_speed', 'speed', 'duration', 'mz', 'adhesion', &
    'slip', 'flow', 'result', 'columns']
  character(*), parameter :: marks = ' ,;:='

  type :: entry
    character(:), allocatable :: text
    integer :: line = 0
  end type entry

  type, public :: header
    character(:), allocatable :: path
    type(entry) :: entries(size(keys))
    integer :: columns = 8
    integer :: place(size(column_names)) = [1, 2, 4, 0, 0, 0, 0, 5, 6, 7, 0, 0, 3, 8, 0, 0]  ! 0 for one that is absent.
  contains
    procedure :: has, word, line_of, number, optional_number, column
  end type header

contains

  type(header) function read_keys(path, text) result(found)
    character(*), intent(in) :: path, text
    character(:), allocatable :: line
    integer :: at, start, number, first_key, style

    found%path = path
    call find_first_key()
    at = 1
    number = 0
    do while (at <= len(text))
      start = at
      line = next_line(text, at)
      number = number + 1
      if (.not. is_row(line) .and. index(stripped(line, ' #'), '!') /= 1) call take_line()
    end do

  contains

    subroutine find_first_key()
      at = 1
      first_key = 0
      style = 0
      do while (at <= len(text))
        line = next_line(text, at)
        first_key = first_key + 1
        style = style_of(line)
        if (any(keys(:required_keys) == key_of_line(line))) return
      end do
    end subroutine find_first_key

    ! A title stands before the keys, and is written otherwise than they are.
    subroutine take_line()
      character(:), allocatable :: key, rest, typed
      logical :: may_be_title
      integer :: k

      key = key_of_line(line)
      rest = stripped(line, marks//'#')//' '
      if (any(key == column_names) .and. index(lower(rest), 'ix') > 0 .and. index(lower(rest), 'iy') > 0) then
        call take_columns(rest)
        return
      end if
      rest = value_after(key, rest)
      if (key == 'previous') then  ! A file's name keeps its own dashes.
        typed = typed_line(text, start)
        if (index(typed, rest) == 0) rest = value_after(key, typed)
      end if
      if (len(rest) == 0) return
      may_be_title = number < first_key .and. style_of(line) /= style
      k = findloc(keys == key, .true., 1)
      if (k == 0) then
        if (looks_like_an_entry(key, rest) .and. .not. may_be_title) &
          call fail_at(path, number, 'the key "'//key//'" is unknown; if this is a title or a comment, begin it with "!"')
      else if (key == 'columns') then
        call take_columns(rest)
      else if (may_be_title) then
        call fail_at(path, number, 'this could be a title or the key '//key// &
                     '; begin a title with "!", or write the key as the others are')
      else
        if (found%entries(k)%line > 0) then
          if (found%entries(k)%text /= rest) &
            call fail_at(path, number, key//' was given another value on line '//text_of(found%entries(k)%line))
        end if
        found%entries(k) = entry(rest, number)
      end if
    end subroutine take_line

    subroutine take_columns(names)
      character(*), intent(in) :: names
      character(:), allocatable :: words
      integer :: first(most_columns), last(most_columns), c, k

      words = lower(names)//' #'
      words = words(:index(words, ' #'))
      do c = 1, len(words)
        if (scan(words(c:c), ',;') > 0) words(c:c) = ' '
      end do
      call split_fields(words, first, last, found%columns)
      if (found%columns > most_columns) call fail_at(path, number, 'there are more than '//text_of(most_columns)//' columns')
      found%place = 0
      do c = 1, found%columns
        k = findloc(column_names == stripped(words(first(c):last(c)), ' '), .true., 1)
        if (k == 0) call fail_at(path, number, 'the column "'//stripped(words(first(c):last(c)), ' ')//'" is unknown')
        if (found%place(k) > 0) call fail_at(path, number, 'the column '//trim(column_names(k))//' comes twice')
        found%place(k) = c
      end do
      c = findloc(found%place(:3), 0, 1)
      if (c > 0) call fail_at(path, number, 'no column is named '//trim(column_names(c)))
    end subroutine take_columns

  end function read_keys

  ! The line's first word, in lower case.
  pure function key_of_line(line) result(key)
    character(*), intent(in) :: line
    character(:), allocatable :: key
    key = stripped(line, marks//'#')//' '
    key = lower(key(:scan(key, marks) - 1))
  end function key_of_line

  ! What stands between the key and a comment.
  pure function value_after(key, line) result(rest)
    character(*), intent(in) :: key, line
    character(:), allocatable :: rest
    rest = line(index(lower(line), key) + len(key):)//' #'
    rest = stripped(rest(:index(rest, ' #')), marks)
  end function value_after

  ! Whether it begins with "#", and whether its first word with a capital.
  pure integer function style_of(line) result(style)
    character(*), intent(in) :: line
    character(:), allocatable :: rest
    rest = stripped(line, marks//'#')//' '
    style = merge(1, 0, index(stripped(line, marks), '#') == 1) + merge(2, 0, lower(rest(:1)) /= rest(:1))
  end function style_of

  ! A name and one word, or a name and then a number. A sentence is a comment.
  pure logical function looks_like_an_entry(key, rest)
    character(*), intent(in) :: key, rest
    character(*), parameter :: letters = 'abcdefghijklmnopqrstuvwxyz'
    looks_like_an_entry = scan(key, letters) > 0 .and. &
                          (index(rest, ' ') == 0 .or. scan(rest(:1), '0123456789+-.') > 0 .or. is_misspelt(key))
  end function looks_like_an_entry

  ! Whether it is near one of the two keys whose values may have blanks.
  pure logical function is_misspelt(key)
    character(*), intent(in) :: key
    is_misspelt = index(key, 'prev') == 1 .or. index(key, 'col') == 1 .or. &
                  (len(key) > 5 .and. (verify(key, 'previous') == 0 .or. verify(key, 'columns') == 0))
  end function is_misspelt

  pure logical function has(self, key)
    class(header), intent(in) :: self
    character(*), intent(in) :: key
    has = self%line_of(key) > 0
  end function has

  pure integer function line_of(self, key)
    class(header), intent(in) :: self
    character(*), intent(in) :: key
    line_of = self%entries(findloc(keys == key, .true., 1))%line
  end function line_of

  function word(self, key) result(text)
    class(header), intent(in) :: self
    character(*), intent(in) :: key
    character(:), allocatable :: text
    if (.not. self%has(key)) call fail(self%path//' has no line "# '//trim(key)//' VALUE"')
    text = self%entries(findloc(keys == key, .true., 1))%text
  end function word

  real(dp) function number(self, key)
    class(header), intent(in) :: self
    character(*), intent(in) :: key
    number = number_at(self%path, self%line_of(key), self%word(key), key)
  end function number

  real(dp) function optional_number(self, key, default) result(value)
    class(header), intent(in) :: self
    character(*), intent(in) :: key
    real(dp), optional, intent(in) :: default
    value = 0
    if (present(default)) value = default
    if (self%has(key)) value = self%number(key)
  end function optional_number

  pure integer function column(self, name)
    class(header), intent(in) :: self
    character(*), intent(in) :: name
    column = self%place(findloc(column_names == name, .true., 1))
  end function column

  integer function count_at(path, line, text, name, most) result(count)
    character(*), intent(in) :: path, text, name
    integer, intent(in) :: line, most
    real(dp) :: value
    value = number_at(path, line, text, name)
    if (value < 1 .or. value > most .or. abs(value - aint(value)) > 0) &
      call fail_at(path, line, trim(name)//' must be a whole number from 1 to '//text_of(most)//', not '//stripped(text, ' '))
    count = int(value)
  end function count_at

end module case_keys
