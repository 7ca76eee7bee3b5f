include_directories(..)

# `fftlift bench` starts the first, which starts the second on each rank.
fftlift_program(fftlift_bench bench . fftlift_command fftlift_engine)
target_compile_options(fftlift_bench PRIVATE -fopenmp-simd)
add_dependencies(fftlift_bench fftlift_cli)
if(FFTLIFT_SOLVERS)
  add_dependencies(fftlift_bench fftlift_solvers)
endif()

if(FFTLIFT_HAS_MPI)
  fftlift_program(fftlift_bench_rank bench-rank ranks
    fftlift_mpi fftlift_beside_engine fftlift_mpi_for_cpp)
  target_link_options(fftlift_bench_rank PRIVATE LINKER:--no-as-needed)
endif()
