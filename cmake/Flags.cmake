set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a small file's time goes into the standard headers.
set(CMAKE_UNITY_BUILD ${FFTLIFT_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  set(FFTLIFT_FILESYSTEM_LIBRARY stdc++fs)
endif()

# The build folder has the layout of an installation, and can be moved like one.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;--threads=0>"
  # FFTW's include files declare many constants that a program does not use.
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra;-Wno-unused-parameter;-fimplicit-none>")

# A project that includes this one may have no build type.
add_compile_options("$<$<CONFIG:>:-O3>")
add_compile_definitions("$<$<CONFIG:>:NDEBUG>")

if(FFTLIFT_WERROR)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

if(FFTLIFT_SANITIZE)
  set(sanitize -fsanitize=${FFTLIFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
  add_link_options(${sanitize})
  # A function of C or Fortran that is found by name is called with an equivalent prototype.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=function>")
endif()
