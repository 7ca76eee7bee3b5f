find_package(Threads REQUIRED)

# Named by version, since only the module of the same build fits the library.
set(device_module "fftlift/libfftlift_cuda-${PROJECT_VERSION}.so")
set(FFTLIFT_DEVICE_MODULE "${device_module}" PARENT_SCOPE)

add_library(fftlift_core STATIC
  base/background.cpp base/cores.cpp base/error.cpp base/guest.cpp base/host_memory.cpp
  base/settings.cpp base/shared_object.cpp base/text.cpp
  problem/convolution.cpp problem/problem.cpp
  layout/distribution.cpp layout/fused_axes.cpp layout/fused_plan.cpp layout/layout.cpp
  layout/placement.cpp layout/schedule.cpp layout/strided_array.cpp layout/step_list.cpp layout/steps.cpp
  layout/byte_runs.cpp
  report/advice.cpp report/statistics.cpp report/reason.cpp report/report.cpp
  device/grid_sweep.cpp device/module.cpp device/kernel.cpp
  ways/own/extras.cpp ways/own/fftw.cpp ways/own/fftw_loader.cpp ways/own/halved_real.cpp
  ways/gpu/transfer/copy_queue.cpp ways/gpu/transfer/copy_threads.cpp ways/gpu/transfer/direct.cpp ways/gpu/transfer/page_watch.cpp
  ways/gpu/transfer/pinned_arrays.cpp ways/gpu/transfer/pipeline.cpp ways/gpu/transfer/replays.cpp ways/gpu/transfer/staged.cpp
  route/learner.cpp route/policy.cpp
  engine/auto_route.cpp ways/gpu/device_store.cpp engine/engine.cpp ways/gpu/gpu.cpp ways/gpu/session.cpp
  engine/plan.cpp engine/planner.cpp ways/gpu/scheduler.cpp engine/transform.cpp
  ways/gpu/transformer.cpp engine/verification.cpp ways/gpu/workspace.cpp
  convolve/convolver.cpp convolve/cpu_method.cpp convolve/fused_method.cpp convolve/grid_image.cpp
  convolve/routed_convolution.cpp convolve/three_step_method.cpp
  engine/plan_registry.cpp)
target_include_directories(fftlift_core PUBLIC . .. "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(fftlift_core PUBLIC
  FFTLIFT_VERSION="${PROJECT_VERSION}" FFTLIFT_DEVICE_MODULE="${device_module}")
