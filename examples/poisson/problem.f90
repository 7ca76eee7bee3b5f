! Poisson's equation on the unit square, where both the source and the solution are x exp(y).
! Arrays hold the interior points.
module poisson_problem
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  private
  public :: set_right_side, largest_error

contains

  pure function exact_row(n, j) result(row)
    integer, intent(in) :: n, j
    real(dp) :: row(n)
    integer :: i
    row = [(i / (n + 1.0_dp), i = 1, n)] * exp(j / (n + 1.0_dp))
  end function exact_row

  ! For the matrix with 4 on its diagonal and -1 for each neighbour, so with the boundary values.
  subroutine set_right_side(b)
    real(dp), intent(out) :: b(:, :)
    integer :: n, j
    n = size(b, 1)
    do j = 1, n
      b(:, j) = -exact_row(n, j) / (n + 1.0_dp)**2
      b(n, j) = b(n, j) + exp(j / (n + 1.0_dp))
    end do
    b(:, 1) = b(:, 1) + exact_row(n, 0)
    b(:, n) = b(:, n) + exact_row(n, n + 1)
  end subroutine set_right_side

  real(dp) function largest_error(u)
    real(dp), intent(in) :: u(:, :)
    integer :: j
    largest_error = 0
    do j = 1, size(u, 2)
      largest_error = max(largest_error, maxval(abs(u(:, j) - exact_row(size(u, 1), j))))
    end do
  end function largest_error

end module poisson_problem
