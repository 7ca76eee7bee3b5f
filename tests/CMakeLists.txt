find_package(GTest QUIET)
if(NOT GTest_FOUND OR NOT FFTLIFT_HAS_FFTW OR NOT FFTLIFT_SOLVERS)
  message(STATUS "fftlift: the tests need GoogleTest, FFTW and the solvers; see tests/run.sh")
  return()
endif()

add_library(test_oracle STATIC
  support/oracle.cpp support/stand_in_device.cpp support/stand_in_line_pass.cpp
  support/stand_in_work.cpp)
target_include_directories(test_oracle PUBLIC .)
target_link_libraries(test_oracle PUBLIC fftlift_engine system_fftw::headers system_fftw::fftw3l)

string(REPLACE "," ";" sanitizers "${FFTLIFT_SANITIZE}")
add_library(test_support STATIC
  support/main.cpp support/random_problem.cpp support/sample.cpp support/subprocess.cpp)
target_compile_definitions(test_support PUBLIC
  FFTLIFT_HAS_CUDA=$<BOOL:${FFTLIFT_HAS_CUDA}> FFTLIFT_HAS_MPI=$<BOOL:${FFTLIFT_HAS_MPI}>
  "FFTLIFT_FINDS_LEAKS=$<IN_LIST:address,${sanitizers}>"
  "FFTLIFT_FINDS_RACES=$<IN_LIST:thread,${sanitizers}>")
