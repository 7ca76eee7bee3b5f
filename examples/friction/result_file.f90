! Writes a result in the format of a case, and keeps it from replacing one.
module result_file
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use case_file, only: kinds, laws
  use case_keys, only: key_of_line
  use fftlift
  use output_file, only: output
  use text_fields
  use text_file, only: decode, next_line
  implicit none
  private
  public :: write_result, holds_a_case, true_path

  interface
    type(c_ptr) function realpath(path, resolved) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      character(kind=c_char), intent(out) :: resolved(*)
    end function realpath
  end interface

contains

  subroutine write_result(path, patch, previous, found)
    character(*), intent(in) :: path, previous
    type(fftlift_contact_patch), intent(in) :: patch
    type(fftlift_contact_result), intent(in) :: found
    type(output) :: file
    character(:), allocatable :: names
    integer :: i, j

    call file%create(path)
    call write_inputs(patch%friction)
    call put_text('previous', previous//repeat('none', merge(1, 0, previous == '')))
    call put(['Fn', 'Fx', 'Fy', 'Mz'], [found%force, found%tangential_force, found%moment])
    call put(['adhesion', 'slip    '], real([found%elements - found%slipping - found%flowing, found%slipping], dp))
    if (allocated(patch%found_yield)) call put(['flow'], [real(found%flowing, dp)])
    call put_text('result', name_in(path))
    names = 'ix iy state gap pn px py slip'
    if (allocated(patch%coefficients)) names = names//' mu'
    if (allocated(patch%creepages)) names = names//' wx wy'
    if (allocated(patch%missing)) names = names//' missing'
    if (allocated(patch%found_coefficient)) names = names//' mu_now'
    if (allocated(patch%found_yield)) names = names//' yield'
    call put_text('columns', names)
    do j = 1, patch%grid(2)
      do i = 1, patch%grid(1)
        call file%put(text_of(i)//' '//text_of(j)//' '//text_of(patch%state(i, j)))
        call put_values([patch%gap(i, j), patch%pressure(i, j), patch%traction(i, j, :), norm2(patch%slip(i, j, :))])
        if (allocated(patch%coefficients)) call put_values(patch%coefficients(i:i, j))
        if (allocated(patch%creepages)) call put_values(patch%creepages(i, j, :))
        if (allocated(patch%missing)) call file%put(merge(' 1', ' 0', patch%missing(i, j)))
        if (allocated(patch%found_coefficient)) call put_values(patch%found_coefficient(i:i, j))
        if (allocated(patch%found_yield)) call put_values(patch%found_yield(i:i, j))
        call file%put_line('')
      end do
    end do
    call file%finish()

  contains

    subroutine write_inputs(friction)
      type(fftlift_friction), intent(in) :: friction
      real(dp) :: step

      step = friction%step
      if (step <= 0 .and. friction%motion /= FFTLIFT_SHIFT) step = patch%spacing(1)
      call put_text('kind', trim(kinds(friction%motion)))
      call put([character(8) :: 'mx', 'my', 'xl', 'yl', 'dx', 'dy', 'nu1', 'nu2', 'G1', 'G2', 'mu', 'approach', 'xi', 'eta', &
                'phi', 'dq'], &
               [real(patch%grid, dp), friction%centre - patch%grid * patch%spacing / 2, patch%spacing, patch%poisson_ratio, &
                patch%shear_modulus, friction%coefficient, found%approach, found%creepage, friction%spin, step])
      if (abs(friction%direction) > 0) call put(['chi'], [friction%direction])
      if (patch%hardness > 0) call put(['hardness'], [patch%hardness])
      if (friction%layer_thickness > 0) call put(['layer_G', 'layer_h'], [friction%layer_modulus, friction%layer_thickness])
      if (friction%layer_yield > 0) &
        call put(['layer_yield    ', 'layer_hardening'], [friction%layer_yield, friction%layer_hardening])
      if (friction%law == FFTLIFT_COULOMB) return
      call put_text('law', trim(laws(friction%law)))
      call put([character(11) :: 'm1', 'h1', 'm2', 'h2', 'memory', 'least_speed'], &
               [friction%fall(1), friction%half_speed(1), friction%fall(2), friction%half_speed(2), friction%memory, &
                friction%least_speed])
      if (friction%motion == FFTLIFT_SHIFT) call put(['duration'], [friction%duration])
      if (friction%motion /= FFTLIFT_SHIFT) call put(['speed'], [friction%speed])
    end subroutine write_inputs

    subroutine put_text(key, text)
      character(*), intent(in) :: key, text
      call file%put_line('# '//key//' '//text)
    end subroutine put_text

    subroutine put(keys, values)
      character(*), intent(in) :: keys(:)
      real(dp), intent(in) :: values(:)
      integer :: k
      do k = 1, size(keys)
        call put_text(trim(keys(k)), digits_of(values(k)))
      end do
    end subroutine put

    subroutine put_values(values)
      real(dp), intent(in) :: values(:)
      integer :: k
      do k = 1, size(values)
        call file%put(' '//digits_of(values(k)))
      end do
    end subroutine put_values

  end subroutine write_result

  ! The file's name without its folder, as one line.
  function name_in(path) result(name)
    character(*), intent(in) :: path
    character(:), allocatable :: name
    integer :: k

    name = path(index(path, '/', back=.true.) + 1:)
    do k = 1, len(name)
      if (name(k:k) <= ' ' .or. name(k:k) > '~' .or. name(k:k) == '"') name(k:k) = '_'
    end do
  end function name_in

  ! Whether the file is a case, and not a result that was written under this very name.
  logical function holds_a_case(path)
    character(*), intent(in) :: path
    integer(int64), parameter :: enough = 65536
    character(:), allocatable :: text, line
    integer(int64) :: bytes
    integer :: unit, status, at

    holds_a_case = .false.
    inquire (file=path, size=bytes)
    if (bytes < 1) return
    allocate (character(min(bytes, enough)) :: text)
    open (newunit=unit, file=path, access='stream', status='old', action='read', iostat=status)
    if (status /= 0) return
    read (unit, iostat=status) text
    close (unit)
    call decode(text)
    at = 1
    do while (at <= len(text) .and. status == 0)
      line = next_line(text, at)
      if (any(key_of_line(line) == ['kind', 'mx  '])) holds_a_case = .true.
      if (line /= '# result '//name_in(path)) cycle
      holds_a_case = .false.
      return
    end do
  end function holds_a_case

  ! The same text for all names of a file, which need not exist yet.
  recursive function true_path(path) result(resolved)
    character(*), intent(in) :: path
    character(:), allocatable :: resolved
    character(4097) :: buffer
    integer :: slash

    slash = index(path, '/', back=.true.)
    if (c_associated(realpath(path//c_null_char, buffer))) then
      resolved = buffer(:index(buffer, c_null_char) - 1)
    else if (slash == 1 .or. path == '.') then
      resolved = path
    else if (slash == 0) then
      resolved = true_path('.')//'/'//path
    else
      resolved = true_path(path(:slash - 1))//path(slash:)
    end if
  end function true_path

end module result_file
