! Frictional contact from case files, solved as one batch. With no arguments, a wheel in a curve.
program contact_friction
  use, intrinsic :: iso_fortran_env, only: dp => real64, error_unit
  use case_file
  use command_line
  use fftlift
  use zones
  implicit none
  character(*), parameter :: usage = 'the arguments are [--draw] CASE RESULT [CASE RESULT ...]'
  integer, parameter :: most_steps = 10000  ! Of history.

  ! A case that was asked for, or a step before one.
  type :: job
    character(:), allocatable :: path, previous, result_path
    type(fftlift_contact_patch) :: patch
    type(fftlift_contact_result) :: found
    integer :: before = 0
    logical :: done = .false.
  end type job

  type(job), allocatable :: jobs(:)
  type(fftlift_contact_batch) :: batch
  integer :: count, asked, first, k
  logical :: draws

  if (command_argument_count() == 0) then
    call run_own_case()
  else
    draws = argument(1) == '--draw'
    first = merge(2, 1, draws)
    asked = (command_argument_count() - first + 1) / 2
    if (asked == 0 .or. mod(command_argument_count() - first, 2) == 0) call fail(usage)
    if (any([(index(argument(k), '--') == 1, k=first, command_argument_count())])) call fail(usage)
    allocate (jobs(asked + most_steps))
    do count = 1, asked
      jobs(count)%path = argument(first + 2 * count - 2)
      jobs(count)%result_path = argument(first + 2 * count - 1)
      call read_case(jobs(count)%path, .false., jobs(count)%patch, jobs(count)%previous)
    end do
    count = asked
    k = 0
    do while (k < count)
      k = k + 1
      if (jobs(k)%previous /= '' .and. .not. jobs(k)%done) call find_previous(k)
    end do
    do while (.not. all(jobs(:count)%done))
      call solve_those_ready()
    end do
    do k = 1, asked
      if (jobs(k)%found%status /= FFTLIFT_OK) cycle
      call write_result(jobs(k)%result_path, jobs(k)%patch, jobs(k)%previous, jobs(k)%found)
      call describe(jobs(k)%result_path, jobs(k)%found)
      if (draws) call draw_zones(jobs(k)%result_path//'.ppm', jobs(k)%patch)
    end do
    if (any(jobs(:count)%found%status /= FFTLIFT_OK)) call c_exit(1)
  end if
  call batch%destroy()

contains

  ! The name is taken from the case's folder, and may lack ".txt". The file's own tractions serve if it
  ! has any, unless this run solves it anyway.
  subroutine find_previous(later)
    integer, intent(in) :: later
    character(:), allocatable :: path
    logical :: exists
    integer :: attempt, other

    path = jobs(later)%previous
    if (index(path, '/') /= 1) path = jobs(later)%path(:index(jobs(later)%path, '/', back=.true.))//path
    do attempt = 1, 2
      do other = 1, count
        if (jobs(other)%path == path .or. jobs(other)%result_path == path) jobs(later)%before = other
      end do
      if (jobs(later)%before > 0) return
      inquire (file=path, exist=exists)
      if (exists) exit
      if (attempt == 2) call fail(jobs(later)%path//' names the previous step '//path//', which does not exist')
      path = path//'.txt'
    end do
    if (count == size(jobs)) call fail('the history of '//jobs(later)%path//' has more than 10000 steps')
    count = count + 1
    jobs(count)%path = path
    jobs(count)%result_path = path
    call read_case(path, .true., jobs(count)%patch, jobs(count)%previous)
    jobs(count)%done = allocated(jobs(count)%patch%pressure)
    jobs(later)%before = count
  end subroutine find_previous

  subroutine solve_those_ready()
    type(fftlift_contact_patch), allocatable :: patches(:)
    type(fftlift_contact_result), allocatable :: found(:)
    integer, allocatable :: ready(:)
    character(500) :: message
    integer :: j, status

    ready = pack([(j, j=1, count)], .not. jobs(:count)%done .and. &
                 (jobs(:count)%before == 0 .or. jobs(max(1, jobs(:count)%before))%done))
    if (size(ready) == 0) call fail('the previous steps of '//jobs(findloc(jobs%done, .false., 1))%path//' run in a circle')
    do j = 1, size(ready)
      call prepare(jobs(ready(j)))
    end do
    jobs(ready)%done = .true.
    ready = pack(ready, jobs(ready)%found%status == FFTLIFT_OK)
    allocate (patches(size(ready)), found(size(ready)))
    do j = 1, size(ready)
      patches(j) = jobs(ready(j))%patch
    end do
    call batch%solve(patches, found, stat=status)
    do j = 1, size(ready)
      if (found(j)%status /= FFTLIFT_OK) then  ! A batch explains only its first failure.
        call batch%solve(patches(j:j), found(j:j), stat=status, errmsg=message)
        if (status /= FFTLIFT_OK) call complain(jobs(ready(j)), trim(message(len('patch 1: ') + 1:)))
      end if
      jobs(ready(j))%patch = patches(j)
      jobs(ready(j))%found = found(j)
    end do
  end subroutine solve_those_ready

  subroutine prepare(next)
    type(job), intent(inout) :: next

    call ask_for_fields(next%patch)
    if (next%before == 0) return
    associate (a => next%patch, b => jobs(next%before)%patch)
      if (jobs(next%before)%found%status /= FFTLIFT_OK) then
        call complain(next, 'its previous step has failed')
      else if (any(a%grid /= b%grid) .or. any(abs(a%spacing - b%spacing) > 1e-9_dp * a%spacing) .or. &
               any(abs(a%friction%centre - b%friction%centre) > 1e-6_dp * a%spacing)) then
        call complain(next, 'its previous step has another grid')
      else
        a%previous_pressure = b%pressure
        a%previous_traction = b%traction
      end if
    end associate
  end subroutine prepare

  subroutine complain(failed, why)
    type(job), intent(inout) :: failed
    character(*), intent(in) :: why
    write (error_unit, '(4a)') 'contact_friction: error: ', failed%path, ': ', why
    failed%found%status = FFTLIFT_FAILED
  end subroutine complain

  subroutine ask_for_fields(patch)
    type(fftlift_contact_patch), intent(inout) :: patch
    associate (mx => patch%grid(1), my => patch%grid(2))
      allocate (patch%pressure(mx, my), patch%traction(mx, my, 2), patch%slip(mx, my, 2), patch%state(mx, my))
    end associate
  end subroutine ask_for_fields

  subroutine describe(name, found)
    character(*), intent(in) :: name
    type(fftlift_contact_result), intent(in) :: found
    print '(a, 4(a, es13.6), 3(a, i0), a)', name, ': Fn ', found%force, ', Fx ', found%tangential_force(1), &
      ', Fy ', found%tangential_force(2), ', Mz ', found%moment, '; ', found%slipping, ' of ', found%elements, &
      ' elements slip; ', found%iterations, ' iterations on the '//merge('GPU', 'CPU', found%on_gpu /= 0)
    if (found%touches_edge /= 0) print '(2a)', name, ': the contact touches the edge of the grid'
  end subroutine describe

  ! In mm and N: a wheel of 460 mm radius on a rail's head of 300 mm.
  subroutine run_own_case()
    type(fftlift_contact_patch) :: wheel(1)
    type(fftlift_contact_result) :: found(1)

    wheel = fftlift_contact_patch([90, 70], 0.17_dp, 82000.0_dp, 0.28_dp, 1e5_dp, FFTLIFT_GIVEN_FORCE, &
                                  curvature=1 / [460.0_dp, 300.0_dp], &
                                  friction=fftlift_friction(FFTLIFT_STEADY_ROLLING, 0.3_dp, [8e-4_dp, -6e-4_dp], 3e-4_dp))
    call ask_for_fields(wheel(1))
    call batch%solve(wheel, found)
    call describe('a wheel in a curve', found(1))
    call draw_zones('contact_friction.ppm', wheel(1))
  end subroutine run_own_case

end program contact_friction
