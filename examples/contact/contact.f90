! A normal-contact solver that knows nothing of GPUs or of fftlift.
program contact
  use contact_case
  use contact_options
  use contact_solver
  implicit none
  type(options) :: chosen
  type(half_space) :: body
  real(dp), allocatable :: gap(:, :), pressure(:, :)
  real(dp) :: start, set_up, solving, approach
  integer :: load, iterations, unit
  logical :: converged

  chosen = read_options()
  call load_gap(chosen, gap)
  if (allocated(chosen%pressure_file)) unit = open_pressure_file(chosen%pressure_file)

  start = wall_clock()
  call create_half_space(body, chosen%mx, chosen%my, chosen%spacing, chosen%shear_modulus, &
                         chosen%poisson_ratio)
  set_up = wall_clock() - start
  solving = 0
  do load = 1, size(chosen%loads)
    start = wall_clock()
    call solve(body, gap, chosen%force_given, chosen%loads(load), chosen%tolerance, pressure, &
               approach, iterations, converged)
    solving = solving + (wall_clock() - start)
    if (.not. converged) call fail('the iteration did not converge; is --tolerance too small?')
    call print_solution(pressure, chosen%spacing, approach, iterations)
    if (allocated(chosen%pressure_file)) call write_pressure(unit, pressure)
  end do
  call destroy_half_space(body)
  call print_times(set_up, solving)
end program contact
