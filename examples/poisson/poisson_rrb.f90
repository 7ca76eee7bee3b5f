! The same Poisson problem by fftlift's five-point solver, which would take any coefficients.
program poisson_rrb
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line
  use fftlift
  use picture
  use poisson_problem
  implicit none
  character(*), parameter :: usage = '[interior points on a side (1023)]'
  type(fftlift_five_point) :: solver
  type(fftlift_five_point_result) :: found
  real(dp), allocatable :: centre(:, :), coupling(:, :), b(:, :), u(:, :)
  real(dp) :: error, seconds(3)
  integer :: n

  if (command_argument_count() > 1) call fail('the argument is '//usage)
  n = count_argument(1, 1023, 1, usage)
  allocate (centre(n, n), source=4.0_dp)
  allocate (coupling(n, n), source=-1.0_dp)
  allocate (b(n, n), u(n, n))
  call set_right_side(b)

  seconds(1) = wall_clock()
  call solver%create(centre, coupling, coupling)
  seconds(2) = wall_clock()
  call solver%solve(b, u, found)
  seconds(3) = wall_clock()
  print '(a, i0)', 'iterations  ', found%iterations
  print '(a, es9.3)', 'error       ', largest_error(u)
  print '(a, f8.4, a)', 'set-up    ', seconds(2) - seconds(1), ' s', 'solving   ', seconds(3) - seconds(2), ' s'

  ! On a fine grid the default tolerance leaves more error than the grid does.
  call solver%solve(b, u, found, warm_start=.true., tolerance=1e-12_dp)
  call solver%destroy()
  error = largest_error(u)
  print '(a, i0, a, es9.3)', 'after ', found%iterations, ' more, the grid''s own error of ', error
  if (.not. error < 0.01_dp / (n + 1.0_dp)**2 + 1e-10_dp) call fail('that is not of second order')
  call write_picture('poisson.ppm', u, maxval(u))
end program poisson_rrb
