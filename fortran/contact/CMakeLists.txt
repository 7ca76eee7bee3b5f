# The adapter for the program CONTACT. All but adapter.f90 compiles without CONTACT.
set(FFTLIFT_CONTACT_MODULES "" CACHE PATH "The module files of a built CONTACT, such as its src/obj/linux64_exe")
set(FFTLIFT_CONTACT_SOURCES "" CACHE PATH "Its folder src, unless that is near the module files")

# How the compiler names a module's routine.
if(CMAKE_Fortran_COMPILER_ID MATCHES "Intel")
  set(prefix "")
  set(middle _mp_)
  set(suffix _)
else()
  set(prefix __)
  set(middle _MOD_)
  set(suffix "")
endif()

function(fftlift_contact_entries name preloaded)
  add_library(${name} OBJECT entries.cpp thread_count.cpp ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)  # Only CONTACT's library has the threads' count.
  target_compile_options(${name} PRIVATE -fno-exceptions)  # So that it needs no C++ runtime.
  target_compile_definitions(${name} PRIVATE FFTLIFT_PRELOADED=${preloaded}
    FFTLIFT_MODULE_PREFIX="${prefix}" FFTLIFT_MODULE_MIDDLE="${middle}" FFTLIFT_MODULE_SUFFIX="${suffix}")
endfunction()
fftlift_contact_entries(fftlift_contact_wrapped 0 cleared_memory.cpp)
fftlift_contact_entries(fftlift_contact_preloaded 1)
add_library(fftlift_contact_adapter OBJECT plain.f90)
if(NOT FFTLIFT_CONTACT_MODULES)
  return()
endif()

include(release.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_file}")
if(NOT CMAKE_Fortran_COMPILER_ID MATCHES "GNU|Intel")
  message(FATAL_ERROR "fftlift: the adapter for CONTACT needs gfortran or Intel's Fortran compiler")
endif()
target_sources(fftlift_contact_adapter PRIVATE adapter.f90)
target_include_directories(fftlift_contact_adapter PRIVATE "${FFTLIFT_CONTACT_MODULES}")

add_library(fftlift_contact STATIC $<TARGET_OBJECTS:fftlift_contact_wrapped> $<TARGET_OBJECTS:fftlift_contact_adapter>)
set_target_properties(fftlift_contact PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

add_library(fftlift_contact_preload MODULE)
target_link_libraries(fftlift_contact_preload PRIVATE
  fftlift_contact_preloaded fftlift_contact_adapter fftlift_solvers ${CMAKE_DL_LIBS})
target_link_options(fftlift_contact_preload PRIVATE
  LINKER:--no-undefined "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(fftlift_contact_preload PROPERTIES LINKER_LANGUAGE Fortran INSTALL_RPATH "$ORIGIN")
install(TARGETS fftlift_contact fftlift_contact_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}")

set(replaced m_scontc:contac m_solvpt:solvpt m_subsurf:subsur m_subsurf:subsur_calc
  m_caddon_data:lock_contact_problem m_caddon_data:free_contact_problem)
list(TRANSFORM replaced REPLACE "(.+):(.+)" "--wrap=${prefix}\\1${middle}\\2${suffix}")
list(JOIN replaced "," replaced)
fftlift_pkg_config(fftlift-contact "fftlift's solver inside the program CONTACT" "" ""
  "-Wl,-rpath,\${libdir} -Wl,${replaced},--wrap=malloc -lfftlift_contact -lfftlift_solvers -lfftlift_dfti -lfftlift")
