! Real transforms of a cube through FFTW 2's names, there and back in place, each one checked.
! Arguments: the side (256) and the number of round trips (20).
program fftw2_loop
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  implicit none
  integer, parameter :: in_place = 8
  external :: rfftw3d_f77_create_plan, rfftwnd_f77_destroy_plan
  external :: rfftwnd_f77_one_real_to_complex, rfftwnd_f77_one_complex_to_real
  real(dp), allocatable :: cube(:, :, :), line(:)
  real(dp) :: unused(2), seconds, total
  integer(int64) :: forward, backward, start, finish, rate
  integer :: n, trips, trip

  n = number(1, 256)
  trips = number(2, 20)
  allocate (cube(2 * (n / 2 + 1), n, n))
  call random_number(cube)
  call rfftw3d_f77_create_plan(forward, n, n, n, -1, in_place)
  call rfftw3d_f77_create_plan(backward, n, n, n, 1, in_place)
  total = 0
  seconds = 0
  do trip = 1, trips
    line = cube(:n, n / 2 + 1, n)
    call system_clock(start, rate)
    call rfftwnd_f77_one_real_to_complex(forward, cube, unused)
    if (abs(cube(2, 1, 1)) > 1e-9_dp * cube(1, 1, 1)) error stop 'the spectrum is wrong'
    call rfftwnd_f77_one_complex_to_real(backward, cube, unused)
    call system_clock(finish)
    seconds = real(finish - start, dp) / real(rate, dp) / 2
    total = total + 2 * seconds
    cube = cube * (1 / real(n, dp)**3)
    if (.not. all(abs(cube(:n, n / 2 + 1, n) - line) < 1e-13_dp)) error stop 'the round trip is wrong'
  end do
  call rfftwnd_f77_destroy_plan(forward)
  call rfftwnd_f77_destroy_plan(backward)
  print '(a, f0.3, a, f0.3)', 'ms a transform: mean ', 500 * total / trips, ', last ', 1000 * seconds

contains

  integer function number(position, default)
    integer, intent(in) :: position, default
    character(20) :: text
    number = default
    call get_command_argument(position, text)
    if (text /= '') read (text, *) number
  end function number

end program fftw2_loop
