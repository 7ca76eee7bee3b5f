! Convolution on a grid in the legacy manner: pad, transform, multiply, transform back and crop,
! through FFTW's Fortran 77 interface. This is the only file of the example that calls FFTW.
module contact_convolution
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  implicit none
  private
  public :: convolver, create_convolver, destroy_convolver, spectrum_of, convolve, inverse_kernel
  include 'fftw3.f'

  ! Plans and work arrays for periodic grids of nx by ny.
  type :: convolver
    integer :: nx, ny
    integer(int64) :: forward, backward
    real(dp), allocatable :: padded(:, :)
    complex(dp), allocatable :: spectrum(:, :)
  end type convolver

contains

  ! For grids of mx by my, with enough padding that nothing wraps round.
  subroutine create_convolver(c, mx, my)
    type(convolver), intent(out) :: c
    integer, intent(in) :: mx, my
    call create_periodic(c, fast_size(2 * mx - 1), fast_size(2 * my - 1))
  end subroutine create_convolver

  subroutine create_periodic(c, nx, ny)
    type(convolver), intent(out) :: c
    integer, intent(in) :: nx, ny
    c%nx = nx
    c%ny = ny
    allocate (c%padded(nx, ny), c%spectrum(nx / 2 + 1, ny))
    call dfftw_plan_dft_r2c_2d(c%forward, nx, ny, c%padded, c%spectrum, FFTW_ESTIMATE)
    call dfftw_plan_dft_c2r_2d(c%backward, nx, ny, c%spectrum, c%padded, FFTW_ESTIMATE)
  end subroutine create_periodic

  subroutine destroy_convolver(c)
    type(convolver), intent(inout) :: c
    call dfftw_destroy_plan(c%forward)
    call dfftw_destroy_plan(c%backward)
    deallocate (c%padded, c%spectrum)
  end subroutine destroy_convolver

  ! The first size from n with no prime factor above 7.
  integer function fast_size(n)
    integer, intent(in) :: n
    integer :: rest, factor
    fast_size = n
    do
      rest = fast_size
      do factor = 2, 7
        do while (mod(rest, factor) == 0)
          rest = rest / factor
        end do
      end do
      if (rest == 1) return
      fast_size = fast_size + 1
    end do
  end function fast_size

  ! Lays out the kernel's offsets from -mx+skip to mx-1 periodically, and likewise in y.
  subroutine wrap(c, mx, my, kernel, skip)
    type(convolver), intent(inout) :: c
    integer, intent(in) :: mx, my, skip
    real(dp), intent(in) :: kernel(-mx:mx - 1, -my:my - 1)
    integer :: i, j
    c%padded = 0
    do j = skip - my, my - 1
      do i = skip - mx, mx - 1
        c%padded(1 + modulo(i, c%nx), 1 + modulo(j, c%ny)) = kernel(i, j)
      end do
    end do
  end subroutine wrap

  ! The kernel as `convolve` wants it, with the scale of the two transforms folded in.
  function spectrum_of(c, mx, my, kernel) result(spectrum)
    type(convolver), intent(inout) :: c
    integer, intent(in) :: mx, my
    real(dp), intent(in) :: kernel(-mx:mx - 1, -my:my - 1)
    complex(dp), allocatable :: spectrum(:, :)
    call wrap(c, mx, my, kernel, 1)
    call dfftw_execute_dft_r2c(c%forward, c%padded, c%spectrum)
    spectrum = c%spectrum / (real(c%nx, dp) * c%ny)
  end function spectrum_of

  subroutine convolve(c, kernel_spectrum, grid, product)
    type(convolver), intent(inout) :: c
    complex(dp), contiguous, intent(in) :: kernel_spectrum(:, :)
    real(dp), contiguous, intent(in) :: grid(:, :)
    real(dp), contiguous, intent(out) :: product(:, :)
    integer :: mx, my

    mx = size(grid, 1)
    my = size(grid, 2)
    c%padded(:mx, :my) = grid
    c%padded(mx + 1:, :my) = 0
    c%padded(:, my + 1:) = 0
    ! The arrays are passed so that the compiler knows that the calls use them.
    call dfftw_execute_dft_r2c(c%forward, c%padded, c%spectrum)
    c%spectrum = c%spectrum * kernel_spectrum
    call dfftw_execute_dft_c2r(c%backward, c%spectrum, c%padded)
    product = c%padded(:mx, :my)
  end subroutine convolve

  ! The kernel that undoes this one on a periodic grid of exactly 2 mx by 2 my.
  function inverse_kernel(mx, my, kernel) result(inverse)
    integer, intent(in) :: mx, my
    real(dp), intent(in) :: kernel(-mx:mx - 1, -my:my - 1)
    real(dp), allocatable :: inverse(:, :)
    type(convolver) :: c

    call create_periodic(c, 2 * mx, 2 * my)
    call wrap(c, mx, my, kernel, 0)
    call dfftw_execute_dft_r2c(c%forward, c%padded, c%spectrum)
    c%spectrum = 1 / (c%spectrum * (real(c%nx, dp) * c%ny))
    call dfftw_execute_dft_c2r(c%backward, c%spectrum, c%padded)
    inverse = cshift(cshift(c%padded, mx, dim=1), my, dim=2)
    call destroy_convolver(c)
  end function inverse_kernel

end module contact_convolution
