! Uses the module `fftlift`, and stops with a message at the first wrong result.
module module_checks
  use, intrinsic :: iso_c_binding, only: c_loc
  use, intrinsic :: iso_fortran_env, only: dp => real64, sp => real32
  use fftlift
  implicit none
  private
  public :: check_convolver, check_blocks, check_complex, check_contact, check_friction, check_laws, check_grids, &
            fail_without_stat

  character(200) :: message
  integer :: status

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine expect

  subroutine expect_refusal(part)
    character(*), intent(in) :: part
    call expect(status == FFTLIFT_BAD_ARGUMENT .and. index(message, part) > 0, part//' is not in: '//message)
  end subroutine expect_refusal

  subroutine check_convolver()
    real(dp), parameter :: answer(3, 2) = reshape([3, -1, 0, -1, -3, 1], [3, 2])
    type(fftlift_convolver) :: c
    real(dp), target :: kernel(-2:2, -1:1), p(3, 2), u(3, 2), flat(6), big(0:6, -3:3)
    real(sp) :: narrow(3, 2)

    kernel = 0
    kernel(-1:1, 0) = [2, 3, -1]
    kernel(0, 1) = 1
    p = reshape([1, 0, 0, 0, -1, 0], shape(p))
    call c%apply(p, u, stat=status, errmsg=message)
    call expect_refusal('has not been created')

    call c%create(shape(p))
    call c%set_kernel(kernel)
    call c%apply(p, u)
    call expect(all(abs(u - answer) < 1e-14_dp), 'the hand example')
    call c%apply(c_loc(p), c_loc(u), add=.true.)
    call expect(all(abs(u - 2 * answer) < 1e-14_dp), 'pointers')

    call c%set_kernel(kernel(-1:1, 0:1), centre=[2, 1])
    big = 5
    call c%apply(reshape(p, [6]), big(5:1:-2, -1:0), add=.true.)
    big(5:1:-2, -1:0) = big(5:1:-2, -1:0) - answer
    call expect(all(abs(big - 5) < 1e-14_dp), 'a section')
    big(1:3, 2:3) = p
    call c%apply(big(1:3, 2:3), flat)
    call expect(all(abs(flat - reshape(answer, [6])) < 1e-14_dp), 'a flat array')

    call c%apply(p, big, stat=status, errmsg=message)
    call expect_refusal('the output has the shape (7, 7), but the convolver needs (3, 2)')
    call c%set_kernel(real(kernel, sp), stat=status, errmsg=message)
    call expect_refusal('single precision')
    call c%set_kernel(flat, stat=status, errmsg=message)
    call expect_refusal('the kernel has the shape (6)')

    call c%create([3, 2], FFTLIFT_SINGLE, periodic=[.true., .false.])
    call c%set_kernel(reshape([1.0_sp, 0.0_sp, 0.0_sp, 0.0_sp], [2, 2]))
    call c%apply(real(answer, sp), narrow)
    call expect(all(abs(narrow - eoshift(cshift(answer, 1, 1), 1, dim=2)) < 1e-5), 'periodic in x')
    call c%destroy()
  end subroutine check_convolver

  subroutine check_blocks()
    type(fftlift_convolver) :: c
    real(dp) :: matrix(1, 1, 1, 3, 2), p(4, 3, 2, 2), u(24, 3)

    call random_number(matrix)
    call random_number(p)
    call c%create([4, 3, 2], inputs=2, outputs=3)
    call c%set_kernel(matrix)
    call c%apply(p, u)
    u = u - matmul(reshape(p, [24, 2]), transpose(matrix(1, 1, 1, :, :)))
    call expect(all(abs(u) < 1e-14_dp), 'a block kernel')
    call c%destroy()
  end subroutine check_blocks

  subroutine stop_after_one(so_far, cancel)
    type(fftlift_contact_result), intent(in) :: so_far
    logical, intent(inout) :: cancel
    cancel = so_far%iterations == 1
  end subroutine stop_after_one

  ! On independent springs, the pressure is the overlap times their stiffness.
  subroutine check_contact()
    type(fftlift_contact) :: solver
    type(fftlift_contact_result) :: found
    real(dp) :: springs(-4:4, -2:2), gap(5, 3), p(5, 3), u(5, 3)

    springs = 0
    springs(0, 0) = 0.5_dp
    call random_number(gap)
    gap(1:2, 1) = [0.0_dp, 0.59_dp]
    call solver%create(shape(gap), [1.0_dp, 2.0_dp], kernel=springs)
    call solver%solve(gap, p, approach=0.6_dp, progress=stop_after_one, stat=status)
    call expect(status == FFTLIFT_CANCELLED, 'cancelling')
    call solver%solve(gap, p, force=4 * sum(max(0.6_dp - gap, 0.0_dp)), displacement=u, result=found, &
                      warm_start=.true., tolerance=1e-10_dp)
    call expect(all(abs(p - 2 * max(0.6_dp - gap, 0.0_dp)) < 1e-9_dp), 'the pressure')
    call expect(all(abs(u - p / 2) < 1e-14_dp), 'the displacement')
    call expect(abs(found%approach - 0.6_dp) < 1e-9_dp .and. found%elements == count(p > 0), 'the result')

    call solver%solve(gap, p, stat=status, errmsg=message)
    call expect_refusal('either `approach` or `force`')
    call solver%solve(gap, p(:, :2), force=1.0_dp, stat=status, errmsg=message)
    call expect_refusal('the pressure has the shape (5, 2)')
    call solver%create([5, 3], [1.0_dp], [1.0_dp, -2.0_dp], [0.3_dp], stat=status, errmsg=message)
    call expect_refusal('the shear modulus must be finite and above 0, not -2')
  end subroutine check_contact

  ! Two steps of a shift, by the solver and as patches.
  subroutine check_friction()
    use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
    type(fftlift_contact) :: solver
    type(fftlift_contact_batch) :: batch
    type(fftlift_contact_patch) :: patches(3)
    type(fftlift_contact_result) :: found, results(3)
    type(fftlift_friction) :: back
    real(dp) :: gap(5, 3), p(5, 3), t(5, 3, 2), slip(5, 3, 2)
    integer :: state(5, 3), i, j

    gap = reshape([(((i**2 + j**2) / 200.0_dp, i=-2, 2), j=-1, 1)], shape(gap))
    call solver%create(shape(gap), [1.0_dp], [100.0_dp, 30.0_dp], [0.3_dp])
    call solver%solve_friction(gap, fftlift_friction(FFTLIFT_SHIFT, 0.2_dp, [0.0_dp, 10.0_dp]), p, t, force=5.0_dp, &
                               slip=slip, state=state, result=found)
    call expect(abs(found%tangential_force(2) + 1) < 1e-6_dp .and. abs(found%work - 10) < 0.1_dp, 'full slip')
    call expect(all((state == FFTLIFT_SLIP) .eqv. slip(:, :, 2) > 9), 'the states')
    patches = fftlift_contact_patch(shape(gap), 1.0_dp, [100.0_dp, 30.0_dp], 0.3_dp, 5.0_dp, FFTLIFT_GIVEN_FORCE, gap=gap, &
                                    traction=t, previous_pressure=p, previous_traction=t)
    back = fftlift_friction(FFTLIFT_SHIFT, 0.2_dp, spin=1e-3_dp, force=[0.0_dp, 0.3_dp], force_given=[.false., .true.])
    patches%friction = back
    call solver%solve_friction(gap, back, p, t, force=5.0_dp, result=found, previous_pressure=patches(1)%previous_pressure, &
                               previous_traction=patches(1)%previous_traction)
    call expect(abs(sum(t(:, :, 2)) - 0.3_dp) < 1e-6_dp .and. found%creepage(2) < 0, 'the force that is given')

    patches(2)%gap(4, 1) = ieee_value(0.0_dp, ieee_quiet_nan)
    patches(3)%traction = t(:, :, :1)
    call batch%solve(patches, results, stat=status, errmsg=message)
    call expect_refusal('patch 2: the gap is not finite at element (4, 1)')
    call expect(all(results%status == [FFTLIFT_OK, FFTLIFT_BAD_ARGUMENT, FFTLIFT_BAD_ARGUMENT]), 'the statuses')
    call expect(all(abs(patches(1)%traction - t) < 1e-6_dp) .and. abs(results(1)%moment - found%moment) < 1e-6_dp, 'the patch')
    call batch%solve(patches(3:), results(3:), stat=status, errmsg=message)
    call expect_refusal('patch 1: the traction has the shape (5, 3, 1)')
    call batch%destroy()
    call solver%destroy()
  end subroutine check_friction

  ! With arrays that are sections, by the solver and as a patch.
  subroutine check_laws()
    type(fftlift_contact) :: solver
    type(fftlift_contact_batch) :: batch
    type(fftlift_contact_patch) :: patch(1)
    type(fftlift_contact_result) :: found(1)
    type(fftlift_contact_peak) :: peak
    type(fftlift_friction) :: law
    real(dp) :: a(2, 5, 3), p(5, 3), t(5, 3, 2), flow(5, 3, 2), mu(5, 3), stress(5, 3, 6, 2), at_point(6, 1)
    integer :: i, j

    a(1, :, :) = reshape([(((i**2 + j**2) / 200.0_dp, i=-2, 2), j=-1, 1)], [5, 3])
    a(2, :, :) = spread([0.1_dp, 0.2_dp, 0.3_dp], 1, 5)
    law = fftlift_friction(FFTLIFT_SHIFT, creepage=[10.0_dp, 0.0_dp], law=FFTLIFT_LINEAR, fall=0.1_dp, half_speed=1.0_dp, &
                           duration=1.0_dp, layer_yield=0.15_dp)
    call solver%create([5, 3], [1.0_dp], [100.0_dp], [0.3_dp])
    call solver%solve_friction(a(1, :, :), law, p, t, force=5.0_dp, hardness=0.6_dp, missing=a(1, :, :) <= 0, &
                               coefficients=a(2, :, :), found_coefficient=mu, flow=flow)
    call expect(p(3, 2) <= 0 .and. abs(maxval(p) - 0.6_dp) <= 0, 'the mask and the hardness')
    call expect(all(abs(t(:, :, 1) + min(a(2, :, :) * p, 0.15_dp)) < 1e-6_dp), 'the bounds')
    call expect(abs(mu(3, 1) - 0.1_dp) < 1e-9_dp .and. flow(3, 3, 1) < -9, 'the outputs of the laws')
    patch = fftlift_contact_patch([5, 3], 1, 100.0, 0.3_dp, 5, FFTLIFT_GIVEN_FORCE, friction=law, gap=a(1, :, :), traction=t, &
                                  hardness=0.6_dp, missing=a(1, :, :) <= 0, coefficients=a(2, :, :))
    call batch%solve(patch, found)
    call expect(all(abs(patch(1)%traction - t) < 1e-6_dp) .and. found(1)%capped == count(p >= 0.6_dp), 'the patch')
    call batch%solve(patch, found, tolerance=-1.0_dp, stat=status)
    call expect(found(1)%status == FFTLIFT_BAD_ARGUMENT, 'the result of a batch that has failed')
    call solver%solve(a(1, :, :), p, result=found(1), stat=status)
    call expect(found(1)%status == FFTLIFT_BAD_ARGUMENT, 'the result of a solve that is refused')

    call solver%find_stress(p, [0.0_dp, 0.5_dp], t, stress, peak=peak)
    call expect(all(abs(stress(:, :, 3, 1) + p) + abs(stress(:, :, 5, 1) + t(:, :, 1)) < 1e-12_dp), 'the stress at the surface')
    call solver%find_stress(p, reshape([1.0_dp, 0.0_dp, 0.5_dp], [3, 1]), t, at_point)
    call expect(all(abs(at_point(:, 1) - stress(4, 2, :, 2)) < 1e-12_dp) .and. peak%von_mises > 0, 'the stress at a point')
    call solver%find_stress(p, [1.0_dp], stress=stress, stat=status, errmsg=message)
    call expect_refusal('the stress has the shape (5, 3, 6, 2), but the solver needs (5, 3, 6, 1)')
    call batch%destroy()
    call solver%destroy()
  end subroutine check_laws

  subroutine check_complex()
    complex(sp), parameter :: i = (0, 1)
    type(fftlift_convolver) :: c
    complex(sp) :: grid(8), plain(4)
    real(sp) :: reals(4)

    call c%create([4], FFTLIFT_SINGLE_COMPLEX, periodic=[.true.])
    grid = 0
    grid(1) = i
    call c%set_kernel([0 * i, 0 * i, 2 * i])
    call c%apply(grid(::2), plain)
    call c%set_spectrum(2 * i * (-i)**[0, 1, 2, 3])
    call c%apply(plain, grid(2::2))
    call expect(all(abs(grid(2::2) - [0, 0, -4, 0] * i) < 1e-6), 'two complex shifts')
    call c%apply(real(plain), reals, stat=status, errmsg=message)
    call expect_refusal('the array is real')
    call c%destroy()
  end subroutine check_complex

  subroutine stop_at_once(so_far, cancel)
    type(fftlift_five_point_result), intent(in) :: so_far
    logical, intent(inout) :: cancel
    cancel = so_far%iterations > 0
  end subroutine stop_at_once

  ! In single precision and on array sections, which the examples do not use.
  subroutine check_grids()
    type(fftlift_five_point) :: solver
    type(fftlift_acoustics) :: room
    real :: ones(8, 3), x(4, 3), traces(1, 2)
    logical :: water(4, 3)

    ones = 1
    water = .true.
    water(2, 3) = .false.
    call solver%create(2 * ones(::2, :), 0 * ones(:4, :), 0 * ones(:4, :), water, FFTLIFT_METHOD_JACOBI)
    call solver%solve(ones(::2, :), x, iterations=1, fixed_iterations=.true.)
    call expect(all(abs(x - merge(0.5, 0.0, water)) < 1e-6), 'the five-point solution')
    call solver%solve(ones, x, stat=status, errmsg=message)
    call expect_refusal('`b` has the shape (8, 3)')
    call solver%solve(ones(::2, :), x, progress=stop_at_once, stat=status)
    call expect(status == FFTLIFT_CANCELLED, 'cancelling the sweeps')
    x = 1
    x(3, 2) = -1
    call solver%create(x, 0 * x, 0 * x, stat=status, errmsg=message)
    call expect_refusal('not above 0 at element (3, 2)  ')
    call solver%destroy()

    call room%create(ones, ones, [1.0_dp, 1.0_dp], 0.5_dp, sources=reshape([9, 2], [2, 1]), stat=status, errmsg=message)
    call expect_refusal('a source at (9, 2) is outside')
    call room%create(ones, ones, [1.0_dp, 1.0_dp], 0.8_dp, stat=status, errmsg=message)
    call expect_refusal('the largest stable one is 0.707106')
    call room%create(ones, ones, [1.0_dp, 1.0_dp], 0.5_dp, sources=reshape([7, 2], [2, 1]), receivers=reshape([8, 2], [2, 1]))
    call room%advance(2, reshape([4.0, 0.0], [1, 2]), traces)
    call expect(all(abs(traces(1, :) - [0, 1]) < 1e-6), 'the trace')
    call room%set(real(ones, dp), stat=status, errmsg=message)
    call expect_refusal('`p` is not of the precision')
    call room%destroy()
  end subroutine check_grids

  subroutine fail_without_stat()
    type(fftlift_convolver) :: c
    call c%create([4, 0])
  end subroutine fail_without_stat

end module module_checks

program module_caller
  use fftlift
  use module_checks
  implicit none

  if (command_argument_count() > 0) call fail_without_stat()
  call check_convolver()
  call check_blocks()
  call check_complex()
  call check_contact()
  call check_friction()
  call check_laws()
  call check_grids()
  print '(2a)', 'version ', fftlift_version()
end program module_caller
