# lib/fftlift/fftw, which looks like an installed FFTW. docs/prefix.md explains it. It holds links to
# the real one, and none of its files.
#
# It has empty libraries under FFTW's sonames. Each names libfftlift.so as an auxiliary filtee,
# which the loader searches in its place, and needs the real library under another name. Links to
# libfftlift.so would not do, since FFTW's thread and MPI libraries need libfftw3.so.3 for its
# private names.
find_library(FFTLIFT_PREFIX_FFTW libfftw3.so DOC "The FFTW that the prefix leads to")
find_file(FFTLIFT_PREFIX_HEADER fftw3.h DOC "Its header")
if(NOT FFTLIFT_PREFIX_FFTW OR NOT FFTLIFT_PREFIX_HEADER)
  message(STATUS "fftlift: building without the FFTW prefix, which needs FFTW's development files")
  return()
endif()
# What was found may be another such prefix.
file(REAL_PATH "${FFTLIFT_PREFIX_FFTW}" real_libraries)
file(REAL_PATH "${FFTLIFT_PREFIX_HEADER}" real_headers)
cmake_path(GET real_libraries PARENT_PATH real_libraries)
cmake_path(GET real_headers PARENT_PATH real_headers)

set(prefix "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fftlift/fftw")
file(MAKE_DIRECTORY "${prefix}/include" "${prefix}/lib/own")
file(GLOB headers RELATIVE "${real_headers}" "${real_headers}/fftw3*")
foreach(header ${headers})
  file(CREATE_LINK "${real_headers}/${header}" "${prefix}/include/${header}" SYMBOLIC)
endforeach()

set(version 3.3.4)  # The least that fftlift needs, unless the real one says more.
if(EXISTS "${real_libraries}/pkgconfig/fftw3.pc")
  file(STRINGS "${real_libraries}/pkgconfig/fftw3.pc" version REGEX "^Version:")
  string(REGEX MATCH "[0-9.]+" version "${version}")
endif()

# An empty library under FFTW's soname. The loader searches its `filtees` in its place, and then
# finds the real library, which it needs under another name.
function(fftlift_in_place_of name)
  file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
  foreach(target ${name} ${name}_own)
    add_library(fftlift_prefix_${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
    set_target_properties(fftlift_prefix_${target} PROPERTIES OUTPUT_NAME ${target} SUFFIX .so.3
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endforeach()
  set(target fftlift_prefix_${name})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${prefix}/lib"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/own;$ORIGIN/../../..")
  target_link_libraries(${target} PRIVATE ${target}_own)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  foreach(filtee ${ARGN})
    target_link_options(${target} PRIVATE "LINKER:--auxiliary=$<TARGET_SONAME_FILE_NAME:${filtee}>")
    add_dependencies(${target} ${filtee})
  endforeach()
  file(CREATE_LINK "${real_libraries}/lib${name}.so.3" "${prefix}/lib/own/lib${name}_own.so.3" SYMBOLIC)
endfunction()

# Many old builds name the archive, and get a linker script. Its -l takes the shared library, whose
# soname leads to the prefix, unless -static or -Bstatic is in force, which allow only the real
# archive. A plain -l would find this script again. So it names a path from /usr/lib.
function(fftlift_archive_of name)
  set(script "INPUT(lib${name}.so)")
  if(EXISTS "${real_libraries}/lib${name}.a")
    set(script "SEARCH_DIR(/usr) INPUT(-l/../..${real_libraries}/lib${name})")
  endif()
  file(CONFIGURE OUTPUT "${prefix}/lib/lib${name}.a" CONTENT "${script}\n")
endfunction()

include(CMakePackageConfigHelpers)
foreach(precision "" f l q)
  set(stem fftw3${precision})
  set(libraries)
  foreach(name ${stem} ${stem}_threads ${stem}_omp ${stem}_mpi)
    set(real "${real_libraries}/lib${name}.so.3")
    if(NOT EXISTS "${real}")
      continue()
    endif()
    list(APPEND libraries ${name})
    # The linker takes the names from here, and the loader goes by the soname.
    file(CREATE_LINK "${real}" "${prefix}/lib/lib${name}.so" SYMBOLIC)
    fftlift_archive_of(${name})
    if(precision MATCHES "[lq]" OR (name MATCHES mpi AND NOT FFTLIFT_HAS_MPI))
      file(CREATE_LINK "${real}" "${prefix}/lib/lib${name}.so.3" SYMBOLIC)
    elseif(name MATCHES mpi)
      fftlift_in_place_of(${name} fftlift_mpi fftlift)
    else()
      fftlift_in_place_of(${name} fftlift)
    endif()
  endforeach()
  if(libraries)
    set(package FFTW3${precision})
    set(folder "${prefix}/lib/cmake/${stem}")
    configure_file(fftw3.pc.in "${prefix}/lib/pkgconfig/${stem}.pc" @ONLY)
    configure_file(FFTW3Config.cmake.in "${folder}/${package}Config.cmake" @ONLY)
    configure_file(FFTW3LibraryDepends.cmake.in "${folder}/FFTW3LibraryDepends.cmake" @ONLY)
    write_basic_package_version_file("${folder}/${package}ConfigVersion.cmake"
      VERSION ${version} COMPATIBILITY SameMajorVersion)
  endif()
endforeach()

install(DIRECTORY "${prefix}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/fftlift")
file(RELATIVE_PATH module_to_lib "${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/fftlift-fftw"
  "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH module_to_bin "${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/fftlift-fftw"
  "${CMAKE_INSTALL_FULL_BINDIR}")
configure_file(modulefile.in ${PROJECT_VERSION} @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${PROJECT_VERSION}"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/modulefiles/fftlift-fftw")
