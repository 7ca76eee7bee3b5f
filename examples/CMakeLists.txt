# An installed copy of this folder is a project of its own.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.20)
  project(fftlift_examples C Fortran)
  find_package(fftlift REQUIRED)
  include(SystemFftw.cmake)
endif()

if(NOT TARGET fftlift::fortran OR NOT FFTLIFT_HAS_FFTW)
  message(STATUS "fftlift: the examples need a Fortran compiler and FFTW's development files")
  return()
endif()

add_library(example_common STATIC common/command_line.f90 common/output_file.f90 common/picture.f90)

# The same objects twice: only the library differs.
function(fftlift_relinked_example name library)
  add_library(${name}_objects OBJECT ${ARGN})
  target_link_libraries(${name}_objects PRIVATE ${library} system_fftw::headers)
  add_executable(${name}_fftw $<TARGET_OBJECTS:${name}_objects>)
  target_link_libraries(${name}_fftw PRIVATE ${library} system_fftw::fftw3)
  add_executable(${name}_relinked $<TARGET_OBJECTS:${name}_objects>)
  target_link_libraries(${name}_relinked PRIVATE ${library} fftlift::fftlift)
endfunction()

add_library(contact_case STATIC contact/case.f90 contact/options.f90 contact/rough.f90)
target_link_libraries(contact_case PUBLIC example_common PRIVATE system_fftw::headers)
fftlift_relinked_example(contact contact_case
  contact/contact.f90 contact/convolution.f90 contact/solver.f90)

add_library(poisson_problem STATIC poisson/problem.f90)
target_link_libraries(poisson_problem PUBLIC example_common)
fftlift_relinked_example(poisson poisson_problem poisson/poisson.f90 poisson/sine_solver.f90)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static)
  add_executable(beam beam/beam.f90)
  target_link_libraries(beam PRIVATE example_common fftlift::fortran system_fftw::headers CUDA::cudart_static)
endif()

find_package(MPI QUIET COMPONENTS Fortran)
if(TARGET fftlift::mpi AND MPI_Fortran_HAVE_F08_MODULE)
  add_executable(rism3d rism/grid.f90 rism/mdiis.f90 rism/model.f90 rism/radial.f90 rism/rism3d.f90)
  target_link_libraries(rism3d PRIVATE example_common fftlift::fortran fftlift::mpi MPI::MPI_Fortran)
endif()

if(NOT TARGET fftlift::solvers)
  return()
endif()
add_executable(contact_resident contact/resident.f90)
target_link_libraries(contact_resident PRIVATE contact_case fftlift::fortran fftlift::solvers)
add_executable(poisson_rrb poisson/poisson_rrb.f90)
add_executable(harbour harbour/boussinesq.f90 harbour/harbour.f90)
add_executable(acoustics acoustics/acoustics.f90)
add_executable(contact_friction friction/case_file.f90 friction/case_keys.f90 friction/contact_friction.f90
  friction/result_file.f90 friction/stress_files.f90 friction/text_fields.f90 friction/text_file.f90
  friction/zones.f90)
add_executable(creep_table friction/creep_table.f90)
target_link_libraries(poisson_rrb PRIVATE poisson_problem)
foreach(example poisson_rrb harbour acoustics contact_friction creep_table)
  target_link_libraries(${example} PRIVATE example_common fftlift::fortran fftlift::solvers)
endforeach()
