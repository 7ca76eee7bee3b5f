! The same problems as contact.f90, handed whole to fftlift's solver.
program resident
  use contact_case
  use contact_options
  use fftlift
  implicit none
  type(options) :: chosen
  type(fftlift_contact) :: solver
  type(fftlift_contact_result) :: found
  real(dp), allocatable :: gap(:, :), pressure(:, :), approach, force
  real(dp) :: start, set_up, solving
  character(512) :: message
  integer :: load, unit, status

  chosen = read_options()
  start = wall_clock()
  call solver%create([chosen%mx, chosen%my], [chosen%spacing], [chosen%shear_modulus], &
                     [chosen%poisson_ratio], stat=status, errmsg=message)
  if (status /= 0) call fail(trim(message))
  set_up = wall_clock() - start

  call load_gap(chosen, gap)
  if (allocated(chosen%pressure_file)) unit = open_pressure_file(chosen%pressure_file)
  allocate (pressure, source=gap)
  solving = 0
  do load = 1, size(chosen%loads)
    ! The one that stays unallocated is an absent argument.
    if (chosen%force_given) force = chosen%loads(load)
    if (.not. chosen%force_given) approach = chosen%loads(load)
    start = wall_clock()
    call solver%solve(gap, pressure, approach=approach, force=force, result=found, &
                      tolerance=chosen%tolerance, stat=status, errmsg=message)
    solving = solving + (wall_clock() - start)
    if (status /= 0) call fail(trim(message))
    call print_solution(pressure, chosen%spacing, found%approach, int(found%iterations))
    if (allocated(chosen%pressure_file)) call write_pressure(unit, pressure)
  end do
  call solver%destroy()
  call print_times(set_up, solving)
end program resident
