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

add_library(contact_case STATIC contact/case.f90 contact/options.f90 contact/rough.f90)
target_link_libraries(contact_case PRIVATE system_fftw::headers)

add_library(contact_objects OBJECT contact/contact.f90 contact/convolution.f90 contact/solver.f90)
target_link_libraries(contact_objects PRIVATE contact_case system_fftw::headers)

# The same objects twice: only the library differs.
add_executable(contact_fftw $<TARGET_OBJECTS:contact_objects>)
target_link_libraries(contact_fftw PRIVATE contact_case system_fftw::fftw3)
add_executable(contact_relinked $<TARGET_OBJECTS:contact_objects>)
target_link_libraries(contact_relinked PRIVATE contact_case fftlift::fftlift)

add_executable(contact_resident contact/resident.f90)
target_link_libraries(contact_resident PRIVATE contact_case fftlift::fortran fftlift::solvers)
