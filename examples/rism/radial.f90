! The same equations for functions of the radius alone, by plain sums of sines.
module rism_radial
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mdiis
  use rism_model
  implicit none
  private
  public :: radial_free_energy

  integer, parameter :: n = 399
  real(dp), parameter :: reach = 20, dr = reach / (n + 1)

  type, extends(fixed_point_problem) :: radial_problem
    real(dp), allocatable :: r(:), k(:), sines(:, :)
  contains
    procedure :: map, average
  end type radial_problem

contains

  real(dp) function radial_free_energy()
    type(radial_problem) :: problem
    real(dp) :: tau(n)
    integer :: i, iterations
    allocate (problem%r(n), problem%k(n), problem%sines(n, n))
    problem%r = [(i * dr, i = 1, n)]
    problem%k = [(i * pi / reach, i = 1, n)]
    do i = 1, n
      problem%sines(:, i) = sin(problem%r * problem%k(i))
    end do
    tau = 0
    call find_fixed_point(problem, tau, 1e-11_dp, iterations)
    radial_free_energy = 4 * pi * dr * sum(problem%r**2 * free_energy_density(potential(problem%r), tau))
  end function radial_free_energy

  subroutine map(self, x, y)
    class(radial_problem), intent(inout) :: self
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: y(:)
    real(dp) :: weighted(n)
    weighted = self%r * direct_correlation(potential(self%r), x)
    weighted = matmul(self%sines, weighted) * (structure_factor(self%k) - 1)
    y = matmul(self%sines, weighted) * 2 / (n + 1) / self%r
  end subroutine map

  subroutine average(self, sums)
    class(radial_problem), intent(in) :: self
    real(dp), intent(inout) :: sums(:)
    sums = sums / size(self%r)
  end subroutine average

end module rism_radial
