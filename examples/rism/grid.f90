! The 3D-RISM equations in a periodic box, shared out over the ranks as pencils.
module rism_grid
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use fftlift
  use mdiis
  use mpi_f08
  use rism_model
  implicit none
  private

  real(dp), parameter :: side = 14

  type, extends(fixed_point_problem), public :: grid_problem
    type(fftlift_pencils) :: pencils
    real(dp) :: points = 0
    real(dp), allocatable :: u(:), field(:, :, :), response(:, :, :)
    complex(dp), allocatable :: spectrum(:, :, :)
  contains
    procedure :: create, map, average, free_energy
  end type grid_problem

contains

  subroutine create(self, n, ranks, stat, errmsg)
    class(grid_problem), intent(out) :: self
    integer, intent(in) :: n, ranks(2)
    integer, intent(out) :: stat
    character(*), intent(inout) :: errmsg

    ! The product with the solvent's response can be taken in any layout.
    call self%pencils%create([n, n, n], MPI_COMM_WORLD%mpi_val, ranks, real_field=.true., transposed=.true., &
                             stat=stat, errmsg=errmsg)
    if (stat /= FFTLIFT_OK) return
    self%points = real(n, dp)**3
    self%field = potential(distances(self%pencils%field_first, self%pencils%field_last, side / n))
    self%u = reshape(self%field, [size(self%field)])
    self%response = distances(self%pencils%spectrum_first, self%pencils%spectrum_last, 2 * pi / side)
    self%response = (structure_factor(self%response) - 1) / self%points
    self%spectrum = self%response

  contains

    ! Distances are from the first point, or its nearest periodic image.
    function distances(first, last, spacing)
      integer, intent(in) :: first(3), last(3)
      real(dp), intent(in) :: spacing
      real(dp) :: distances(first(1):last(1), first(2):last(2), first(3):last(3))
      integer :: i, j, k
      do concurrent(k=first(3):last(3), j=first(2):last(2), i=first(1):last(1))
        distances(i, j, k) = spacing * norm2(real(min([i, j, k] - 1, n + 1 - [i, j, k]), dp))
      end do
    end function distances

  end subroutine create

  subroutine map(self, x, y)
    class(grid_problem), intent(inout) :: self
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: y(:)
    self%field = reshape(direct_correlation(self%u, x), shape(self%field))
    call self%pencils%forward(self%field, self%spectrum)
    self%spectrum = self%spectrum * self%response
    call self%pencils%backward(self%spectrum, self%field)
    y = reshape(self%field, shape(y))
  end subroutine map

  subroutine average(self, sums)
    class(grid_problem), intent(in) :: self
    real(dp), intent(inout) :: sums(:)
    call MPI_Allreduce(MPI_IN_PLACE, sums, size(sums), MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    sums = sums / self%points
  end subroutine average

  real(dp) function free_energy(self, tau)
    class(grid_problem), intent(in) :: self
    real(dp), intent(in) :: tau(:)
    real(dp) :: mean(1)
    mean = sum(free_energy_density(self%u, tau))
    call self%average(mean)
    free_energy = mean(1) * side**3
  end function free_energy

end module rism_grid
