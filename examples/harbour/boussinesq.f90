! The linearised variational Boussinesq model of water waves, with a parabolic profile and no current.
module boussinesq
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use fftlift
  implicit none
  private

  real(dp), parameter, public :: gravity = 9.81_dp

  ! zeta is the height of the surface, phi its potential half a step later, and psi the weight of the
  ! vertical profile. `depth_east` and `depth_north` are on the faces, and are 0 at any wall.
  type, public :: basin
    real(dp) :: dx = 0
    real(dp), allocatable, dimension(:, :) :: zeta, phi, psi, depth_east, depth_north
    type(fftlift_five_point) :: solver
    integer :: iterations = 0
  contains
    procedure :: create, step
    procedure, private :: divergence
  end type basin

contains

  ! Land has a depth of 0.
  subroutine create(self, depth, dx)
    class(basin), intent(out) :: self
    real(dp), intent(in) :: depth(:, :), dx
    real(dp), allocatable, dimension(:, :) :: east, north

    self%dx = dx
    self%depth_east = min(depth, eoshift(depth, 1, dim=1))
    self%depth_north = min(depth, eoshift(depth, 1, dim=2))
    allocate (self%zeta(size(depth, 1), size(depth, 2)), source=0.0_dp)
    allocate (self%phi, self%psi, source=self%zeta)
    east = 2 * self%depth_east**3 / 15 / dx**2
    north = 2 * self%depth_north**3 / 15 / dx**2
    call self%solver%create(depth / 3 + east + eoshift(east, -1, dim=1) + north + eoshift(north, -1, dim=2), &
                            -east, -north, active=depth > 0)
  end subroutine create

  ! `pressure` on the surface is over the water's density.
  subroutine step(self, dt, pressure)
    class(basin), intent(inout) :: self
    real(dp), intent(in) :: dt, pressure(:, :)
    type(fftlift_five_point_result) :: found

    self%phi = self%phi - dt * (gravity * self%zeta + pressure)
    call self%solver%solve(-self%divergence(self%phi, 2) / 3, self%psi, found, warm_start=.true.)
    self%iterations = self%iterations + found%iterations
    self%zeta = self%zeta - dt * (self%divergence(self%phi, 1) - self%divergence(self%psi, 2) / 3)
  end subroutine step

  ! Of the field's gradient times the depth, or times its square.
  function divergence(self, field, power) result(net)
    class(basin), intent(in) :: self
    real(dp), intent(in) :: field(:, :)
    integer, intent(in) :: power
    real(dp), allocatable :: net(:, :), flux(:, :)
    integer :: nx, ny

    nx = size(field, 1)
    ny = size(field, 2)
    allocate (net(nx, ny), source=0.0_dp)
    allocate (flux(nx, ny))
    flux(:nx - 1, :) = weight(self%depth_east(:nx - 1, :), power) * (field(2:, :) - field(:nx - 1, :)) / self%dx**2
    net(:nx - 1, :) = flux(:nx - 1, :)
    net(2:, :) = net(2:, :) - flux(:nx - 1, :)
    flux(:, :ny - 1) = weight(self%depth_north(:, :ny - 1), power) * (field(:, 2:) - field(:, :ny - 1)) / self%dx**2
    net(:, :ny - 1) = net(:, :ny - 1) + flux(:, :ny - 1)
    net(:, 2:) = net(:, 2:) - flux(:, :ny - 1)
  end function divergence

  elemental real(dp) function weight(depth, power)
    real(dp), intent(in) :: depth
    integer, intent(in) :: power
    weight = merge(depth, depth**2, power == 1)
  end function weight

end module boussinesq
