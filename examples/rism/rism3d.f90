! The solvation free energy of a spherical solute by 3D-RISM, checked against the radial solution.
program rism3d
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use command_line
  use mdiis
  use mpi_f08
  use rism_grid
  use rism_radial
  implicit none
  character(*), parameter :: usage = '[points on a side, from 32 (96)] [ranks along y] [ranks along z]'
  type(grid_problem) :: problem
  real(dp), allocatable :: tau(:)
  real(dp) :: found, radial, seconds
  character(200) :: message
  integer :: rank, points, ranks(2), iterations, stat

  if (command_argument_count() > 3) call fail('the arguments are '//usage)
  points = count_argument(1, 96, 32, usage)
  ranks = [count_argument(2, 0, 1, usage), count_argument(3, 0, 1, usage)]
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call problem%create(points, ranks, stat, message)
  if (stat /= 0) call fail_together(trim(message))

  allocate (tau(size(problem%u)), source=0.0_dp)
  seconds = wall_clock()
  call find_fixed_point(problem, tau, 1e-11_dp, iterations)
  seconds = wall_clock() - seconds
  if (iterations == 0) call fail_together('the iteration did not converge')
  found = problem%free_energy(tau)
  radial = radial_free_energy()
  if (rank == 0) then
    print '(a, i0, a, i0)', 'ranks        ', problem%pencils%ranks(1), ' x ', problem%pencils%ranks(2)
    print '(a, i0)', 'iterations   ', iterations
    print '(a, f0.12)', 'free energy  ', found, 'radial       ', radial
    print '(a, f0.3)', 'seconds      ', seconds
  end if
  call problem%pencils%destroy()
  if (.not. abs(found / radial - 1) < 2e-3_dp) call fail_together('the two free energies differ')
  call MPI_Finalize()

contains

  subroutine fail_together(why)
    character(*), intent(in) :: why
    call MPI_Finalize()
    if (rank == 0) call fail(why)
    call c_exit(0)
  end subroutine fail_together

end program rism3d
