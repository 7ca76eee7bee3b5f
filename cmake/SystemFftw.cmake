# FFTW as the examples and tests link it: system_fftw::fftw3 and so on. The library needs none of it.
find_path(FFTW_INCLUDE_DIR fftw3.h)
set(FFTLIFT_HAS_FFTW ON)
foreach(name fftw3 fftw3f fftw3l fftw3_threads fftw3f_threads fftw3_omp fftw3f_omp)
  find_library(FFTW_${name}_LIBRARY ${name})
  if(FFTW_INCLUDE_DIR AND FFTW_${name}_LIBRARY)
    add_library(system_fftw::${name} UNKNOWN IMPORTED)
    set_target_properties(system_fftw::${name} PROPERTIES
      IMPORTED_LOCATION "${FFTW_${name}_LIBRARY}")
  else()
    set(FFTLIFT_HAS_FFTW OFF)
  endif()
endforeach()

# CMake leaves /usr/include off the command line, but Fortran's include does not look there.
add_library(system_fftw::headers INTERFACE IMPORTED)
if(FFTW_INCLUDE_DIR)
  target_include_directories(system_fftw::headers INTERFACE "${FFTW_INCLUDE_DIR}")
  target_compile_options(system_fftw::headers INTERFACE
    "$<$<COMPILE_LANGUAGE:Fortran>:-I${FFTW_INCLUDE_DIR}>")
endif()
