! FFTW-MPI from Fortran: a plane wave there and back. With four planes, a fifth rank has no data.
! With any argument the grid is large, and the first rank prints its wisdom.
program mpi_caller
  use, intrinsic :: iso_c_binding
  use mpi
  implicit none
  include 'fftw3-mpi.f03'
  integer(c_intptr_t), parameter :: nx = 30, nz = 4, half = nx / 2 + 1
  integer(c_intptr_t) :: ny, room, planes, first_plane, rows, first_row, i
  real(c_double), allocatable :: field(:), wave(:)
  complex(c_double_complex), allocatable :: spectrum(:)
  type(c_ptr) :: forward, backward
  integer :: status, round

  ny = merge(400, 10, command_argument_count() > 0)
  call MPI_Init(status)
  call fftw_mpi_init()
  room = fftw_mpi_local_size_3d_transposed(nz, ny, half, MPI_COMM_WORLD, planes, first_plane, rows, first_row)
  allocate (field(2 * room), wave(2 * room), spectrum(room))
  forward = fftw_mpi_plan_dft_r2c_3d(nz, ny, nx, field, spectrum, MPI_COMM_WORLD, &
                                     ior(FFTW_ESTIMATE, FFTW_MPI_TRANSPOSED_OUT))
  backward = fftw_mpi_plan_dft_c2r_3d(nz, ny, nx, spectrum, field, MPI_COMM_WORLD, &
                                      ior(FFTW_ESTIMATE, FFTW_MPI_TRANSPOSED_IN))
  do i = 1, 2 * room
    wave(i) = cos(2 * acos(-1d0) * 3 * real(mod(i - 1, 2 * half), c_double) / nx)
  end do
  do round = 1, 5
    field = round * wave
    call fftw_mpi_execute_dft_r2c(forward, field, spectrum)
    if (rows > 0 .and. first_row == 0) then
      if (.not. abs(spectrum(4) - round * nx * ny * nz / 2d0) < 1d-9) error stop 'wrong spectrum'
    end if
    call fftw_mpi_execute_dft_c2r(backward, spectrum, field)
    do i = 1, planes * ny * 2 * half
      if (mod(i - 1, 2 * half) >= nx) cycle
      if (.not. abs(field(i) / (nx * ny * nz) - round * wave(i)) < 1d-13) error stop 'wrong field'
    end do
  end do
  if (ny > 10 .and. first_plane == 0) status = fftw_export_wisdom_to_filename('/dev/stdout'//c_null_char)
  call fftw_destroy_plan(forward)
  call fftw_destroy_plan(backward)
  call fftw_mpi_cleanup()
  call MPI_Finalize(status)
end program mpi_caller
