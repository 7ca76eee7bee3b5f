! A self-affine random surface, the same on every run.
module contact_rough
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  implicit none
  private
  public :: rough_surface
  include 'fftw3.f'

  real(dp), parameter :: pi = acos(-1.0_dp), hurst = 0.8_dp

contains

  ! Waves of random phase, from 8 elements long up to the grid's size. Their amplitudes follow a
  ! power law up to an eighth of the grid. `slope` is the root mean square of the gradient.
  subroutine rough_surface(mx, my, spacing, slope, gap)
    integer, intent(in) :: mx, my
    real(dp), intent(in) :: spacing, slope
    real(dp), allocatable, intent(out) :: gap(:, :)
    integer(int64), parameter :: modulus = 2147483647
    complex(dp), allocatable :: waves(:, :)
    real(dp) :: k, amplitude, slopes
    integer(int64) :: plan, random
    integer :: i, j

    allocate (gap(mx, my), waves(mx / 2 + 1, my))
    call dfftw_plan_dft_c2r_2d(plan, mx, my, waves, gap, FFTW_ESTIMATE)
    waves = 0
    random = 1
    slopes = 0
    do j = 0, my - 1
      do i = 0, mx / 8
        k = hypot(real(i, dp) / mx, real(min(j, my - j), dp) / my)
        if (k > 0.125_dp .or. (i == 0 .and. (j == 0 .or. 2 * j > my))) cycle
        random = mod(48271 * random, modulus)
        amplitude = max(k, 8.0_dp / max(mx, my))**(-1 - hurst)
        waves(i + 1, j + 1) = amplitude * exp(cmplx(0, 2 * pi * real(random, dp) / modulus, dp))
        if (i == 0) waves(1, my - j + 1) = conjg(waves(1, j + 1))
        slopes = slopes + 2 * (2 * pi * k * amplitude / spacing)**2
      end do
    end do
    call dfftw_execute_dft_c2r(plan, waves, gap)
    call dfftw_destroy_plan(plan)
    if (slopes > 0) gap = (gap - minval(gap)) * (slope / sqrt(slopes))
  end subroutine rough_surface

end module contact_rough
