# In the order of compiling. A .mod file suits one compiler, so the sources are installed too.
set(sources fftlift_base.f90 fftlift_arrays.f90 fftlift_views.f90 fftlift_convolution.f90
  fftlift_contact_types.f90 fftlift_contact_subsurface.f90 fftlift_contact_solver.f90
  fftlift_contact_patches.f90 fftlift_contact_batches.f90
  fftlift_five_point_solver.f90 fftlift_acoustic_stepper.f90 fftlift_distributed.f90
  fftlift.f90)
if(FFTLIFT_INSTALL)
  install(FILES ${sources} DESTINATION "${CMAKE_INSTALL_DATADIR}/fftlift/fortran")
endif()
if(NOT FFTLIFT_HAS_FORTRAN)
  return()
endif()

# Static, so that libfftlift.so needs no Fortran runtime, and only users of a solver need its library.
set(modules "${PROJECT_BINARY_DIR}/include/fftlift")
add_library(fftlift_fortran STATIC ${sources})
add_library(fftlift::fortran ALIAS fftlift_fortran)
set_target_properties(fftlift_fortran PROPERTIES
  Fortran_MODULE_DIRECTORY "${modules}" ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_include_directories(fftlift_fortran INTERFACE "$<BUILD_INTERFACE:${modules}>")
target_link_libraries(fftlift_fortran PUBLIC fftlift)
if(FFTLIFT_INSTALL)
  install(TARGETS fftlift_fortran)
  install(DIRECTORY "${modules}" TYPE INCLUDE)
endif()

if(FFTLIFT_SOLVERS)
  add_subdirectory(contact)
endif()
