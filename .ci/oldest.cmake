# The oldest system that is supported: GCC 8 and glibc 2.28, as in RHEL 8. The tools are
# conda-forge's, in the build folder. Programs are linked to run on that glibc too.
if(NOT oldest_tools)
  set(oldest_tools "${CMAKE_BINARY_DIR}/tools")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES oldest_tools)
set(triplet x86_64-conda-linux-gnu)
set(CMAKE_C_COMPILER "${oldest_tools}/bin/${triplet}-gcc")
set(CMAKE_CXX_COMPILER "${oldest_tools}/bin/${triplet}-g++")
set(CMAKE_PREFIX_PATH "${oldest_tools}")
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)

set(glibc "${oldest_tools}/${triplet}/sysroot/lib64")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "-Wl,--dynamic-linker=${glibc}/ld-2.28.so,--disable-new-dtags,-rpath,${glibc}:${oldest_tools}/lib")
