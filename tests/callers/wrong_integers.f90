! Built with -fdefault-integer-8, and keeps a plan in four bytes: two traps of legacy programs.
program wrong_integers
  implicit none
  include 'fftw3.f'
  complex(8) :: a(16), b(16)
  integer(8) :: plan
  integer(4) :: halves(4)

  a = 1
  call dfftw_plan_dft_2d(plan, 4, 4, a, b, FFTW_FORWARD, FFTW_ESTIMATE)
  call dfftw_execute_dft(plan, a, b)
  if (abs(b(1) - 16) > 1d-14) error stop 'scalar sizes should work'
  call dfftw_plan_dft(plan, 2, [4, 4], a, b, FFTW_FORWARD, FFTW_ESTIMATE)
  if (plan /= 0) error stop 'an array of sizes should give a null plan'

  halves = -1
  call dfftw_plan_dft_1d(halves(2), 16, a, b, FFTW_FORWARD, FFTW_ESTIMATE)
  if (halves(1) /= -1 .or. halves(3) == -1 .or. halves(4) /= -1) error stop 'not eight bytes'
  plan = transfer(halves(2:3), plan)
  b = 0
  call dfftw_execute_dft(plan, a, b)
  if (abs(b(1) - 16) > 1d-14) error stop 'the eight bytes should be the plan'
end program wrong_integers
