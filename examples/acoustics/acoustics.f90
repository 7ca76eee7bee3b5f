! A pulse in a room with a pillar, after a test against a mode of the empty room.
program acoustics
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line
  use fftlift
  use picture
  implicit none
  character(*), parameter :: usage = '[cells along the room, from 40 (900)]'
  real(dp), parameter :: pi = acos(-1.0_dp), length = 9, air = 1.2_dp, sound = 343
  real(dp), allocatable, dimension(:, :) :: x, y, density, speed, p
  type(fftlift_acoustics) :: room
  real(dp) :: dx
  integer :: nx, ny, i

  if (command_argument_count() > 1) call fail('the argument is '//usage)
  nx = count_argument(1, 900, 40, usage)
  ny = 2 * nx / 3
  dx = length / nx
  x = spread([(i - 0.5_dp, i=1, nx)] * dx, 2, ny)
  y = spread([(i - 0.5_dp, i=1, ny)] * dx, 1, nx)
  allocate (density(nx, ny), source=air)
  allocate (speed(nx, ny), source=sound)
  allocate (p(nx, ny))
  call check_mode(5 * pi / length, 3 * pi / (ny * dx))
  call send_pulse()
  call room%destroy()

contains

  subroutine check_mode(kx, ky)
    real(dp), intent(in) :: kx, ky
    integer, parameter :: steps = 1000
    real(dp) :: dt, phase, error

    dt = 0.9_dp * fftlift_stable_step(density, speed, [dx, dx])
    phase = 2 * asin(sound * dt / dx * hypot(sin(kx * dx / 2), sin(ky * dx / 2)))
    call room%create(density, speed, [dx, dx], dt)
    ! The air is at rest half a step before this.
    call room%set(cos(kx * x) * cos(ky * y) * cos(phase / 2))
    call room%advance(steps)
    call room%get(p)
    error = maxval(abs(p - cos(kx * x) * cos(ky * y) * cos(phase * (steps + 0.5_dp))))
    print '(a, es9.2)', 'error of the mode', error
    if (.not. error < 1e-10_dp) call fail('the mode is not the exact one')
  end subroutine check_mode

  subroutine send_pulse()
    real(dp), allocatable :: signal(:, :), trace(:, :), ricker(:)
    real(dp) :: dt, energies(2), seconds
    integer :: steps

    where (hypot(x - 5.5_dp, y - 3.5_dp) < 0.5_dp) density = 2000 * air
    dt = 0.9_dp * fftlift_stable_step(density, speed, [dx, dx])
    call room%create(density, speed, [dx, dx], dt, sources=reshape([nx / 4, ny / 3], [2, 1]), &
                     receivers=reshape([3 * nx / 4, ny / 3], [2, 1]))
    steps = nint(0.008_dp / dt)
    allocate (ricker, source=(pi * 900 * ([(i, i=1, steps)] * dt - 0.0015_dp))**2)
    allocate (signal, source=reshape((1 - 2 * ricker) * exp(-min(ricker, 99.0_dp)), [1, steps]))
    allocate (trace(1, steps))
    seconds = wall_clock()
    call room%advance(steps, signal)
    energies(1) = energy()
    call room%record(steps, trace)
    energies(2) = energy()
    print '(i0, a, f6.3, a)', 2 * steps, ' steps in ', wall_clock() - seconds, ' s'
    print '(a, f6.2, a)', 'loudest at the receiver after ', 1000 * dt * (steps + maxloc(abs(trace(1, :)))), ' ms'
    print '(a, es9.2)', 'change of energy', energies(2) / energies(1) - 1
    if (.not. abs(energies(2) / energies(1) - 1) < 1e-11_dp) call fail('the energy is not conserved')
    call write_picture('acoustics.ppm', p, maxval(abs(p)) / 2, density > air)
  end subroutine send_pulse

  ! Leapfrog conserves it with the pressures before and after the velocities. This takes a step.
  real(dp) function energy()
    real(dp), allocatable :: before(:, :), u(:, :), v(:, :)
    allocate (before(nx, ny), u(nx + 1, ny), v(nx, ny + 1))
    call room%get(before)
    call room%advance(1)
    call room%get(p, u, v)
    energy = sum(before * p / (density * speed**2)) / 2 + &
             sum((density(:nx - 1, :) + density(2:, :)) * u(2:nx, :)**2) / 4 + &
             sum((density(:, :ny - 1) + density(:, 2:)) * v(:, 2:ny)**2) / 4
  end function energy

end program acoustics
