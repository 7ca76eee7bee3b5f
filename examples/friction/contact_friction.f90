! Frictional contact from case files, solved as one batch. With no arguments, a wheel in a curve.
program contact_friction
  use, intrinsic :: iso_fortran_env, only: dp => real64, error_unit
  use case_file
  use command_line
  use fftlift
  use result_file
  use stress_files
  use zones
  implicit none
  character(*), parameter :: usage = &
    'the arguments are [--draw] [--section] [--depths Z,Z,...] [--points FILE] CASE RESULT [CASE RESULT ...]'
  integer, parameter :: most_steps = 10000  ! A history may have so many steps.

  ! A case that was asked for, or a step before one.
  type :: job
    character(:), allocatable :: path, previous, result_path
    character(:), allocatable :: file, written  ! These paths have their links resolved.
    type(fftlift_contact_patch) :: patch
    type(fftlift_contact_result) :: found
    integer :: before = 0
    logical :: done = .false.
  end type job

  type(job), allocatable :: jobs(:)
  type(fftlift_contact_batch) :: batch
  integer :: count, asked, first, k
  logical :: draws = .false., draws_section = .false.
  real(dp), allocatable :: depths(:), points(:, :)
  character(:), allocatable :: points_file

  if (command_argument_count() == 0) then
    call run_own_case()
  else
    call take_options()
    asked = (command_argument_count() - first + 1) / 2
    if (asked <= 0 .or. mod(command_argument_count() - first, 2) == 0) call fail(usage)
    if (any([(index(argument(k), '--') == 1, k=first, command_argument_count())])) call fail(usage)
    allocate (jobs(asked + most_steps))
    do count = 1, asked
      jobs(count)%path = argument(first + 2 * count - 2)
      jobs(count)%result_path = argument(first + 2 * count - 1)
      jobs(count)%file = true_path(jobs(count)%path)
      jobs(count)%written = true_path(jobs(count)%result_path)
      call read_case(jobs(count)%path, .false., jobs(count)%patch, jobs(count)%previous)
    end do
    count = asked
    k = 0
    do while (k < count)
      k = k + 1
      if (jobs(k)%previous /= '' .and. .not. jobs(k)%done) call find_previous(k)
    end do
    do k = 1, asked
      call check_outputs(k)
    end do
    do while (.not. all(jobs(:count)%done))
      call solve_those_ready()
    end do
    do k = 1, asked
      if (jobs(k)%found%status /= FFTLIFT_OK) cycle
      call write_result(jobs(k)%result_path, jobs(k)%patch, jobs(k)%previous, jobs(k)%found)
      call describe(jobs(k)%result_path, jobs(k)%found)
      if (draws) call draw_zones(jobs(k)%result_path//'.ppm', jobs(k)%patch)
      if (size(depths) + size(points) > 0) call write_stress(jobs(k)%result_path//'.stress', jobs(k)%patch, depths, points)
      if (draws_section) call draw_section(jobs(k)%result_path//'.section.ppm', jobs(k)%patch)
    end do
    if (any(jobs(:count)%found%status /= FFTLIFT_OK)) call c_exit(1)
  end if
  call batch%destroy()

contains

  subroutine take_options()
    allocate (depths(0), points(3, 0))
    points_file = ''
    first = 1
    do while (index(argument(first), '--') == 1)
      first = first + 1
      select case (argument(first - 1))
      case ('--draw')
        draws = .true.
      case ('--section')
        draws_section = .true.
      case ('--depths')
        depths = depths_in(argument(first))
        first = first + 1
      case ('--points')
        points = points_in(argument(first))
        points_file = true_path(argument(first))
        first = first + 1
      case default
        call fail('the option '//argument(first - 1)//' is unknown; '//usage)
      end select
    end do
  end subroutine take_options

  ! A shell's pattern such as g?.txt makes every second case a result.
  subroutine check_outputs(which)
    integer, intent(in) :: which
    integer :: other

    associate (path => jobs(which)%result_path)
      call check_output(path)
      if (draws) call check_output(path//'.ppm')
      if (draws_section) call check_output(path//'.section.ppm')
      if (size(depths) + size(points) > 0) call check_output(path//'.stress')
      do other = 1, which - 1
        if (jobs(other)%written == jobs(which)%written) call fail(path//' is the result of two cases')
      end do
    end associate
  end subroutine check_outputs

  subroutine check_output(path)
    character(*), intent(in) :: path
    character(:), allocatable :: file
    integer :: other

    file = true_path(path)
    if (file == points_file .or. any([(jobs(other)%file == file, other=1, count)])) &
      call fail('the output '//path//' would overwrite an input')
    if (holds_a_case(path)) call fail('the output '//path//' would overwrite a case; delete that first if it is meant; '//usage)
  end subroutine check_output

  ! The name is taken from the case's folder, and may lack ".txt". The file's own tractions serve if it
  ! has any, unless this run solves it anyway.
  subroutine find_previous(later)
    integer, intent(in) :: later
    character(:), allocatable :: path, file
    logical :: exists
    integer :: attempt, other

    path = jobs(later)%previous
    if (index(path, '/') /= 1) path = jobs(later)%path(:index(jobs(later)%path, '/', back=.true.))//path
    do attempt = 1, 2
      file = true_path(path)
      do other = 1, count
        if (jobs(other)%file == file .or. jobs(other)%written == file) jobs(later)%before = other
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
    jobs(count)%file = file
    jobs(count)%written = file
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
      else if (a%friction%memory > 0 .and. b%friction%law /= FFTLIFT_COULOMB .and. .not. allocated(b%found_coefficient)) then
        call complain(next, 'its previous step has no column mu_now, which the memory needs')
      else if (a%friction%layer_hardening > 0 .and. b%friction%layer_hardening > 0 .and. .not. allocated(b%found_yield)) then
        call complain(next, 'its previous step has no column yield, which the hardening needs')
      else
        a%previous_pressure = b%pressure
        a%previous_traction = b%traction
        call recall_laws(a, b)
      end if
    end associate
  end subroutine prepare

  ! After a step that did not have the law, all particles are new to it.
  subroutine recall_laws(next, before)
    type(fftlift_contact_patch), intent(inout) :: next
    type(fftlift_contact_patch), intent(in) :: before

    if (next%friction%memory > 0) then
      next%previous_coefficient = 0 * before%pressure + next%friction%coefficient + sum(next%friction%fall)
      if (allocated(next%coefficients)) next%previous_coefficient = next%coefficients + sum(next%friction%fall)
      if (allocated(before%found_coefficient)) next%previous_coefficient = before%found_coefficient
    end if
    if (next%friction%layer_hardening > 0) then
      next%previous_yield = 0 * before%pressure + next%friction%layer_yield
      if (allocated(before%found_yield)) next%previous_yield = before%found_yield
    end if
  end subroutine recall_laws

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
      if (patch%friction%law /= FFTLIFT_COULOMB) allocate (patch%found_coefficient(mx, my))
      if (patch%friction%layer_yield > 0) allocate (patch%found_yield(mx, my))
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
    call draw_section('contact_friction.section.ppm', wheel(1))
  end subroutine run_own_case

end program contact_friction
