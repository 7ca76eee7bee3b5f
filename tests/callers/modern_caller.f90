! A program on FFTW's Fortran 2003 interface, which binds to the C names.
module fftw3
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fftw3.f03'
end module fftw3

program modern_caller
  use fftw3
  implicit none
  integer, parameter :: nx = 12, ny = 10
  type(c_ptr) :: plan, memory
  real(c_double), pointer, contiguous :: x(:, :)
  complex(c_double_complex), pointer, contiguous :: spectrum(:, :)
  integer :: i

  memory = fftw_alloc_complex(int((nx / 2 + 1) * ny, c_size_t))
  call c_f_pointer(memory, x, [nx + 2, ny])
  call c_f_pointer(memory, spectrum, [nx / 2 + 1, ny])
  plan = fftw_plan_dft_r2c_2d(ny, nx, x, spectrum, FFTW_MEASURE)
  x(:nx, :) = spread([(cos(4 * acos(-1d0) * i / nx), i=0, nx - 1)], 2, ny)
  call fftw_execute_dft_r2c(plan, x, spectrum)
  if (abs(spectrum(3, 1) - nx * ny / 2) > 1d-12) error stop 'wrong peak'
  if (count(abs(spectrum) > 1d-12) /= 1) error stop 'more than one peak'
  call fftw_destroy_plan(plan)
  call fftw_free(memory)
end program modern_caller
