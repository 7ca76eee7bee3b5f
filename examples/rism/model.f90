! A soft spherical solute in a solvent of hard spheres. Lengths are in the solvent's diameter, and
! energies in kT.
module rism_model
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  private
  public :: potential, structure_factor, direct_correlation, free_energy_density

  real(dp), parameter, public :: pi = acos(-1.0_dp)
  real(dp), parameter :: packing = 0.2_dp, density = 6 * packing / pi

contains

  elemental real(dp) function potential(r)
    real(dp), intent(in) :: r
    potential = 8 * exp(-r**2) - 0.8_dp * exp(-(r / 1.7_dp)**2)
  end function potential

  ! Of Percus-Yevick theory, in which the solvent's own c(r) is a cubic inside its diameter.
  elemental real(dp) function structure_factor(k)
    real(dp), intent(in) :: k
    real(dp), parameter :: a = (1 + 2 * packing)**2 / (1 - packing)**4, &
                           b = -6 * packing * (1 + packing / 2)**2 / (1 - packing)**4, d = packing * a / 2
    real(dp) :: moment
    if (k < 0.01_dp) then
      moment = a / 3 + b / 4 + d / 6
    else
      moment = a * (sin(k) - k * cos(k)) / k**3 + b * (2 * k * sin(k) + (2 - k**2) * cos(k) - 2) / k**4 + &
               d * ((4 * k**3 - 24 * k) * sin(k) - (k**4 - 12 * k**2 + 24) * cos(k) + 24) / k**6
    end if
    structure_factor = 1 / (1 + 4 * pi * density * moment)
  end function structure_factor

  ! The exponential closure, for tau = h - c.
  elemental real(dp) function direct_correlation(u, tau)
    real(dp), intent(in) :: u, tau
    direct_correlation = exp(tau - u) - 1 - tau
  end function direct_correlation

  elemental real(dp) function free_energy_density(u, tau)
    real(dp), intent(in) :: u, tau
    real(dp) :: c, h
    c = direct_correlation(u, tau)
    h = tau + c
    free_energy_density = density * (h**2 / 2 - c - h * c / 2)
  end function free_energy_density

end module rism_model
