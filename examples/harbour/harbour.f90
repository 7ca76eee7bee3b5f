! The wake of a ship that passes a quay, after a test of the model's dispersion.
program harbour
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use boussinesq
  use command_line
  use picture
  implicit none
  character(*), parameter :: usage = '[points along the harbour, from 60 (400)]'
  real(dp), parameter :: pi = acos(-1.0_dp)
  integer :: points, waves

  if (command_argument_count() > 1) call fail('the argument is '//usage)
  points = count_argument(1, 400, 60, usage)
  print '(a)', '   k h   frequency   by theory'
  do waves = 1, 4
    call check_dispersion(waves)
  end do
  call sail(points, 3 * points / 5)

contains

  ! A standing wave on a flat bottom first passes through 0 after a quarter of its period.
  subroutine check_dispersion(half_waves)
    integer, intent(in) :: half_waves
    integer, parameter :: n = 200
    real(dp), parameter :: length = 40, h = 10, dt = 0.004_dp
    type(basin) :: tank
    real(dp) :: k, before, found, theory, calm(n, 3)
    integer :: i, steps

    k = half_waves * pi / length
    calm = 0
    call tank%create(calm + h, length / n)
    tank%zeta = spread(cos(k * [(i - 0.5_dp, i=1, n)] * length / n), 2, 3)
    do steps = 1, 10000
      before = tank%zeta(1, 1)
      call tank%step(dt, calm)
      if (tank%zeta(1, 1) < 0) exit
    end do
    call tank%solver%destroy()
    found = pi / 2 / (dt * (steps - 0.5_dp + before / (before - tank%zeta(1, 1))))
    theory = sqrt(gravity * h * k**2 * (1 + (k * h)**2 / 15) / (1 + 2 * (k * h)**2 / 5))
    print '(f6.2, 2f12.5)', k * h, found, theory
    if (.not. abs(found / theory - 1) < 1e-3_dp) call fail('the waves do not follow the dispersion relation')
  end subroutine check_dispersion

  subroutine sail(nx, ny)
    integer, intent(in) :: nx, ny
    real(dp), parameter :: length = 600, speed = 7.5_dp, duration = 60, draught = 1.5_dp
    type(basin) :: water
    real(dp), allocatable, dimension(:, :) :: x, y, depth, pressure
    real(dp) :: dx, dt, time, seconds
    integer :: i, steps

    dx = length / nx
    allocate (x, source=spread([(i - 0.5_dp, i=1, nx)] * dx, 2, ny))
    allocate (y, source=spread([(i - 0.5_dp, i=1, ny)] * dx, 1, nx))
    allocate (depth, source=3 + 9 * exp(-((y - 150) / 130)**2))
    allocate (pressure, mold=depth)
    where (abs(x - 300) < 25 .and. y > 230) depth = 0
    call water%create(depth, dx)

    steps = ceiling(duration * sqrt(gravity * maxval(depth)) / (0.6_dp * dx))
    dt = duration / steps
    seconds = wall_clock()
    do i = 1, steps
      time = i * dt
      pressure = max(0.0_dp, 1 - ((x - 60 - speed * time) / 22)**2 - ((y - 150) / 9)**2)**2
      call water%step(dt, gravity * draught * min(1.0_dp, time / 8) * pressure)
    end do
    call water%solver%destroy()
    print '(i0, a, f0.1, a, f0.2, a)', steps, ' steps of ', real(water%iterations, dp) / steps, ' iterations in ', &
      wall_clock() - seconds, ' s'
    print '(a, f6.3, a)', 'highest wave ', maxval(water%zeta), ' m'
    if (.not. abs(sum(water%zeta)) < 1e-9_dp * sum(abs(water%zeta))) call fail('the water is not conserved')
    if (.not. maxval(abs(water%zeta)) < 4 * draught) call fail('the waves have grown without bound')
    call write_picture('harbour.ppm', water%zeta, 0.8_dp, depth <= 0)
  end subroutine sail

end program harbour
