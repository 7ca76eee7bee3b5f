! Pencils from Fortran in complex single precision, with a mistake on one rank.
program pencils_caller
  use fftlift
  use mpi
  implicit none
  type(fftlift_pencils) :: pencils
  complex, allocatable :: field(:, :, :), spectrum(:, :, :)
  character(200) :: message
  integer :: rank, status, box(3)

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call pencils%create([4, 5, 3], MPI_COMM_WORLD, ranks=[2, 0], precision=FFTLIFT_SINGLE)
  box = pencils%field_last - pencils%field_first + 1
  allocate (field(box(1), box(2), box(3)), spectrum(box(1), box(2), box(3)), source=(0.0, 1.0))
  call pencils%forward(field, spectrum)
  if (all(pencils%spectrum_first == 1) .neqv. abs(spectrum(1, 1, 1) - (0, 60)) < 1e-4) error stop 'wrong spectrum'
  call pencils%backward(spectrum, field)
  if (.not. all(abs(field - (0, 60)) < 1e-4)) error stop 'wrong field'
  call pencils%forward(field(:merge(3, 4, rank == 1), :, :), spectrum, status, message)
  if (status /= FFTLIFT_BAD_ARGUMENT) error stop 'the mistake was not seen'
  print '(a)', trim(message)
  call pencils%destroy()
  call MPI_Finalize(status)
end program pencils_caller
