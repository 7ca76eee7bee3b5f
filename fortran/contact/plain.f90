! The plain arrays in which work goes to fftlift. src/solvers/contact/adapter/plain.hpp explains them.
module fftlift_adapter_plain
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: offer_case, offer_stress

  type, bind(c), public :: plain_case
    integer(c_size_t) :: size = 0
    integer(c_int) :: digits(17), mx, my, maxout, nvf, nt_cpl
    real(c_double) :: dx, dy, dq, chi, eps, gg(2), poiss(2), ga, nu, ak, flx_3bl, tau_c0, k_tau, muscal, fxrel, fyrel
    real(c_double) :: cs(2, 2, 3, 3) = 0, cv(2, 2, 3, 3) = 0
    type(c_ptr) :: hs = c_null_ptr, pv, fstat, wsfix = c_null_ptr, facdt = c_null_ptr, taucv
    type(c_ptr) :: pen, fntrue, cksi, ceta, ps, ss, mus, taucs, upls, uplv, el
    integer(c_int) :: itcg = 0, itgs = 0
    real(c_double) :: err = 0
  end type plain_case

  type, bind(c), public :: plain_block
    integer(c_int) :: isubs, nx, ny, nz
    type(c_ptr) :: x, y, z, table
  end type plain_block

  type, bind(c), public :: plain_stress
    integer(c_size_t) :: size = 0
    integer(c_int) :: mx, my, gencr, nmdbg, mirror_y, nblock
    real(c_double) :: dx, dy, first_centre(2), gg(2), poiss(2)
    type(c_ptr) :: ps, blocks
  end type plain_stress

  ! Each returns 1 if the arrays hold fftlift's answer, and otherwise has called own(data).
  interface
    integer(c_int) function offer_case(plain, own, data) bind(c, name='fftlift_private_contact_case')
      import
      type(plain_case), intent(inout) :: plain
      type(c_funptr), value, intent(in) :: own
      type(c_ptr), value, intent(in) :: data
    end function offer_case

    integer(c_int) function offer_stress(plain, own, data) bind(c, name='fftlift_private_contact_stress')
      import
      type(plain_stress), intent(in) :: plain
      type(c_funptr), value, intent(in) :: own
      type(c_ptr), value, intent(in) :: data
    end function offer_stress
  end interface

end module fftlift_adapter_plain
