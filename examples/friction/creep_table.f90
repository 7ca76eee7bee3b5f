! A table of creep forces in steady rolling, for Hertzian contact ellipses, as one batch.
module creep_table_parts
  use, intrinsic :: iso_fortran_env, only: dp => real64, error_unit
  implicit none
  private
  public :: hertz_curvatures, show_bar

contains

  ! Of the gap that gives an ellipse with these semi-axes under a unit force, if G / (1 - nu) = 1.
  pure function hertz_curvatures(a, b) result(curvature)
    real(dp), intent(in) :: a, b
    real(dp) :: curvature(2)
    integer, parameter :: n = 200
    integer :: k
    real(dp), parameter :: angle(n) = [((k - 0.5_dp) / n * acos(0.0_dp), k=1, n)]
    real(dp) :: radius(n)

    radius = hypot(a * cos(angle), b * sin(angle))
    curvature = 1.5_dp / n * [sum(sin(angle)**2 / radius) / a**2, sum(cos(angle)**2 / radius) / b**2]
  end function hertz_curvatures

  subroutine show_bar(done, count, cancel)
    integer, intent(in) :: done, count
    logical, intent(inout) :: cancel
    integer, parameter :: width = 40
    integer :: filled

    filled = int(real(width, dp) * done / count)
    write (error_unit, '(5a, i0, a, i0)', advance=trim(merge('yes', 'no ', done == count))) achar(13), '[', &
      repeat('#', filled), repeat(' ', width - filled), '] ', done, ' of ', count
    flush (error_unit)
    cancel = .false.
  end subroutine show_bar

end module creep_table_parts

! In units of G = a b = N = 1, so that a creepage over mu is G a b xi / (mu N), as in Kalker's tables.
program creep_table
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line
  use creep_table_parts
  use fftlift
  use output_file, only: output
  implicit none
  character(*), parameter :: usage = '[FILE [elements along a side, from 3]]'
  integer :: i, j, k, r, n, row, status
  real(dp), parameter :: mu = 0.3_dp, nu = 0.25_dp
  real(dp), parameter :: ratios(*) = [0.2_dp, 0.5_dp, 1.0_dp, 2.0_dp, 5.0_dp], spins(*) = [0.0_dp, 0.25_dp, 0.5_dp, 1.0_dp]
  real(dp), parameter :: xis(*) = [(0.05_dp * i, i=0, 22)], etas(*) = [(0.2_dp * i, i=-3, 3)]
  type(fftlift_contact_patch), allocatable :: patches(:)
  type(fftlift_contact_result), allocatable :: found(:)
  type(fftlift_contact_batch) :: batch
  character(:), allocatable :: file
  character(500) :: message
  type(output) :: table
  character(9) :: cells(8)
  real(dp) :: axes(2), curvature(2), start

  file = 'creep_table.csv'
  if (command_argument_count() > 0) file = argument(1)
  if (command_argument_count() > 2 .or. index(file, '--') == 1) call fail('the arguments are '//usage)
  n = count_argument(2, 20, 3, usage)
  call table%create(file)

  row = size(ratios) * size(spins) * size(etas) * size(xis)
  allocate (patches(row), found(row))
  row = 0
  do r = 1, size(ratios)
    axes = sqrt([ratios(r), 1 / ratios(r)])
    curvature = (1 - nu) * hertz_curvatures(axes(1), axes(2))
    do k = 1, size(spins)
      do j = 1, size(etas)
        do i = 1, size(xis)
          row = row + 1
          patches(row) = fftlift_contact_patch([n, n], 2 * axes / n, 1.0_dp, nu, 1.0_dp, FFTLIFT_GIVEN_FORCE, curvature, &
                                               fftlift_friction(FFTLIFT_STEADY_ROLLING, mu, mu * [xis(i), etas(j)], mu * spins(k)))
        end do
      end do
    end do
  end do

  start = wall_clock()
  call batch%solve(patches, found, progress=show_bar, stat=status, errmsg=message)
  if (status /= FFTLIFT_OK) call fail(trim(message))
  print '(i0, a, g0.3, a)', size(patches), ' cases in ', wall_clock() - start, &
    ' s on the '//merge('GPU', 'CPU', found(1)%on_gpu /= 0)
  call batch%destroy()

  call table%put_line('a_over_b,xi,eta,phi,fx,fy,mz,slipping')
  do row = 1, size(patches)
    associate (patch => patches(row), result => found(row))
      cells = decimals([patch%spacing(1) / patch%spacing(2), &
                        [patch%friction%creepage, patch%friction%spin, result%tangential_force, result%moment] / mu, &
                        real(result%slipping, dp) / result%elements])
    end associate
    write (message, '(*(a, :, ","))') (trim(adjustl(cells(i))), i=1, size(cells))
    call table%put_line(trim(message))
  end do
  call table%finish()
  print '(2a)', 'wrote ', file

contains

  elemental character(9) function decimals(value)
    real(dp), intent(in) :: value
    write (decimals, '(f9.6)') merge(0.0_dp, value, abs(value) < 5e-7_dp)
  end function decimals

end program creep_table
