! A direct solver for the five-point Poisson problem on a square, by sine transforms, through FFTW's
! Fortran 77 interface. This is the only file of the example that calls FFTW.
module sine_solver
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use command_line, only: wall_clock
  implicit none
  private
  public :: solve_by_sines
  include 'fftw3.f'

contains

  ! Solves 4 u(i,j) - u(i-1,j) - u(i+1,j) - u(i,j-1) - u(i,j+1) = b(i,j), with zeros outside. The
  ! solution replaces b.
  subroutine solve_by_sines(b, transform_seconds)
    real(dp), contiguous, intent(inout) :: b(:, :)
    real(dp), intent(out) :: transform_seconds
    real(dp), parameter :: pi = acos(-1.0_dp)
    real(dp) :: eigenvalue(size(b, 1))
    integer(int64) :: plan
    integer :: n, j

    n = size(b, 1)
    ! The transform is its own inverse but for a factor, which is folded in here.
    eigenvalue = [((4 * (n + 1.0_dp) * sin(pi * j / (2 * (n + 1))))**2, j = 1, n)]
    call dfftw_plan_r2r_2d(plan, n, n, b, b, FFTW_RODFT00, FFTW_RODFT00, FFTW_ESTIMATE)
    transform_seconds = 0
    call transform()
    do j = 1, n
      b(:, j) = b(:, j) / (eigenvalue + eigenvalue(j))
    end do
    call transform()
    call dfftw_destroy_plan(plan)

  contains

    subroutine transform()
      real(dp) :: start
      start = wall_clock()
      call dfftw_execute_r2r(plan, b, b)
      transform_seconds = transform_seconds + (wall_clock() - start)
    end subroutine transform

  end subroutine solve_by_sines

end module sine_solver
