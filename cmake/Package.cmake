# What lets other builds find an installation, wherever it has been moved, and the packages of it.
include(CMakePackageConfigHelpers)

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/fftlift")
install(EXPORT fftlift NAMESPACE fftlift:: FILE fftliftTargets.cmake DESTINATION "${config_folder}")
configure_package_config_file(cmake/fftliftConfig.cmake.in fftliftConfig.cmake
  INSTALL_DESTINATION "${config_folder}" PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(fftliftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/fftliftConfig.cmake" "${PROJECT_BINARY_DIR}/fftliftConfigVersion.cmake"
  DESTINATION "${config_folder}")

fftlift_pkg_config(fftlift "FFTW's interface and a convolver on a GPU" "" "-I\${includedir}" -lfftlift)
set(below_fortran fftlift)
if(FFTLIFT_SOLVERS)
  fftlift_pkg_config(fftlift-solvers "Solvers that stay on the GPU" fftlift "" -lfftlift_solvers)
  set(below_fortran fftlift-solvers)
endif()
fftlift_pkg_config(fftlift-dfti "MKL's DFTI interface on a GPU" fftlift "" -lfftlift_dfti)
fftlift_pkg_config(fftlift-dfti-ilp64 "The same, with Fortran integers of eight bytes" fftlift ""
  -lfftlift_dfti_ilp64)
fftlift_pkg_config(fftlift-fftw2 "FFTW 2's Fortran interface on a GPU" fftlift "" -lfftlift_fftw2)
fftlift_pkg_config(fftlift-sfftw2 "The same in single precision" fftlift "" -lfftlift_sfftw2)
if(FFTLIFT_HAS_MPI)
  fftlift_pkg_config(fftlift-mpi "FFTW-MPI's interface and pencils on GPUs" fftlift "" -lfftlift_mpi)
endif()
if(FFTLIFT_HAS_FORTRAN)
  fftlift_pkg_config(fftlift-fortran "The Fortran module fftlift" ${below_fortran}
    "-I\${includedir}/fftlift" -lfftlift_fortran)
endif()

install(DIRECTORY include/fftlift TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN fftlift.1 EXCLUDE)
install(FILES docs/fftlift.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(DIRECTORY examples DESTINATION "${CMAKE_INSTALL_DATADIR}/fftlift" PATTERN demo.sh EXCLUDE)
install(FILES cmake/SystemFftw.cmake DESTINATION "${CMAKE_INSTALL_DATADIR}/fftlift/examples")

if(NOT top_level)
  return()
endif()
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VENDOR "The fftlift project")
set(CPACK_PACKAGE_CONTACT "The fftlift project" CACHE STRING "The maintainer that a .deb names")
set(CPACK_PACKAGE_DESCRIPTION "Runs the FFTs of an unchanged FFTW program on an NVIDIA GPU.
It needs a driver and cuFFT only to use a GPU; without them FFTW does the work.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)  # And with them a call of ldconfig.
# dpkg-shlibdeps would make the driver a requirement, so the runtimes are those of this build.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc ERROR_QUIET)
string(REGEX MATCH "[0-9]+\\.[0-9]+" libc "${libc}")
set(libstdcxx "libstdc++6")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  string(REGEX REPLACE "^([0-9]+).*" "libstdc++6 (>= \\1)" libstdcxx "${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libc6 (>= ${libc}), ${libstdcxx}, libelf1, libfftw3-double3, libfftw3-single3")
# The FFTW prefix links to their files.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libfftw3-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libfftw3-mpi-dev)
include(CPack)
