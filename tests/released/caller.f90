! A Fortran program as it could be written for release 0.1.0, with each argument by its keyword.
program released_caller
  use, intrinsic :: iso_c_binding, only: c_loc
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use fftlift
  implicit none
  include 'fftw3.f'
  character(200) :: message
  integer :: status

  call transform()
  call convolve()
  call press()
  call solve()
  call sound()
  call expect(len(fftlift_version()) > 0, 'the version')
  call expect(fftlift_gpu_calls() >= 0, 'the count')

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine expect

  subroutine expect_near(found, wanted, what)
    real(dp), intent(in) :: found(:), wanted(:)
    character(*), intent(in) :: what
    call expect(status == FFTLIFT_OK .and. all(abs(found - wanted) < 1e-6_dp), what)
  end subroutine expect_near

  subroutine transform()
    external :: dfftw_plan_dft_r2c_2d, dfftw_execute_dft_r2c, dfftw_destroy_plan
    real(dp) :: values(4, 3)
    complex(dp) :: spectrum(3, 3)
    integer(8) :: plan

    call dfftw_plan_dft_r2c_2d(plan, 4, 3, values, spectrum, FFTW_ESTIMATE)
    values = 1
    call dfftw_execute_dft_r2c(plan, values, spectrum)
    call dfftw_destroy_plan(plan)
    call expect(abs(spectrum(1, 1) - 12) + abs(spectrum(2, 1)) < 1e-12_dp, 'the transform')
  end subroutine transform

  subroutine convolve()
    type(fftlift_convolver) :: convolver
    real(dp), target :: kernel(2), p(3), u(3)

    kernel = [1, 2]
    p = [0, 0, 1]
    call convolver%create(grid=[3], precision=FFTLIFT_DOUBLE, periodic=[.true.], inputs=1, outputs=1, &
                          route=FFTLIFT_ROUTE_DEFAULT, stat=status, errmsg=message)
    call convolver%set_kernel(kernel=kernel, centre=[1], stat=status, errmsg=message)
    call convolver%apply(input=p, output=u, add=.false., stat=status, errmsg=message)
    call convolver%set_kernel(kernel=c_loc(kernel), sizes=[2], centre=[1], stat=status, errmsg=message)
    call convolver%apply(input=c_loc(p), output=c_loc(u), add=.true., stat=status, errmsg=message)
    call expect_near(u, [4.0_dp, 0.0_dp, 2.0_dp], 'the convolution')
    call convolver%destroy()
  end subroutine convolve

  subroutine press()
    type(fftlift_contact) :: solver
    type(fftlift_contact_result) :: found
    real(dp) :: gap(3, 1), p(3, 1), u(3, 1)

    gap(:, 1) = [0.0_dp, 0.9_dp, 3.0_dp]
    call solver%create(grid=[3, 1], spacing=[1.0_dp], shear_modulus=[1.0_dp], poisson_ratio=[0.3_dp], &
                       periodic=.true., route=FFTLIFT_ROUTE_CPU, stat=status, errmsg=message)
    call solver%solve(gap=gap, pressure=p, force=1.0_dp, iterations=100, stat=status, errmsg=message)
    call expect_near([sum(p)], [1.0_dp], 'the force')
    call solver%create(grid=[3, 1], spacing=[1.0_dp, 2.0_dp], kernel=reshape([0, 0, 1, 0, 0] / 2.0_dp, [5, 1]))
    call solver%solve(gap=gap, pressure=p, approach=1.0_dp, displacement=u, result=found, warm_start=.true., &
                      tolerance=1e-9_dp, stat=status)
    call expect_near([p(1, 1), u(2, 1), found%approach, found%force, found%residual], &
                     [2.0_dp, 0.1_dp, 1.0_dp, 4.4_dp, 0.0_dp], 'the contact')
    call expect(found%elements == 2 .and. found%iterations > 0, 'the contact area')
    call solver%destroy()
  end subroutine press

  subroutine solve()
    type(fftlift_five_point) :: solver
    type(fftlift_five_point_result) :: found
    real(dp) :: ones(3, 1), x(3, 1)

    ones = 1
    x = 0
    call solver%create(centre=2 * ones, east=-ones, north=0 * ones, active=reshape([.true., .true., .false.], [3, 1]), &
                       method=FFTLIFT_METHOD_RRB, route=FFTLIFT_ROUTE_GPU, stat=status, errmsg=message)
    call solver%solve(b=ones, x=x, result=found, warm_start=.true., tolerance=1e-9_dp, iterations=9, &
                      fixed_iterations=.false., stat=status, errmsg=message)
    call expect_near([x(:, 1), found%residual], [1.0_dp, 1.0_dp, 0.0_dp, 0.0_dp], 'the five-point solution')
    call solver%destroy()
  end subroutine solve

  subroutine sound()
    type(fftlift_acoustics) :: room
    real(dp) :: ones(2, 1), traces(1, 2), p(2, 1), u(3, 1), v(2, 2), dt

    ones = 1
    dt = fftlift_stable_step(density=ones, speed=ones, spacing=[1.0_dp, 1.0_dp], stat=status, errmsg=message)
    call room%create(density=ones, speed=ones, spacing=[1.0_dp, 1.0_dp], dt=0.5_dp, &
                     edges=[FFTLIFT_EDGE_FREE, FFTLIFT_EDGE_ABSORBING, FFTLIFT_EDGE_RIGID, FFTLIFT_EDGE_RIGID], &
                     sources=reshape([1, 1], [2, 1]), receivers=reshape([2, 1], [2, 1]), &
                     route=FFTLIFT_ROUTE_DEFAULT, stat=status, errmsg=message)
    call room%set(p=0 * ones, stat=status, errmsg=message)
    call room%advance(steps=1, stat=status, errmsg=message)
    call room%record(steps=2, traces=traces, stat=status, errmsg=message)
    call room%advance(steps=2, signals=reshape([4.0_dp, 0.0_dp], [1, 2]), traces=traces, stat=status, errmsg=message)
    call room%get(p=p, u=u, v=v, stat=status, errmsg=message)
    call expect_near([dt**2, traces(1, 2), p(1, 1), u(1:2, 1)], [0.5_dp, 1.0_dp, 1.0_dp, -4.0_dp, 2.0_dp], 'the sound')
    call room%destroy()
  end subroutine sound

end program released_caller
