! Normal contact on an elastic half-space, by Vollebregt's bound-constrained conjugate gradients
! with an FFT preconditioner. Given the gap h, it finds p >= 0 with e = h - approach + A*p >= 0
! and p e = 0.
module contact_solver
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use contact_convolution
  implicit none
  private
  public :: half_space, create_half_space, destroy_half_space, solve

  real(dp), parameter :: pi = acos(-1.0_dp)
  integer, parameter :: most_iterations = 1000

  type :: half_space
    real(dp) :: spacing, modulus
    type(convolver) :: fft
    complex(dp), allocatable :: influence(:, :), preconditioner(:, :)
  end type half_space

contains

  ! Two bodies of the same material.
  subroutine create_half_space(body, mx, my, spacing, shear_modulus, poisson_ratio)
    type(half_space), intent(out) :: body
    integer, intent(in) :: mx, my
    real(dp), intent(in) :: spacing, shear_modulus, poisson_ratio
    real(dp), allocatable :: corner(:, :), kernel(:, :)
    integer :: i, j

    body%spacing = spacing
    body%modulus = shear_modulus / (1 - poisson_ratio)

    ! The displacement under a uniformly loaded element is a difference over its four corners.
    allocate (corner(0:mx + 1, 0:my + 1), kernel(-mx:mx - 1, -my:my - 1))
    do j = 0, my + 1
      do i = 0, mx + 1
        corner(i, j) = primitive((i - 0.5_dp) * spacing, (j - 0.5_dp) * spacing)
      end do
    end do
    do j = -my, my - 1
      do i = -mx, mx - 1
        associate (x => abs(i), y => abs(j))
          kernel(i, j) = (corner(x + 1, y + 1) - corner(x, y + 1) - corner(x + 1, y) + corner(x, y)) &
                         / (pi * body%modulus)
        end associate
      end do
    end do

    call create_convolver(body%fft, mx, my)
    body%influence = spectrum_of(body%fft, mx, my, kernel)
    body%preconditioner = spectrum_of(body%fft, mx, my, inverse_kernel(mx, my, kernel))
  end subroutine create_half_space

  subroutine destroy_half_space(body)
    type(half_space), intent(inout) :: body
    call destroy_convolver(body%fft)
  end subroutine destroy_half_space

  pure real(dp) function primitive(x, y)
    real(dp), intent(in) :: x, y
    primitive = x * asinh(y / abs(x)) + y * asinh(x / abs(y))
  end function primitive

  ! `load` is the force if `force_given`, and otherwise the approach.
  subroutine solve(body, h, force_given, load, tolerance, p, approach, iterations, converged)
    type(half_space), intent(inout) :: body
    real(dp), contiguous, intent(in) :: h(:, :)
    logical, intent(in) :: force_given
    real(dp), intent(in) :: load, tolerance
    real(dp), allocatable, intent(out) :: p(:, :)
    real(dp), intent(out) :: approach
    integer, intent(out) :: iterations
    logical, intent(out) :: converged
    real(dp), allocatable, dimension(:, :) :: r, r_old, z, v, q, e
    logical, allocatable :: contact(:, :)
    real(dp) :: alpha, beta, zr_old, vq
    logical :: changed

    allocate (p, r, r_old, z, v, q, e, mold=h)
    p = 0
    v = 0
    iterations = 0
    converged = .true.
    approach = load
    if (force_given) approach = minval(h) + rough_depth(body, h - minval(h), load)
    contact = h - minval(h) < 0.6_dp * (approach - minval(h))
    if (.not. any(contact)) return

    if (force_given) then
      where (contact) p = 1
      call evaluate_gap()
    else
      e = h - approach
    end if
    r = merge(-e, 0.0_dp, contact)
    r_old = 0
    zr_old = 0

    do iterations = 1, most_iterations
      call convolve(body%fft, body%preconditioner, r, z)
      call restrict(z)
      beta = 0
      if (zr_old > 0) beta = max(0.0_dp, sum(z * (r - r_old)) / zr_old)
      zr_old = sum(z * r)
      r_old = r
      v = z + beta * v
      call restrict(v)

      call convolve(body%fft, body%influence, v, q)
      call restrict(q)
      vq = sum(v * q)
      alpha = 0
      if (vq > 0) alpha = sum(r * v) / vq
      p = p + alpha * v

      changed = any(p < 0)
      contact = contact .and. p >= 0
      p = max(p, 0.0_dp)
      call evaluate_gap()
      changed = changed .or. any(.not. contact .and. e < 0)
      contact = contact .or. e < 0
      r = merge(-e, 0.0_dp, contact)
      if (force_given) call restrict(r)

      if (.not. changed .and. alpha**2 * sum(v**2) <= tolerance**2 * sum(p**2)) return
    end do
    converged = .false.

  contains

    ! Zero outside the contact area; and of zero mean inside it, if the force must not change.
    subroutine restrict(x)
      real(dp), contiguous, intent(inout) :: x(:, :)
      real(dp) :: mean
      mean = 0
      if (force_given) mean = sum(x, contact) / count(contact)
      x = merge(x - mean, 0.0_dp, contact)
    end subroutine restrict

    ! The deformed distance e, and with it the approach if that is unknown.
    subroutine evaluate_gap()
      if (force_given) p = p * (load / (sum(p) * body%spacing**2))
      call convolve(body%fft, body%influence, p, e)
      e = e + h
      if (force_given) approach = sum(e, contact) / count(contact)
      e = e - approach
    end subroutine evaluate_gap

  end subroutine solve

  ! The depth at which Hertz's relations would give this force: the bodies touch where the gap is
  ! below half the depth, and force = 4/3 modulus radius depth.
  real(dp) function rough_depth(body, gap, force) result(depth)
    type(half_space), intent(in) :: body
    real(dp), intent(in) :: gap(:, :), force
    real(dp) :: low, high, radius
    integer :: step

    low = force / (body%modulus * body%spacing * sqrt(real(size(gap), dp)))
    high = 2 * force / (body%modulus * body%spacing)
    do step = 1, 12
      depth = sqrt(low) * sqrt(high)
      radius = body%spacing * sqrt(count(gap < depth / 2) / pi)
      if (4 * body%modulus * radius * depth / 3 < force) then
        low = depth
      else
        high = depth
      end if
    end do
  end function rough_depth

end module contact_solver
