function(fftlift_bench_program target name folder)
  add_executable(${target})
  fftlift_folders(${target} ${folder})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fftlift")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}/fftlift" ${if_built})
endfunction()

# `fftlift bench` starts the first, which starts the second on each rank.
fftlift_bench_program(fftlift_bench bench . fftlift_command fftlift_engine)
target_compile_options(fftlift_bench PRIVATE -fopenmp-simd)
add_dependencies(fftlift_bench fftlift_cli fftlift_solvers)

if(FFTLIFT_HAS_MPI)
  fftlift_bench_program(fftlift_bench_rank bench-rank ranks
    fftlift_mpi fftlift_beside_engine fftlift_mpi_for_cpp)
  target_link_options(fftlift_bench_rank PRIVATE LINKER:--no-as-needed)
endif()
