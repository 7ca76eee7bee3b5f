# Adds the C++ files of these folders to a target.
function(fftlift_folders target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# A program that the command starts, of the files in `folder` and these libraries.
function(fftlift_program target name folder)
  add_executable(${target})
  fftlift_folders(${target} ${folder})
  target_link_libraries(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fftlift")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}/fftlift" ${if_built})
endfunction()

# Hides all but the names in `map`. Threads and exit handlers outlive a dlclose, hence nodelete.
function(fftlift_limit_exports target map)
  set(path "${PROJECT_SOURCE_DIR}/src/${map}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${path}" "LINKER:-z,nodelete")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${path}")
  if(NOT FFTLIFT_SANITIZE)  # The program or its modules may need newer ones than the system has.
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc
      LINKER:--wrap=_dl_find_object,--undefined=__wrap__dl_find_object)  # See base/unwinder.cpp.
  endif()
endfunction()

# For the targets of all folders so far. EXCLUDE_FROM_ALL on a folder would drop its install rules too.
function(fftlift_build_only_if_used)
  get_directory_property(folders SUBDIRECTORIES)
  foreach(folder ${folders})
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    if(targets)
      set_target_properties(${targets} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
endfunction()

# A file for pkg-config.
function(fftlift_pkg_config name description requires flags libraries)
  file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  set(file "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/${name}.pc")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/fftlift.pc.in" "${file}" @ONLY)
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
