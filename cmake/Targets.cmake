# Adds the C++ files of these folders to a target.
function(fftlift_folders target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Hides all but the names in `map`. Threads and exit handlers outlive a dlclose, hence nodelete.
function(fftlift_limit_exports target map)
  set(path "${PROJECT_SOURCE_DIR}/src/${map}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${path}" "LINKER:-z,nodelete")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${path}")
  if(NOT FFTLIFT_SANITIZE)  # The program or its modules may need newer ones than the system has.
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()
