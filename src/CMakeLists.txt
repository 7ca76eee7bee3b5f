find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# Named by version, since only the modules of the same build fit the libraries.
set(device_module "fftlift/libfftlift_cuda-${PROJECT_VERSION}.so")
set(FFTLIFT_DEVICE_MODULE "${device_module}" PARENT_SCOPE)

# The libraries share C++ classes, so they must have been built from the same headers.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header ${headers})
  file(SHA1 "${header}" hash)
  string(SHA1 fingerprint "${fingerprint}${hash}")
endforeach()
file(CONFIGURE OUTPUT generated/fingerprint.hpp CONTENT "#define FFTLIFT_FINGERPRINT \"${fingerprint}\"\n")

# What has no state of the process's. Each library takes the little that it uses.
add_library(fftlift_base STATIC)
fftlift_folders(fftlift_base base problem layout route fft)
target_include_directories(fftlift_base PUBLIC
  . "${CMAKE_CURRENT_BINARY_DIR}/generated" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(fftlift_base PUBLIC
  FFTLIFT_VERSION="${PROJECT_VERSION}" FFTLIFT_DEVICE_MODULE="${device_module}"
  FFTLIFT_SOLVER_MODULE="libfftlift_cuda_solvers-${PROJECT_VERSION}.so"
  FFTLIFT_MPI_MODULE="libfftlift_mpi_module-${PROJECT_VERSION}.so")
target_compile_options(fftlift_base PRIVATE -ffunction-sections)
target_link_options(fftlift_base INTERFACE LINKER:--gc-sections)
target_link_libraries(fftlift_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS} ${FFTLIFT_FILESYSTEM_LIBRARY})

add_library(fftlift_ways STATIC)
fftlift_folders(fftlift_ways report device ways ways/* ways/*/*)
target_link_libraries(fftlift_ways PUBLIC fftlift_base nlohmann_json::nlohmann_json)

