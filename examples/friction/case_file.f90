! A case of frictional contact, from a text file. docs/examples.md has the format.
module case_file
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use case_keys
  use command_line, only: fail
  use fftlift
  use text_fields
  use text_file, only: next_line, whole_file
  implicit none
  private
  public :: read_case

  integer, parameter :: most_elements = 4096**2
  character(9), parameter, public :: kinds(3) = [character(9) :: 'shift', 'transient', 'steady']
  character(11), parameter, public :: laws(0:3) = [character(11) :: 'coulomb', 'exponential', 'linear', 'rational']

contains

  ! With `stored`, the patch gets the file's own results, if it has any. `previous` is empty for none.
  subroutine read_case(path, stored, patch, previous)
    character(*), intent(in) :: path
    logical, intent(in) :: stored
    type(fftlift_contact_patch), intent(out) :: patch
    character(:), allocatable, intent(out) :: previous
    character(:), allocatable :: text
    type(header) :: keys

    text = whole_file(path)
    keys = read_keys(path, text)
    call take_bodies(keys, patch)
    if (product(patch%grid) > len(text) / 5) call fail(path//' is too short to have a line for each element')
    call take_motion(keys, patch%friction)
    call take_laws(keys, patch%friction)
    patch%friction%centre = [keys%number('xl'), keys%number('yl')] + patch%grid * patch%spacing / 2
    previous = ''
    if (keys%has('previous')) previous = keys%word('previous')
    if (lower(previous) == 'none') previous = ''
    call take_rows(keys, text, stored, patch)
  end subroutine read_case

  ! A total counts as an input only where the line that it stands for is absent.
  subroutine take_bodies(keys, patch)
    type(header), intent(in) :: keys
    type(fftlift_contact_patch), intent(inout) :: patch

    patch%grid(1) = count_at(keys%path, keys%line_of('mx'), keys%word('mx'), 'mx', most_elements)
    patch%grid(2) = count_at(keys%path, keys%line_of('my'), keys%word('my'), 'my', most_elements)
    if (product(real(patch%grid, dp)) > most_elements) &
      call fail(keys%path//' has more than the limit of '//text_of(most_elements)//' elements')
    patch%spacing = [keys%number('dx'), keys%number('dy')]
    patch%shear_modulus = [keys%number('g1'), keys%number('g2')]
    patch%poisson_ratio = [keys%number('nu1'), keys%number('nu2')]
    if (any([patch%spacing, patch%shear_modulus] <= 0)) call fail(keys%path//': dx, dy, G1 and G2 must be above 0')
    patch%given = merge(FFTLIFT_GIVEN_FORCE, FFTLIFT_GIVEN_APPROACH, keys%has('fn') .and. .not. keys%has('approach'))
    patch%load = keys%number(merge('fn      ', 'approach', patch%given == FFTLIFT_GIVEN_FORCE))
    patch%hardness = keys%optional_number('hardness')
  end subroutine take_bodies

  subroutine take_motion(keys, friction)
    type(header), intent(in) :: keys
    type(fftlift_friction), intent(inout) :: friction
    character(3), parameter :: creepages(2) = ['xi ', 'eta'], forces(2) = ['fx ', 'fy ']
    character(:), allocatable :: force
    integer :: k

    friction%motion = findloc(kinds == lower(keys%word('kind')), .true., 1)
    if (friction%motion == 0) call fail_at(keys%path, keys%line_of('kind'), 'the kind is not shift, transient or steady')
    friction%force_is_share = keys%has('fx_share') .or. keys%has('fy_share')
    do k = 1, 2
      force = trim(forces(k))
      if (friction%force_is_share) force = force//'_share'
      if (friction%force_is_share .and. keys%has(force) .and. keys%has(creepages(k))) &
        call fail_at(keys%path, keys%line_of(force), 'give either '//force//' or '//trim(creepages(k)))
      friction%force_given(k) = keys%has(force) .and. .not. keys%has(creepages(k))
      if (friction%force_given(k)) friction%force(k) = keys%number(force)
      if (.not. friction%force_given(k)) friction%creepage(k) = keys%number(creepages(k))
    end do
    friction%spin = keys%number('phi')
    if (friction%motion == FFTLIFT_SHIFT) return
    friction%step = keys%optional_number('dq')
    friction%direction = keys%optional_number('chi')
  end subroutine take_motion

  subroutine take_laws(keys, friction)
    type(header), intent(in) :: keys
    type(fftlift_friction), intent(inout) :: friction

    friction%coefficient = keys%number('mu')
    if (keys%has('law')) friction%law = findloc(laws == lower(keys%word('law')), .true., 1) - 1
    if (friction%law < 0) call fail_at(keys%path, keys%line_of('law'), 'the law is not coulomb, exponential, linear or rational')
    friction%fall = [keys%optional_number('m1'), keys%optional_number('m2')]
    if (friction%law /= FFTLIFT_COULOMB) friction%fall(1) = keys%number('m1')
    if (friction%fall(1) > 0) friction%half_speed(1) = keys%number('h1')
    if (friction%fall(2) > 0) friction%half_speed(2) = keys%number('h2')
    friction%memory = keys%optional_number('memory')
    friction%least_speed = keys%optional_number('least_speed')
    if (friction%law /= FFTLIFT_COULOMB .and. friction%motion /= FFTLIFT_SHIFT) friction%speed = keys%number('speed')
    friction%duration = keys%optional_number('duration', 1.0_dp)
    if (keys%has('layer_g') .or. keys%has('layer_h')) then
      friction%layer_modulus = keys%number('layer_g')
      friction%layer_thickness = keys%number('layer_h')
    end if
    friction%layer_yield = keys%optional_number('layer_yield')
    friction%layer_hardening = keys%optional_number('layer_hardening')
  end subroutine take_laws

  subroutine take_rows(keys, text, stored, patch)
    type(header), intent(in) :: keys
    character(*), intent(in) :: text
    logical, intent(in) :: stored
    type(fftlift_contact_patch), intent(inout) :: patch
    character(:), allocatable :: line
    logical, allocatable :: seen(:, :)
    integer :: first(most_columns), last(most_columns), at, number, i, j, absent(2)
    logical :: reads_results

    reads_results = stored .and. all([keys%column('pn'), keys%column('px'), keys%column('py')] > 0)
    associate (mx => patch%grid(1), my => patch%grid(2))
      allocate (seen(mx, my), source=.false.)
      allocate (patch%gap(mx, my), source=0.0_dp)
      if (keys%column('missing') > 0) allocate (patch%missing(mx, my))
      if (keys%column('mu') > 0) allocate (patch%coefficients(mx, my))
      if (keys%column('wx') + keys%column('wy') > 0) allocate (patch%creepages(mx, my, 2))
      if (reads_results) allocate (patch%pressure(mx, my), patch%traction(mx, my, 2), source=0.0_dp)
      if (reads_results .and. keys%column('mu_now') > 0) allocate (patch%found_coefficient(mx, my), source=0.0_dp)
      if (reads_results .and. keys%column('yield') > 0) allocate (patch%found_yield(mx, my), source=0.0_dp)
    end associate
    at = 1
    number = 0
    do while (at <= len(text))
      line = next_line(text, at)
      number = number + 1
      if (is_row(line)) call take_row()
    end do
    absent = findloc(seen, .false.)
    if (absent(1) > 0) &
      call fail(keys%path//' has no line for the element ix = '//text_of(absent(1))//', iy = '//text_of(absent(2)))
    if (.not. reads_results) return
    if (any(patch%pressure > 0)) return
    deallocate (patch%pressure, patch%traction)
    if (allocated(patch%found_coefficient)) deallocate (patch%found_coefficient)
    if (allocated(patch%found_yield)) deallocate (patch%found_yield)

  contains

    ! The place is 0 for a column that is absent.
    real(dp) function value_in(column, name) result(value)
      character(*), intent(in) :: column
      character(*), optional, intent(in) :: name
      associate (c => keys%column(column))
        value = 0
        if (c > 0 .and. present(name)) value = number_at(keys%path, number, line(first(c):last(c)), name)
        if (c > 0 .and. .not. present(name)) value = number_at(keys%path, number, line(first(c):last(c)), column)
      end associate
    end function value_in

    ! A row may end with its inputs.
    subroutine take_row()
      integer :: count

      if (index(line, '#') > 0) line = line(:index(line, '#') - 1)
      call split_fields(line, first, last, count)
      if (count /= keys%columns .and. count /= maxval(keys%place(:input_columns))) &
        call fail_at(keys%path, number, 'there are '//text_of(count)//' values for '//text_of(keys%columns)//' columns')
      i = count_at(keys%path, number, line(first(keys%place(1)):last(keys%place(1))), 'ix', patch%grid(1))
      j = count_at(keys%path, number, line(first(keys%place(2)):last(keys%place(2))), 'iy', patch%grid(2))
      if (seen(i, j)) call fail_at(keys%path, number, 'the element ix = '//text_of(i)//', iy = '//text_of(j)//' comes twice')
      seen(i, j) = .true.
      if (allocated(patch%missing)) patch%missing(i, j) = abs(value_in('missing')) > 0
      if (abs(value_in('missing')) <= 0) patch%gap(i, j) = value_in('gap', 'the gap')
      if (allocated(patch%coefficients)) patch%coefficients(i, j) = value_in('mu')
      if (allocated(patch%creepages)) patch%creepages(i, j, :) = [value_in('wx'), value_in('wy')]
      if (.not. reads_results .or. count < keys%columns) return
      patch%pressure(i, j) = value_in('pn')
      patch%traction(i, j, :) = [value_in('px'), value_in('py')]
      if (allocated(patch%found_coefficient)) patch%found_coefficient(i, j) = value_in('mu_now')
      if (allocated(patch%found_yield)) patch%found_yield(i, j) = value_in('yield')
    end subroutine take_row

  end subroutine take_rows

end module case_file
