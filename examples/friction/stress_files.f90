! The stress below a case that has been solved, as a table and as a picture of a section.
module stress_files
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use case_keys, only: most_columns
  use command_line, only: fail
  use fftlift
  use output_file, only: output
  use picture, only: write_picture
  use text_fields
  use text_file, only: next_line, whole_file
  implicit none
  private
  public :: depths_in, points_in, write_stress, draw_section

contains

  function depths_in(list) result(depths)
    character(*), intent(in) :: list
    real(dp), allocatable :: depths(:)
    character(:), allocatable :: fault
    integer :: first(len(list)), last(len(list)), count, k

    call split_fields(list, first, last, count)
    if (count == 0) call fail('--depths needs a list, such as 0,0.5,1')
    allocate (depths(count))
    do k = 1, count
      call read_number(list(first(k):last(k)), depths(k), fault)
      if (allocated(fault)) call fail('for --depths, '//fault)
    end do
  end function depths_in

  ! Each row begins with x, y and z, unless a header puts them elsewhere. So a table of stresses will do.
  function points_in(path) result(points)
    character(*), intent(in) :: path
    real(dp), allocatable :: points(:, :)
    character, parameter :: axes(3) = ['x', 'y', 'z']
    character(:), allocatable :: text, line
    integer :: first(most_columns), last(most_columns), place(3), pass, at, number, count, fields, k

    text = whole_file(path)
    allocate (points(3, 0))
    place = [1, 2, 3]
    do pass = 1, 2
      at = 1
      number = 0
      count = 0
      do while (at <= len(text))
        line = next_line(text, at)//'#'
        line = line(:index(line, '#') - 1)
        number = number + 1
        call split_fields(line, first, last, fields)
        if (verify(line, ' ,;') == 0 .or. index(adjustl(line), '!') == 1) cycle
        if (count == 0) then
          if (all([(column_named(axes(k)), k=1, 3)] > 0)) place = [(column_named(axes(k)), k=1, 3)]
          if (is_title()) cycle
        end if
        count = count + 1
        if (fields < maxval(place)) call fail_at(path, number, 'a point needs x, y and z')
        if (pass == 2) points(:, count) = [(number_at(path, number, field(place(k)), axes(k)), k=1, 3)]
      end do
      if (count == 0) call fail(path//' has no line with x, y and z')
      if (pass == 1) points = reshape([real(dp) ::], [3, count], pad=[0.0_dp])
    end do

  contains

    function field(column)
      integer, intent(in) :: column
      character(:), allocatable :: field
      field = ''
      if (column <= fields) field = stripped(line(first(column):last(column)), ' ')
    end function field

    integer function column_named(name)
      character, intent(in) :: name
      integer :: c
      column_named = findloc([(lower(field(c)) == name, c=1, most_columns)], .true., 1)
    end function column_named

    ! A first row with one faulty number must not pass for a title.
    logical function is_title()
      character(:), allocatable :: fault
      real(dp) :: value
      integer :: c, numbers

      numbers = 0
      do c = 1, 3
        call read_number(field(place(c)), value, fault)
        if (.not. allocated(fault)) numbers = numbers + 1
      end do
      is_title = numbers < 2 .and. .not. (is_row(line) .or. is_row(line(scan(line, ',;') + 1:)))
    end function is_title

  end function points_in

  ! Under all elements at the depths, and then at the points. Either list may be empty.
  subroutine write_stress(path, patch, depths, points)
    character(*), intent(in) :: path
    type(fftlift_contact_patch), intent(in) :: patch
    real(dp), intent(in) :: depths(:), points(:, :)
    type(fftlift_contact) :: solver
    type(fftlift_contact_peak) :: peak, greatest
    type(output) :: file

    call solver%create(patch%grid, patch%spacing, patch%shear_modulus, patch%poisson_ratio)
    call file%create(path)
    call file%put_line('# columns x y z ux uy uz sighyd sigvm sigxx sigxy sigxz sigyy sigyz sigzz')
    greatest%von_mises = -1
    if (size(depths) > 0) call write_depths()
    if (size(points) > 0) call write_points()
    call file%finish()
    call solver%destroy()
    print '(2a, es13.6, a, 2(es13.6, ","), es13.6)', path, ': the greatest von Mises stress is ', greatest%von_mises, &
      ' at x, y, z = ', greatest%place

  contains

    subroutine write_depths()
      real(dp), allocatable :: stress(:, :, :, :), von_mises(:, :, :), displacement(:, :, :, :)
      integer :: i, j, k

      associate (mx => patch%grid(1), my => patch%grid(2), centre => patch%friction%centre)
        allocate (stress(mx, my, 6, 1), von_mises(mx, my, 1), displacement(mx, my, 3, 1))
        do k = 1, size(depths)
          call solver%find_stress(patch%pressure, depths(k:k), patch%traction, stress, von_mises, displacement, peak, centre)
          if (peak%von_mises > greatest%von_mises) greatest = peak
          do j = 1, my
            do i = 1, mx
              call put_row([centre + ([i, j] - (patch%grid + 1) / 2.0_dp) * patch%spacing, depths(k)], &
                           displacement(i, j, :, 1), stress(i, j, :, 1), von_mises(i, j, 1))
            end do
          end do
        end do
      end associate
    end subroutine write_depths

    subroutine write_points()
      real(dp), allocatable :: stress(:, :), von_mises(:), displacement(:, :)
      integer :: k

      allocate (stress(6, size(points, 2)), von_mises(size(points, 2)), displacement(3, size(points, 2)))
      call solver%find_stress(patch%pressure, points, patch%traction, stress, von_mises, displacement, peak, &
                              patch%friction%centre)
      if (peak%von_mises > greatest%von_mises) greatest = peak
      do k = 1, size(points, 2)
        call put_row(points(:, k), displacement(:, k), stress(:, k), von_mises(k))
      end do
    end subroutine write_points

    subroutine put_row(place, displacement, stress, von_mises)
      real(dp), intent(in) :: place(3), displacement(:), stress(:), von_mises
      character(14 * 17) :: row
      write (row, '(14(es16.8e3, :, 1x))') place, displacement, sum(stress(:3)) / 3, von_mises, stress([1, 4, 5, 2, 6, 3])
      call file%put_line(trim(row))
    end subroutine put_row

  end subroutine write_stress

  ! Von Mises's stress in both bodies, along the row with the greatest pressure. Body 1 is below the grey surface.
  subroutine draw_section(path, patch)
    character(*), intent(in) :: path
    type(fftlift_contact_patch), intent(in) :: patch
    integer, parameter :: width = 720, depths = 40, thickness = 6, height = depths * thickness
    type(fftlift_contact) :: solver
    real(dp), allocatable :: von_mises(:, :, :), shade(:, :)
    logical, allocatable :: is_surface(:, :)
    real(dp) :: pixel, x
    integer :: row, i, k, left

    row = maxloc(maxval(patch%pressure, 1), 1)
    pixel = patch%grid(1) * patch%spacing(1) / width
    allocate (von_mises(patch%grid(1), patch%grid(2), 1), shade(width, -height:height - 1))
    allocate (is_surface(width, -height:height - 1), source=.false.)
    is_surface(:, -1:0) = .true.
    call solver%create(patch%grid, patch%spacing, patch%shear_modulus, patch%poisson_ratio)
    do k = -depths, depths - 1
      call solver%find_stress(patch%pressure, [-(k + 0.5_dp) * thickness * pixel], patch%traction, von_mises=von_mises)
      do i = 1, width
        x = max(1.0_dp, (i - 0.5_dp) * patch%grid(1) / width + 0.5_dp)
        left = int(x)
        shade(i, k * thickness:(k + 1) * thickness - 1) = &
          (left + 1 - x) * von_mises(left, row, 1) + (x - left) * von_mises(min(left + 1, patch%grid(1)), row, 1)
      end do
    end do
    call solver%destroy()
    ! The stress is drawn in ten bands, which show as contours.
    call write_picture(path, anint(10 * shade / max(maxval(shade), tiny(x))), 10.0_dp, is_surface)
  end subroutine draw_section

end module stress_files
