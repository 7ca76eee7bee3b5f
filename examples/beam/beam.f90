! A Gaussian beam of light spreads over many steps, and its field never leaves the GPU. Each step is
! a complex convolution, and FFTW's own names take the far field from it.
!
! The arrays come from CUDA's C interface, so any Fortran compiler will do. With OpenACC they would
! be ordinary ones inside `!$acc host_data use_device`. Without a GPU they stay on the host.
program beam
  use, intrinsic :: iso_c_binding
  use command_line
  use fftlift
  implicit none
  include 'fftw3.f03'

  interface
    integer(c_int) function cuda_malloc(array, bytes) bind(c, name='cudaMalloc')
      import
      type(c_ptr), intent(out) :: array
      integer(c_size_t), value, intent(in) :: bytes
    end function cuda_malloc

    integer(c_int) function cuda_memcpy(to, from, bytes, direction) bind(c, name='cudaMemcpy')
      import
      type(c_ptr), value, intent(in) :: to, from
      integer(c_size_t), value, intent(in) :: bytes
      integer(c_int), value, intent(in) :: direction
    end function cuda_memcpy
  end interface

  integer, parameter :: dp = c_double, steps = 200
  ! The distance is in Rayleigh lengths, and the waist is 1.
  real(dp), parameter :: pi = acos(-1.0_dp), distance = 2
  real(dp), parameter :: width = 24
  complex(dp), pointer :: field(:, :), far_field(:, :)
  complex(dp), allocatable, target :: on_host(:, :)
  complex(dp) :: on_axis(1, 1), straight_ahead(1, 1)
  real(dp), allocatable :: x(:), k(:)
  type(fftlift_convolver) :: free_space
  type(c_ptr) :: plan
  logical :: on_gpu
  real(dp) :: start, drift, error
  integer :: n, i, step

  n = count_argument(1, 512, 64, 'the points on a side, from 64')
  ! The axis is at the first point, as is the far field's straight ahead.
  x = [(width / n * (modulo(i + n / 2, n) - n / 2), i = 0, n - 1)]
  k = x * 2 * pi * n / width**2
  field => new_array()
  far_field => new_array()

  ! The paraxial equation dE/dz = i/4 laplacian(E) turns each plane wave by -k^2 dz / 4.
  call free_space%create([n, n], FFTLIFT_DOUBLE_COMPLEX, periodic=[.true., .true.])
  call free_space%set_spectrum(exp(cmplx(0, -distance / steps / 4, dp) * squares(k)))
  plan = fftw_plan_dft_2d(n, n, field, far_field, FFTW_FORWARD, FFTW_MEASURE)
  on_host = cmplx(exp(-squares(x)), kind=dp)
  call copy(field, on_host)

  drift = 0
  start = wall_clock()
  do step = 1, steps
    call free_space%apply(c_loc(field), c_loc(field))
    call fftw_execute_dft(plan, field, far_field)
    call copy(straight_ahead, far_field(:1, :1))
    drift = max(drift, abs(straight_ahead(1, 1) * (width / n)**2 - pi))
  end do
  print '(a, f0.1, 2a)', 'microseconds a step ', 1e6_dp * (wall_clock() - start) / steps, ', with the arrays on the ', &
    merge('GPU ', 'host', on_gpu)

  call copy(on_axis, field(:1, :1))
  error = abs(on_axis(1, 1) - 1 / cmplx(1, distance, dp))
  print '(a, es8.1, a, es8.1)', 'error on the axis', error, ', and straight ahead', drift
  if (.not. (error < 1e-6_dp .and. drift < 1e-6_dp)) call fail('the beam does not spread as it should')
  call fftw_destroy_plan(plan)
  call free_space%destroy()

contains

  function squares(along)
    real(dp), intent(in) :: along(:)
    real(dp) :: squares(size(along), size(along))
    squares = spread(along**2, 1, n) + spread(along**2, 2, n)
  end function squares

  function new_array() result(array)
    complex(dp), pointer :: array(:, :)
    type(c_ptr) :: address
    on_gpu = cuda_malloc(address, 16_c_size_t * n * n) == 0
    if (.not. on_gpu) address = fftw_alloc_complex(int(n, c_size_t) * n)
    call c_f_pointer(address, array, [n, n])
  end function new_array

  subroutine copy(to, from)
    complex(dp), target, intent(inout) :: to(:, :)
    complex(dp), target, intent(in) :: from(:, :)
    integer(c_int), parameter :: any_direction = 4
    if (.not. on_gpu) then
      to = from
    else if (cuda_memcpy(c_loc(to(1, 1)), c_loc(from(1, 1)), 16 * size(to, kind=c_size_t), any_direction) /= 0) then
      call fail('cudaMemcpy failed')
    end if
  end subroutine copy

end program beam
