! Finds a fixed point by MDIIS: each guess combines the last few so that their residuals cancel best.
module mdiis
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  private
  public :: find_fixed_point

  type, abstract, public :: fixed_point_problem
  contains
    procedure(mapping), deferred :: map
    procedure(averaging), deferred :: average
  end type fixed_point_problem

  abstract interface
    subroutine mapping(self, x, y)
      import
      class(fixed_point_problem), intent(inout) :: self
      real(dp), intent(in) :: x(:)
      real(dp), intent(out) :: y(:)
    end subroutine mapping

    ! Turns sums over the points at hand into means over all points.
    subroutine averaging(self, sums)
      import
      class(fixed_point_problem), intent(in) :: self
      real(dp), intent(inout) :: sums(:)
    end subroutine averaging
  end interface

  integer, parameter :: depth = 6, most_iterations = 300
  real(dp), parameter :: step = 0.4_dp

contains

  ! `iterations` is 0 if the RMS residual did not fall below the tolerance.
  subroutine find_fixed_point(problem, x, tolerance, iterations)
    class(fixed_point_problem), intent(inout) :: problem
    real(dp), intent(inout) :: x(:)
    real(dp), intent(in) :: tolerance
    integer, intent(out) :: iterations
    real(dp), allocatable :: stepped(:, :), residuals(:, :)
    real(dp) :: overlaps(depth, depth)
    integer :: new, kept

    allocate (stepped(size(x), depth), residuals(size(x), depth))
    do iterations = 1, most_iterations
      new = mod(iterations - 1, depth) + 1
      kept = min(iterations, depth)
      call problem%map(x, residuals(:, new))
      residuals(:, new) = residuals(:, new) - x
      stepped(:, new) = x + step * residuals(:, new)
      overlaps(:kept, new) = matmul(residuals(:, new), residuals(:, :kept))
      call problem%average(overlaps(:kept, new))
      overlaps(new, :kept) = overlaps(:kept, new)
      if (sqrt(overlaps(new, new)) < tolerance) return
      x = matmul(stepped(:, :kept), best_weights(overlaps(:kept, :kept)))
    end do
    iterations = 0
  end subroutine find_fixed_point

  ! Those that sum to 1 and give the least residual, by elimination.
  pure function best_weights(overlaps) result(weights)
    real(dp), intent(in) :: overlaps(:, :)
    real(dp) :: weights(size(overlaps, 1)), rows(size(overlaps, 1), size(overlaps, 1) + 1)
    integer :: i, j, n
    n = size(weights)
    rows(:, :n) = overlaps
    rows(:, n + 1) = 1
    do i = 1, n
      rows(i, i) = rows(i, i) * (1 + 1e-10_dp)  ! Residuals become nearly dependent.
    end do
    do i = 1, n
      rows(i, :) = rows(i, :) / rows(i, i)
      do j = 1, n
        if (j /= i) rows(j, :) = rows(j, :) - rows(j, i) * rows(i, :)
      end do
    end do
    weights = rows(:, n + 1) / sum(rows(:, n + 1))
  end function best_weights

end module mdiis
