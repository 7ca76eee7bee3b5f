! Solves Poisson's equation on ever finer grids, and shows that the error falls as the square of the
! spacing. It knows nothing of GPUs or of fftlift.
program poisson
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line
  use poisson_problem
  use sine_solver
  implicit none
  character(*), parameter :: usage = '[points on a side, from 33 (5000)] [solves on the finest grid (1)]'
  real(dp), allocatable :: u(:, :)
  real(dp) :: error, coarser_error, order, seconds
  integer :: points, solves, level, cells, coarser_cells, solve

  if (command_argument_count() > 2) call fail('the arguments are ' // usage)
  points = count_argument(1, 5000, 33, usage)
  solves = count_argument(2, 1, 1, usage)

  print '(a)', '  points  largest error   order  transforms, s'
  coarser_cells = 0
  coarser_error = 0
  do level = 3, 0, -1
    cells = (points - 1) / 2**level
    allocate (u(cells - 1, cells - 1))
    do solve = 1, merge(solves, 1, level == 0)
      call set_right_side(u)
      call solve_by_sines(u, seconds)
    end do
    error = largest_error(u)
    deallocate (u)
    if (coarser_cells == 0) then
      print '(i8, es15.6, 8x, f15.6)', cells + 1, error, seconds
    else
      order = log(coarser_error / error) / log(real(cells, dp) / coarser_cells)
      print '(i8, es15.6, f8.3, f15.6)', cells + 1, error, order, seconds
      if (.not. abs(order - 2) < 0.2_dp) call fail('the convergence is not of second order')
    end if
    coarser_cells = cells
    coarser_error = error
  end do
  print '(a, es13.6, a, f6.3, a, f10.6)', 'last solve: error ', error, ', order ', order, &
    ', seconds in transforms ', seconds
end program poisson