target_link_libraries(test_support PUBLIC test_oracle GTest::gtest ${CMAKE_DL_LIBS})
# Judging results is half of some tests' time under a sanitizer, and touches only its own memory.
set_source_files_properties(support/oracle.cpp support/sample.cpp resident/convolution_sample.cpp
  resident/half_space.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
# There, optimising takes longer than it saves, except for the kernels.
if(FFTLIFT_SANITIZE STREQUAL "thread")
  target_compile_options(test_oracle PRIVATE -O2)
  target_compile_options(fftlift_solvers_core PRIVATE -O2)
elseif(FFTLIFT_SANITIZE)  # With the address checks, -O2 adds more to the build than it saves.
  target_compile_options(test_oracle PRIVATE -O1 -fno-inline-functions)
  target_compile_options(fftlift_solvers_core PRIVATE -O1)
endif()

# A copy of the library that finds the stand-in device where the CUDA module would be.
set(stand_in "${CMAKE_CURRENT_BINARY_DIR}/stand-in")
get_filename_component(module_name "${FFTLIFT_DEVICE_MODULE}" NAME_WLE)
add_library(stand_in_module MODULE support/stand_in_module.cpp)
target_link_libraries(stand_in_module PRIVATE test_oracle)
set_target_properties(stand_in_module PROPERTIES
  PREFIX "" OUTPUT_NAME "${module_name}" LIBRARY_OUTPUT_DIRECTORY "${stand_in}/fftlift")
fftlift_limit_exports(stand_in_module device/module.map)
add_custom_command(OUTPUT "${stand_in}/libfftlift.so.0" DEPENDS fftlift stand_in_module
  COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:fftlift> "${stand_in}/libfftlift.so.0"
  COMMAND "${CMAKE_COMMAND}" -E create_symlink libfftlift.so.0 "${stand_in}/libfftlift.so")
add_custom_target(stand_in_library ALL DEPENDS "${stand_in}/libfftlift.so.0")

# A test program, run once on each backend. Those on the GPU show as skipped where there is none.
function(fftlift_suite name)
  cmake_parse_arguments(suite OPTIMISED "" "SOURCES;LIBRARIES;BACKENDS;LAUNCHER" ${ARGN})
  add_executable(${name}_tests ${suite_SOURCES})
  target_link_libraries(${name}_tests PRIVATE test_support ${suite_LIBRARIES})
  if(NOT suite_OPTIMISED)  # Most tests take longer to optimise than to run.
    target_compile_options(${name}_tests PRIVATE -O0)
  endif()
  foreach(backend ${suite_BACKENDS})
    add_test(NAME ${name}.${backend} COMMAND ${suite_LAUNCHER} $<TARGET_FILE:${name}_tests> ${backend})
    set_tests_properties(${name}.${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
    if(backend STREQUAL "stand-in")
      # These are the longest, and by their cost they start first.
      set_tests_properties(${name}.${backend} PROPERTIES
        ENVIRONMENT "LD_LIBRARY_PATH=${stand_in}" COST 100)
    endif()
  endforeach()
endfunction()

fftlift_suite(unit BACKENDS cpu LIBRARIES fftlift_engine SOURCES
  ../src/cli/doctor/elf_file.cpp
  unit/containers_test.cpp unit/elf_test.cpp unit/kernel_test.cpp unit/layout_test.cpp unit/learner_test.cpp
  unit/limits_test.cpp unit/report_test.cpp unit/settings_test.cpp unit/sharing_test.cpp)

add_library(engine_rig STATIC engine/rig.cpp)
target_link_libraries(engine_rig PUBLIC test_support)
fftlift_suite(engine BACKENDS stand-in gpu LIBRARIES engine_rig SOURCES
  engine/auto_test.cpp engine/cache_test.cpp engine/cores_test.cpp
  engine/device_arrays_test.cpp engine/fault_test.cpp engine/pinning_test.cpp engine/planning_test.cpp
  engine/guest_test.cpp engine/node_test.cpp engine/report_test.cpp engine/router_test.cpp engine/streaming_test.cpp)
fftlift_suite(kernels BACKENDS cpu LIBRARIES engine_rig SOURCES kernels/kernels_test.cpp)
find_program(FFTLIFT_ARM_COMPILER aarch64-linux-gnu-g++)
find_program(FFTLIFT_ARM_EMULATOR qemu-aarch64)
if(FFTLIFT_ARM_COMPILER AND FFTLIFT_ARM_EMULATOR AND NOT FFTLIFT_SANITIZE)
  # One file of all that the kernels need. The linker drops the rest of those files.
  set(arm_sources base/cgroups base/error base/guest base/host_memory base/text base/text_file
    fft/instruction_sets fft/lanes/kernels fft/line_plan layout/axis_passes layout/sweeps
    problem/convolution problem/problem ../tests/kernels/served)
  list(TRANSFORM arm_sources REPLACE ".+" "#include \"\\0.cpp\"\n")
  string(JOIN "" arm_text ${arm_sources})
  file(CONFIGURE OUTPUT on_arm.cpp CONTENT "${arm_text}")
  add_custom_command(OUTPUT on_arm DEPFILE on_arm.d
    COMMAND "${FFTLIFT_ARM_COMPILER}" -std=c++17 -O1 -static -ffunction-sections -Wl,--gc-sections
      -Wall -Wno-psabi $<$<BOOL:${FFTLIFT_WERROR}>:-Werror> -MD -MF on_arm.d
      -I "${PROJECT_SOURCE_DIR}/src" -I "${PROJECT_SOURCE_DIR}/include" -I "${CMAKE_CURRENT_SOURCE_DIR}"
      -DFFTLIFT_VECTOR_BYTES=16 -DFFTLIFT_LANE_KERNELS=basic_kernels on_arm.cpp -o on_arm)
  target_sources(kernels_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/on_arm")
  target_compile_definitions(kernels_tests PRIVATE
    "FFTLIFT_ON_ARM=\"${FFTLIFT_ARM_EMULATOR} ${CMAKE_CURRENT_BINARY_DIR}/on_arm\"")
endif()
fftlift_suite(resident OPTIMISED BACKENDS cpu stand-in gpu LIBRARIES fftlift_solvers_core engine_rig SOURCES
  resident/acoustics_test.cpp resident/adapter_test.cpp resident/contact_test.cpp resident/convolution_sample.cpp
  resident/convolver_test.cpp resident/five_point_scaling_test.cpp resident/five_point_test.cpp
  resident/friction_case.cpp resident/friction_test.cpp resident/half_space.cpp
  resident/conditions.cpp resident/laws_test.cpp resident/patches_test.cpp
  resident/random_contact.cpp resident/stress_test.cpp)

add_library(api_caller STATIC api/caller.cpp)
target_link_libraries(api_caller PUBLIC test_support fftlift)
fftlift_suite(api BACKENDS cpu stand-in gpu LIBRARIES api_caller fftlift_solvers SOURCES
  api/dfti_caller.cpp api/dfti_test.cpp api/own_interface_test.cpp api/planner_test.cpp
  api/random_test.cpp api/results_test.cpp)
add_dependencies(api_tests fftlift_dfti)

find_library(FFTW_MPI_LIBRARY fftw3_mpi)
if(FFTLIFT_HAS_MPI AND FFTW_MPI_LIBRARY)
  # Open MPI keeps memory until the process ends, which a leak check would report.
  fftlift_suite(mpi BACKENDS stand-in gpu LIBRARIES fftlift_mpi api_caller fftlift_mpi_for_cpp
    LAUNCHER ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe --quiet -n 6
      env ASAN_OPTIONS=detect_leaks=0
    SOURCES mpi/pencils_test.cpp mpi/slabs_test.cpp)
  set_tests_properties(mpi.stand-in mpi.gpu PROPERTIES RUN_SERIAL ON)  # Ranks spin as they wait.
  if(NOT FFTLIFT_SANITIZE)
    add_test(NAME mpi.two-hosts COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/two_hosts.sh"
      ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:mpi_tests> stand-in)
    set_tests_properties(mpi.two-hosts PROPERTIES
      RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "LD_LIBRARY_PATH=${stand_in}")
  endif()
endif()

# The rest preloads the library into plain programs, or needs more memory than sanitizers leave.
if(FFTLIFT_SANITIZE)
  return()
endif()
fftlift_suite(huge BACKENDS cpu gpu LIBRARIES api_caller SOURCES api/huge_test.cpp)
set_tests_properties(huge.cpu huge.gpu PROPERTIES RESOURCE_LOCK memory)
fftlift_suite(programs BACKENDS cpu stand-in gpu SOURCES
  programs/bench_test.cpp programs/command_test.cpp programs/lifetimes_test.cpp
  programs/heap_test.cpp programs/interruptions_test.cpp programs/job_report_test.cpp
  programs/linking_test.cpp programs/released_test.cpp)
# These judge the whole card's memory, and one fills it.
set_tests_properties(programs.gpu PROPERTIES RUN_SERIAL ON)
fftlift_suite(differential BACKENDS cpu stand-in gpu SOURCES
  differential/default_route_test.cpp differential/own_library_test.cpp differential/prefix_test.cpp differential/random_test.cpp)
add_executable(differential_caller differential/dfti_trials.cpp differential/fftw_trials.cpp
  differential/fftw2_trials.cpp differential/trial.cpp support/random_problem.cpp)
target_include_directories(differential_caller PRIVATE .)
target_link_libraries(differential_caller PRIVATE fftlift_base)
target_compile_options(differential_caller PRIVATE -O1)
add_executable(job_caller
  differential/job/allocations.cpp differential/job/main.cpp differential/job/planes.cpp)
target_include_directories(job_caller PRIVATE .)
target_link_libraries(job_caller PRIVATE fftlift_base)
target_compile_options(job_caller PRIVATE -O1 -fno-builtin)  # Every malloc is meant.
configure_file(exports.txt exports.txt COPYONLY)
configure_file(../fortran/contact/release.cmake contact_release.cmake COPYONLY)
foreach(way moved packages fetched sdk)
  add_test(NAME install.${way}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh" ${way} "${PROJECT_BINARY_DIR}")
  set_tests_properties(install.${way} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

foreach(program loop crowded)
  add_executable(${program} ../bench/${program}.c)
  target_link_libraries(${program} PRIVATE system_fftw::headers system_fftw::fftw3)
endforeach()

if(FFTLIFT_HAS_MPI)
  add_executable(node_loop ../bench/node_loop.c)
  target_link_libraries(node_loop PRIVATE system_fftw::headers system_fftw::fftw3 MPI::MPI_C)
endif()

foreach(caller lifetimes interruptions)
  add_executable(${caller} callers/${caller}.cpp)
  target_link_libraries(${caller} PRIVATE
    fftlift system_fftw::headers ${CMAKE_DL_LIBS} pthread rt ${FFTLIFT_FILESYSTEM_LIBRARY})
endforeach()
target_compile_options(interruptions PRIVATE -O2)  # It checks every result.
if(FFTLIFT_HAS_CUDA)
  add_executable(cuda_caller callers/cuda_caller.cu)
  target_link_libraries(cuda_caller PRIVATE fftlift::dfti system_fftw::headers ${CMAKE_DL_LIBS})
endif()

# Links the objects of a caller to the libraries given.
function(fftlift_link_caller name objects)
  add_executable(${name} $<TARGET_OBJECTS:${objects}>)
  target_link_libraries(${name} PRIVATE ${ARGN} m)
endfunction()

set(fftw system_fftw::fftw3 system_fftw::fftw3f)
set(fftw_threads system_fftw::fftw3_threads system_fftw::fftw3f_threads ${fftw})
add_library(c_caller OBJECT callers/c_caller.c)
target_link_libraries(c_caller PRIVATE system_fftw::headers)
fftlift_link_caller(c_caller_relinked c_caller fftlift)
fftlift_link_caller(c_caller_ahead c_caller -Wl,--no-as-needed fftlift ${fftw_threads})
fftlift_link_caller(c_caller_threads c_caller ${fftw_threads})
fftlift_link_caller(c_caller_omp c_caller system_fftw::fftw3_omp system_fftw::fftw3f_omp ${fftw})

foreach(library libfftlift libfftlift_dfti libfftlift_mpi libfftlift_solvers report)
  configure_file(released/${library}.txt released/${library}.txt COPYONLY)
endforeach()
foreach(caller released_binary released_source)
  add_executable(${caller} released/caller.c)
  target_link_libraries(${caller} PRIVATE fftlift::solvers system_fftw::headers m)
  if(FFTLIFT_HAS_MPI)
    target_compile_definitions(${caller} PRIVATE WITH_MPI)
    target_link_libraries(${caller} PRIVATE fftlift::mpi MPI::MPI_C)
  endif()
endforeach()
target_compile_definitions(released_source PRIVATE TODAYS_HEADERS)

if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" OR NOT TARGET contact_fftw)
  return()
endif()
target_sources(programs_tests PRIVATE
  programs/contact_test.cpp programs/dfti_program_test.cpp programs/fortran_test.cpp
  programs/examples_test.cpp programs/friction_examples_test.cpp)

function(fftlift_fortran_caller name source)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE system_fftw::headers)
  target_compile_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES Fortran_MODULE_DIRECTORY "modules/${name}")
  fftlift_link_caller(${name}_relinked ${name} fftlift)
  fftlift_link_caller(${name}_fftw ${name} ${fftw_threads})
endfunction()

fftlift_fortran_caller(legacy_double callers/legacy_caller.F90)
fftlift_fortran_caller(legacy_single callers/legacy_caller.F90 -fsecond-underscore)
target_compile_definitions(legacy_single PRIVATE SINGLE)
fftlift_fortran_caller(wrong_integers callers/wrong_integers.f90 -fdefault-integer-8)
fftlift_fortran_caller(modern callers/modern_caller.f90)

add_library(fftw2_loop OBJECT ../bench/fftw2_loop.f90)
fftlift_link_caller(fftw2_loop_relinked fftw2_loop fftlift::fftw2)
find_library(RFFTW2_LIBRARY librfftw.so.2)
if(RFFTW2_LIBRARY)
  fftlift_link_caller(fftw2_loop_fftw2 fftw2_loop -Wl,--no-as-needed -l:librfftw.so.2 -l:libfftw.so.2)
endif()

add_executable(module_caller callers/module_caller.f90)
target_link_libraries(module_caller PRIVATE fftlift::fortran fftlift::solvers)

add_executable(released_fortran released/caller.f90)
target_link_libraries(released_fortran PRIVATE fftlift::fortran fftlift::solvers system_fftw::headers)
add_executable(dfti_caller callers/dfti_caller.f90)
target_link_libraries(dfti_caller PRIVATE fftlift::dfti)

if(NOT TARGET rism3d OR NOT TARGET mpi_tests)
  return()
endif()

target_sources(programs_tests PRIVATE programs/mpi_test.cpp)
add_library(mpi_caller OBJECT callers/mpi_caller.f90)
target_link_libraries(mpi_caller PRIVATE system_fftw::headers MPI::MPI_Fortran)
fftlift_link_caller(mpi_caller_relinked mpi_caller fftlift_mpi MPI::MPI_Fortran)
fftlift_link_caller(mpi_caller_fftw mpi_caller ${FFTW_MPI_LIBRARY} system_fftw::fftw3 MPI::MPI_Fortran)
add_executable(pencils_caller callers/pencils_caller.f90)
target_link_libraries(pencils_caller PRIVATE fftlift::fortran fftlift::mpi MPI::MPI_Fortran)
