! A case of frictional contact and its result, as a text file. docs/examples.md has the format.
module case_file
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line, only: fail
  use fftlift
  use text_fields
  implicit none
  private
  public :: read_case, write_result

  integer, parameter :: most_elements = 4096**2, most_columns = 64
  character(9), parameter :: kinds(3) = [character(9) :: 'shift', 'transient', 'steady']
  character(8), parameter :: keys(*) = [character(8) :: 'kind', 'previous', 'mx', 'my', 'xl', 'yl', 'dx', 'dy', 'nu1', &
                                        'nu2', 'g1', 'g2', 'mu', 'approach', 'xi', 'eta', 'phi', 'dq', 'fn', 'fx', 'fy']
  character(5), parameter :: wanted(6) = [character(5) :: 'ix', 'iy', 'gap', 'pn', 'px', 'py']

  type :: entry
    character(:), allocatable :: text
    integer :: line = 0
  end type entry

  type :: layout
    integer :: columns = 8
    integer :: place(size(wanted)) = [1, 2, 4, 5, 6, 7]  ! 0 for one that is absent.
  end type layout

contains

  ! With `stored`, the patch gets the file's own tractions, if it has any. `previous` is empty for none.
  subroutine read_case(path, stored, patch, previous)
    character(*), intent(in) :: path
    logical, intent(in) :: stored
    type(fftlift_contact_patch), intent(out) :: patch
    character(:), allocatable, intent(out) :: previous
    character(:), allocatable :: text, line
    type(entry) :: entries(size(keys))
    type(layout) :: table
    logical, allocatable :: seen(:, :)
    integer :: pass, at, number, missing(2)

    text = whole_file(path)
    do pass = 1, 2
      at = 1
      number = 0
      do while (at <= len(text))
        line = next_line(text, at)
        number = number + 1
        if (pass == 1 .and. .not. is_row(line)) call take_entry()
        if (pass == 2 .and. is_row(line)) call take_row()
      end do
      if (pass == 1) call take_inputs()
    end do
    missing = findloc(seen, .false.)
    if (missing(1) > 0) call fail(path//' has no line for the element ix = '//text_of(missing(1))//', iy = '//text_of(missing(2)))
    if (.not. stored) return
    if (all(patch%pressure <= 0)) deallocate (patch%pressure, patch%traction)

  contains

    subroutine fail_at(place, why)
      integer, intent(in) :: place
      character(*), intent(in) :: why
      call fail(path//', line '//text_of(place)//': '//why)
    end subroutine fail_at

    ! Any line that begins with no known word is a title or a comment.
    subroutine take_entry()
      character(*), parameter :: marks = ' ,;:='
      character(:), allocatable :: rest, key
      integer :: k

      rest = stripped(line, marks//'#')//' '
      key = lower(rest(:scan(rest, marks) - 1))
      if (key == 'columns') call take_columns(stripped(rest(len(key) + 1:), marks))
      if (any(key == [wanted, 'state', 'slip ']) .and. index(lower(rest), 'ix') > 0 .and. index(lower(rest), 'iy') > 0) &
        call take_columns(rest)
      k = findloc(keys == key, .true., 1)
      if (k == 0) return
      rest = rest(len(key) + 1:)//' #'
      rest = stripped(rest(:index(rest, ' #')), marks)
      if (entries(k)%line > 0) then
        if (entries(k)%text /= rest) call fail_at(number, key//' was given another value on line '//text_of(entries(k)%line))
      end if
      if (len(rest) > 0) entries(k) = entry(rest, number)
    end subroutine take_entry

    subroutine take_columns(names)
      character(*), intent(in) :: names
      character(:), allocatable :: words
      integer :: first(most_columns), last(most_columns), c

      words = lower(names)
      do c = 1, len(words)
        if (scan(words(c:c), ',;') > 0) words(c:c) = ' '
      end do
      call split_fields(words, first, last, table%columns)
      if (table%columns > most_columns) call fail_at(number, 'there are more than '//text_of(most_columns)//' columns')
      table%place = 0
      do c = 1, table%columns
        where (wanted == stripped(words(first(c):last(c)), ' ')) table%place = c
      end do
      c = findloc(table%place(:3), 0, 1)
      if (c > 0) call fail_at(number, 'no column is named '//trim(wanted(c)))
    end subroutine take_columns

    logical function has(key)
      character(*), intent(in) :: key
      has = entries(findloc(keys == key, .true., 1))%line > 0
    end function has

    type(entry) function entry_of(key)
      character(*), intent(in) :: key
      if (.not. has(key)) call fail(path//' has no line "# '//key//' VALUE"')
      entry_of = entries(findloc(keys == key, .true., 1))
    end function entry_of

    real(dp) function number_in(word, place, name) result(value)
      character(*), intent(in) :: word, name
      integer, intent(in) :: place
      character(:), allocatable :: fault
      call read_number(word, value, fault)
      if (allocated(fault)) call fail_at(place, 'for '//trim(name)//', '//fault)
    end function number_in

    integer function count_in(word, place, name, most) result(count)
      character(*), intent(in) :: word, name
      integer, intent(in) :: place, most
      real(dp) :: value
      value = number_in(word, place, name)
      if (value < 1 .or. value > most .or. abs(value - aint(value)) > 0) &
        call fail_at(place, trim(name)//' must be a whole number from 1 to '//text_of(most)//', not '//stripped(word, ' '))
      count = int(value)
    end function count_in

    real(dp) function value_of(key)
      character(*), intent(in) :: key
      type(entry) :: found
      found = entry_of(key)
      value_of = number_in(found%text, found%line, key)
    end function value_of

    ! A total counts as an input only where the line that it stands for is absent.
    subroutine take_inputs()
      character(3), parameter :: creepages(2) = ['xi ', 'eta'], forces(2) = ['fx ', 'fy '], sizes(2) = ['mx ', 'my ']
      type(entry) :: found
      integer :: k

      found = entry_of('kind')
      patch%friction%motion = findloc(kinds == lower(found%text), .true., 1)
      if (patch%friction%motion == 0) call fail_at(found%line, 'the kind is not shift, transient or steady')
      do k = 1, 2
        found = entry_of(trim(sizes(k)))
        patch%grid(k) = count_in(found%text, found%line, sizes(k), most_elements)
        patch%friction%force_given(k) = has(forces(k)) .and. .not. has(creepages(k))
        if (patch%friction%force_given(k)) patch%friction%force(k) = value_of(trim(forces(k)))
        if (.not. patch%friction%force_given(k)) patch%friction%creepage(k) = value_of(trim(creepages(k)))
      end do
      if (product(real(patch%grid, dp)) > most_elements) &
        call fail(path//' has more than the limit of '//text_of(most_elements)//' elements')
      if (product(patch%grid) > len(text) / 5) call fail(path//' is too short to have a line for each element')
      patch%spacing = [value_of('dx'), value_of('dy')]
      patch%shear_modulus = [value_of('g1'), value_of('g2')]
      patch%poisson_ratio = [value_of('nu1'), value_of('nu2')]
      if (any([patch%spacing, patch%shear_modulus] <= 0)) call fail(path//': dx, dy, G1 and G2 must be above 0')
      patch%given = merge(FFTLIFT_GIVEN_FORCE, FFTLIFT_GIVEN_APPROACH, has('fn') .and. .not. has('approach'))
      patch%load = value_of(trim(merge('fn      ', 'approach', patch%given == FFTLIFT_GIVEN_FORCE)))
      patch%friction%coefficient = value_of('mu')
      patch%friction%spin = value_of('phi')
      patch%friction%centre = [value_of('xl'), value_of('yl')] + patch%grid * patch%spacing / 2
      if (has('dq') .and. patch%friction%motion /= FFTLIFT_SHIFT) patch%friction%step = value_of('dq')
      previous = ''
      if (has('previous')) then
        found = entry_of('previous')
        if (lower(found%text) /= 'none') previous = found%text
      end if
      allocate (patch%gap(patch%grid(1), patch%grid(2)), source=0.0_dp)
      allocate (seen(patch%grid(1), patch%grid(2)), source=.false.)
      if (stored) allocate (patch%pressure, source=patch%gap)
      if (stored) allocate (patch%traction(patch%grid(1), patch%grid(2), 2), source=0.0_dp)
    end subroutine take_inputs

    ! A row may end with its inputs.
    subroutine take_row()
      integer :: first(most_columns), last(most_columns), count, i, j

      if (index(line, '#') > 0) line = line(:index(line, '#') - 1)
      call split_fields(line, first, last, count)
      if (count /= table%columns .and. count /= maxval(table%place(:3))) &
        call fail_at(number, 'there are '//text_of(count)//' values for '//text_of(table%columns)//' columns')
      associate (from => first(max(1, table%place)), to => last(max(1, table%place)))
        i = count_in(line(from(1):to(1)), number, 'ix', patch%grid(1))
        j = count_in(line(from(2):to(2)), number, 'iy', patch%grid(2))
        if (seen(i, j)) call fail_at(number, 'the element ix = '//text_of(i)//', iy = '//text_of(j)//' comes twice')
        seen(i, j) = .true.
        patch%gap(i, j) = number_in(line(from(3):to(3)), number, 'the gap')
        if (.not. stored .or. any(table%place == 0) .or. count < table%columns) return
        patch%pressure(i, j) = number_in(line(from(4):to(4)), number, 'pn')
        patch%traction(i, j, :) = [number_in(line(from(5):to(5)), number, 'px'), number_in(line(from(6):to(6)), number, 'py')]
      end associate
    end subroutine take_row

  end subroutine read_case

  ! It begins with two numbers. A title may begin with one.
  pure logical function is_row(line)
    character(*), intent(in) :: line
    character(:), allocatable :: numbers

    numbers = stripped(line(:verify(line//'#', '0123456789+-.eEdD,; ') - 1), ' ,;')
    is_row = scan(numbers, '0123456789+-.') == 1 .and. scan(numbers, ' ,;') > 0 .and. &
             scan(numbers, '0123456789', back=.true.) > scan(numbers, ' ,;')
  end function is_row

  subroutine write_result(path, patch, previous, found)
    character(*), intent(in) :: path, previous
    type(fftlift_contact_patch), intent(in) :: patch
    type(fftlift_contact_result), intent(in) :: found
    character(*), parameter :: pairs = '("# ", a, 1x, g0)'
    character(8), parameter :: inputs(*) = [character(8) :: 'xl', 'yl', 'dx', 'dy', 'nu1', 'nu2', 'G1', 'G2', 'mu', &
                                            'approach', 'xi', 'eta', 'phi', 'dq']
    character(300) :: why
    real(dp) :: corner(2), step, values(size(inputs)), row(5)
    integer :: unit, status, i, j, k

    open (newunit=unit, file=path, status='replace', action='write', iostat=status, iomsg=why)
    if (status /= 0) call fail(trim(why))
    corner = patch%friction%centre - patch%grid * patch%spacing / 2
    step = patch%friction%step
    if (step <= 0 .and. patch%friction%motion /= FFTLIFT_SHIFT) step = patch%spacing(1)
    values = [corner, patch%spacing, patch%poisson_ratio, patch%shear_modulus, patch%friction%coefficient, &
              found%approach, found%creepage, patch%friction%spin, step]
    write (unit, pairs, iostat=status, iomsg=why) &
      'kind', trim(kinds(patch%friction%motion)), 'mx', patch%grid(1), 'my', patch%grid(2), &
      (trim(inputs(i)), digits_of(values(i)), i=1, size(inputs)), &
      'previous', previous//repeat('none', merge(1, 0, previous == '')), &
      'Fn', digits_of(found%force), 'Fx', digits_of(found%tangential_force(1)), &
      'Fy', digits_of(found%tangential_force(2)), 'Mz', digits_of(found%moment), &
      'adhesion', found%elements - found%slipping, 'slip', found%slipping, 'columns', 'ix iy state gap pn px py slip'
    do j = 1, patch%grid(2)
      do i = 1, patch%grid(1)
        row = [patch%gap(i, j), patch%pressure(i, j), patch%traction(i, j, :), norm2(patch%slip(i, j, :))]
        if (status == 0) write (unit, '(*(g0, :, 1x))', iostat=status, iomsg=why) &
          i, j, patch%state(i, j), (digits_of(row(k)), k=1, size(row))
      end do
    end do
    if (status == 0) flush (unit, iostat=status, iomsg=why)
    if (status /= 0) call fail('cannot write '//path//': '//trim(why))
    close (unit)
  end subroutine write_result

  ! To 15 digits, less the zeros at their end.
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

end module case_file