target_link_libraries(fftlift_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Hides all but the names in `map`. Threads and exit handlers outlive a dlclose, hence nodelete.
function(fftlift_limit_exports target map)
  set(path "${PROJECT_SOURCE_DIR}/src/${map}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${path}" "LINKER:-z,nodelete")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${path}")
endfunction()

add_library(fftlift SHARED
  frontends/native/convolver.cpp frontends/native/fftlift.cpp frontends/fftw3/plan_calls.cpp frontends/fftw3/planners.cpp frontends/fftw3/plans.cpp
  frontends/process.cpp frontends/fftw3/request.cpp frontends/fftw3/services.cpp frontends/fftw3/wisdom.cpp)
add_library(fftlift::fftlift ALIAS fftlift)
target_link_libraries(fftlift PRIVATE fftlift_core)
target_include_directories(fftlift INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
set_target_properties(fftlift PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
fftlift_limit_exports(fftlift frontends/exports.map)
install(TARGETS fftlift EXPORT fftlift INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

add_library(fftlift_solvers_core STATIC
  solvers/acoustics/medium.cpp solvers/acoustics/stepper.cpp solvers/five_point/coarse_inverse.cpp
  solvers/contact/iteration.cpp solvers/contact/model.cpp solvers/contact/operators.cpp
  solvers/contact/solver.cpp solvers/five_point/gradients.cpp solvers/five_point/jacobi.cpp
  solvers/five_point/solver.cpp ways/executor.cpp)
target_link_libraries(fftlift_solvers_core PUBLIC fftlift_core)

# libfftlift_<name>.so has its own copy of the core's code, but works on the one engine in
# libfftlift.so.
function(fftlift_companion name)
  set(target fftlift_${name})
  add_library(${target} SHARED ${ARGN})
  add_library(fftlift::${name} ALIAS ${target})
  target_link_libraries(${target} PUBLIC fftlift PRIVATE fftlift_core)
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME ${name} UNITY_BUILD ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  fftlift_limit_exports(${target} frontends/${name}/exports.map)
  install(TARGETS ${target} EXPORT fftlift)
endfunction()

fftlift_companion(solvers frontends/solvers/names.cpp)
target_link_libraries(fftlift_solvers PRIVATE fftlift_solvers_core)

fftlift_companion(dfti
  frontends/dfti/c_names.cpp frontends/dfti/calls.cpp frontends/dfti/committed_plans.cpp frontends/dfti/configuration.cpp frontends/dfti/constants.cpp
  frontends/dfti/descriptor.cpp frontends/dfti/fortran_names.cpp frontends/dfti/threads.cpp)

if(FFTLIFT_HAS_MPI)
  add_library(fftlift_mpi_for_cpp INTERFACE)
  target_link_libraries(fftlift_mpi_for_cpp INTERFACE MPI::MPI_C)
  target_compile_definitions(fftlift_mpi_for_cpp INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  fftlift_companion(mpi
    distributed/distributed_transform.cpp frontends/mpi/fftw_names.cpp distributed/pencils.cpp frontends/mpi/pencils_names.cpp distributed/fftw_mpi.cpp
    distributed/slabs.cpp)
  target_link_libraries(fftlift_mpi PRIVATE fftlift_mpi_for_cpp)

  # `fftlift bench` starts it on each rank.
  add_executable(fftlift_bench_rank ../bench/rank_program.cpp)
  target_link_libraries(fftlift_bench_rank PRIVATE fftlift_mpi fftlift_core fftlift_mpi_for_cpp)
  target_link_options(fftlift_bench_rank PRIVATE LINKER:--no-as-needed)
  set_target_properties(fftlift_bench_rank PROPERTIES OUTPUT_NAME bench-rank INSTALL_RPATH "$ORIGIN/.."
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fftlift")
  install(TARGETS fftlift_bench_rank DESTINATION "${CMAKE_INSTALL_LIBDIR}/fftlift")
endif()

if(FFTLIFT_HAS_CUDA)
  add_library(fftlift_cuda MODULE
    cuda/context.cpp cuda/cuda_device.cpp cuda/cufft_plan.cpp cuda/grid_sweeps.cu cuda/kernels.cu
    cuda/line_pass.cu cuda/sweeps.cu)
  target_include_directories(fftlift_cuda PRIVATE .)
  target_link_libraries(fftlift_cuda PRIVATE CUDA::cuda_driver CUDA::cufft CUDA::cudart_static
    ${CMAKE_DL_LIBS})
  set_target_properties(fftlift_cuda PROPERTIES
    OUTPUT_NAME "fftlift_cuda-${PROJECT_VERSION}"
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fftlift"
    INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}" BUILD_WITH_INSTALL_RPATH ON)
  fftlift_limit_exports(fftlift_cuda device/module.map)
  add_dependencies(fftlift fftlift_cuda)
  install(TARGETS fftlift_cuda LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/fftlift")
endif()

add_executable(fftlift_cli
  cli/installation.cpp cli/main.cpp cli/run.cpp
  cli/doctor/doctor.cpp cli/doctor/elf_file.cpp cli/doctor/machine.cpp cli/doctor/program.cpp
  ../bench/bench.cpp ../bench/case.cpp ../bench/contact_bench.cpp
  ../bench/contact_case.cpp ../bench/convolution_bench.cpp ../bench/dfti_bench.cpp
  ../bench/fftw_contender.cpp
  ../bench/gpu_rivals.cpp ../bench/grid_bench.cpp
  ../bench/library.cpp ../bench/mpi_bench.cpp
  ../bench/options.cpp ../bench/results.cpp
  ../bench/timer.cpp ../bench/transform_bench.cpp ../bench/workload.cpp)
target_link_libraries(fftlift_cli PRIVATE fftlift_core)
target_compile_options(fftlift_cli PRIVATE -fopenmp-simd)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(fftlift_cli PRIVATE FFTLIFT_BIN_TO_LIB="${bin_to_lib}")
set_target_properties(fftlift_cli PROPERTIES
  UNITY_BUILD ON OUTPUT_NAME fftlift EXPORT_NAME cli
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(fftlift_cli fftlift fftlift_dfti fftlift_solvers)
if(FFTLIFT_SANITIZE)  # No test of such a build uses it.
  set_target_properties(fftlift_cli PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
add_executable(fftlift::cli ALIAS fftlift_cli)
install(TARGETS fftlift_cli EXPORT fftlift)