# The lane kernels, once for each instruction set.
function(fftlift_lane_kernels name bytes)
  set(target fftlift_${name}_kernels)
  add_library(${target} OBJECT fft/lanes/kernels.cpp)
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE
    FFTLIFT_VECTOR_BYTES=${bytes} FFTLIFT_LANE_KERNELS=${name}_kernels)
  target_compile_options(${target} PRIVATE ${ARGN} -ffp-contract=fast)
  target_sources(fftlift_base PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  fftlift_lane_kernels(avx2 32 -mavx2 -mfma)
  fftlift_lane_kernels(avx512 64 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
fftlift_lane_kernels(basic 16)

add_library(fftlift_engine STATIC)
fftlift_folders(fftlift_engine engine convolve)
target_link_libraries(fftlift_engine PUBLIC fftlift_ways)

string(LENGTH "${FFTLIFT_SANITIZE}" is_sanitized)  # Its commas would split the expression below.
add_library(fftlift SHARED)
add_library(fftlift::fftlift ALIAS fftlift)
fftlift_folders(fftlift frontends frontends/fftw3 frontends/native)
target_link_libraries(fftlift PRIVATE fftlift_engine)
target_compile_definitions(fftlift PRIVATE FFTLIFT_IS_SANITIZED=$<BOOL:${is_sanitized}>)
target_include_directories(fftlift INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
set_target_properties(fftlift PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
fftlift_limit_exports(fftlift frontends/exports.map)
target_link_options(fftlift PRIVATE LINKER:--hash-style=both)  # For fftw3/strings.cpp.
install(TARGETS fftlift EXPORT fftlift ${if_built} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

# For code that is not linked to the engine, and calls the one in libfftlift.so.
add_library(fftlift_beside_engine INTERFACE)
target_link_libraries(fftlift_beside_engine INTERFACE fftlift_base)
if(FFTLIFT_SANITIZE)  # That check needs the type information of the engine's classes.
  target_compile_options(fftlift_beside_engine INTERFACE -fno-sanitize=vptr)
else()  # A sanitizer's own names come from the program.
  target_link_options(fftlift_beside_engine INTERFACE LINKER:--no-undefined)
endif()

# libfftlift_<name>.so, of these libraries and with the names that frontends/<folder> lists.
function(fftlift_companion name folder)
  set(target fftlift_${name})
  add_library(${target} SHARED)
  add_library(fftlift::${name} ALIAS ${target})
  target_link_libraries(${target} PUBLIC fftlift PRIVATE ${ARGN} fftlift_beside_engine)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME ${name})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  fftlift_limit_exports(${target} frontends/${folder}/exports.map)
  install(TARGETS ${target} EXPORT fftlift ${if_built})
endfunction()

# A part that `user` loads when it is first needed.
function(fftlift_module name user map)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE fftlift_base)
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME "${name}-${PROJECT_VERSION}"
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fftlift")
  fftlift_limit_exports(${name} ${map})
  add_dependencies(${user} ${name})
  install(TARGETS ${name} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/fftlift" ${if_built})
endfunction()

# The two have the same code. A program's integers are those of the one that it has linked to.
add_library(fftlift_dfti_code OBJECT)
fftlift_folders(fftlift_dfti_code frontends/dfti)
target_link_libraries(fftlift_dfti_code PRIVATE fftlift_beside_engine)
fftlift_companion(dfti dfti fftlift_dfti_code)
fftlift_companion(dfti_ilp64 dfti fftlift_dfti_code)

# So have these, and each knows its precision by its soname.
add_library(fftlift_fftw2_code OBJECT engine/plan_registry.cpp)
fftlift_folders(fftlift_fftw2_code frontends/fftw2)
target_link_libraries(fftlift_fftw2_code PRIVATE fftlift_beside_engine)
fftlift_companion(fftw2 fftw2 fftlift_fftw2_code)
fftlift_companion(sfftw2 fftw2 fftlift_fftw2_code)

if(FFTLIFT_SOLVERS)
  add_library(fftlift_solvers_core STATIC)
  fftlift_folders(fftlift_solvers_core solvers solvers/* solvers/*/*)
  target_link_libraries(fftlift_solvers_core PRIVATE fftlift_beside_engine)
  fftlift_companion(solvers solvers fftlift_solvers_core)
  fftlift_folders(fftlift_solvers frontends/solvers)
endif()

if(FFTLIFT_HAS_MPI)
  add_library(fftlift_mpi_headers INTERFACE)
  target_include_directories(fftlift_mpi_headers SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
  target_compile_definitions(fftlift_mpi_headers INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_library(fftlift_mpi_for_cpp INTERFACE)
  target_link_libraries(fftlift_mpi_for_cpp INTERFACE fftlift_mpi_headers MPI::MPI_C)

  fftlift_companion(mpi mpi fftlift_mpi_headers)
  fftlift_folders(fftlift_mpi frontends/mpi)
  fftlift_module(fftlift_mpi_module fftlift_mpi frontends/mpi/module/exports.map)
  fftlift_folders(fftlift_mpi_module frontends/mpi/module distributed)
  target_link_libraries(fftlift_mpi_module PRIVATE fftlift fftlift_mpi_headers)
  target_link_options(fftlift_mpi_module PRIVATE LINKER:-Bsymbolic-functions)
  target_compile_options(fftlift_mpi_module PRIVATE
    $<TARGET_PROPERTY:fftlift_beside_engine,INTERFACE_COMPILE_OPTIONS>)
endif()

# Loaded when a GPU is first used, and for the solvers when one first runs there.
function(fftlift_cuda_module name user)
  fftlift_module(${name} ${user} device/module.map ${ARGN})
  target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  target_include_directories(${name} SYSTEM PRIVATE "${FFTLIFT_CUFFT_HEADERS}")
  cmake_path(GET FFTLIFT_CUFFT_LIBRARY PARENT_PATH cufft_folder)
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH "$ORIGIN;${cufft_folder};${CUDAToolkit_LIBRARY_DIR}" BUILD_WITH_INSTALL_RPATH ON)
endfunction()

if(FFTLIFT_HAS_CUDA)
  fftlift_cuda_module(fftlift_cuda fftlift cuda/context.cpp cuda/cuda_device.cpp cuda/cufft_plan.cpp
    cuda/stream.cpp ways/gpu/kernels.cu ways/gpu/convolution/kernels.cu)
  target_link_libraries(fftlift_cuda PRIVATE CUDA::cuda_driver "${FFTLIFT_CUFFT_LIBRARY}")
  if(FFTLIFT_SOLVERS)
    fftlift_cuda_module(fftlift_cuda_solvers fftlift_solvers solvers/kernels.cu)
  endif()
endif()

if(FFTLIFT_SANITIZE)  # No test runs the command there.
  return()
endif()

# What the benchmark uses of the command too.
add_library(fftlift_command STATIC cli/installation.cpp cli/command.cpp)
target_link_libraries(fftlift_command PUBLIC fftlift_ways)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(fftlift_command PRIVATE FFTLIFT_BIN_TO_LIB="${bin_to_lib}")

add_executable(fftlift_cli cli/main.cpp cli/run.cpp cli/watch.cpp)
add_executable(fftlift::cli ALIAS fftlift_cli)
fftlift_folders(fftlift_cli cli/doctor)
target_link_libraries(fftlift_cli PRIVATE fftlift_command $<TARGET_NAME_IF_EXISTS:fftlift_mpi_headers>)
target_compile_definitions(fftlift_cli PRIVATE FFTLIFT_HAS_MPI=$<BOOL:${FFTLIFT_HAS_MPI}>)
set_target_properties(fftlift_cli PROPERTIES
  OUTPUT_NAME fftlift EXPORT_NAME cli RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(fftlift_cli fftlift fftlift_dfti fftlift_fftw2 fftlift_sfftw2)
install(TARGETS fftlift_cli EXPORT fftlift ${if_built})

fftlift_program(fftlift_report report cli/report fftlift_command)
add_dependencies(fftlift_cli fftlift_report)
