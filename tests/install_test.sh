#!/usr/bin/env bash
# Uses fftlift as others would, outside the checkout.
# Usage: install_test.sh moved|packages|fetched|sdk BUILD_FOLDER
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export FFTLIFT_ROUTE=gpu FFTLIFT_REPORT=$scratch/report

skip() { echo "skipped: $1" && exit 77; }

# Runs a contact example, whose work must reach fftlift.
solves() {
  rm -f report
  "$@" --grid 40 45 --force 1e-3 | grep '^elements  *2$'
  grep -q '"calls": [1-9]' report
}

# Runs a program that was linked to FFTW, with only the prefix under the installation $1 on its path.
takes_fftws_place() {
  local prefix
  prefix=$(find "$PWD/$1" -type d -path '*/fftlift/fftw')
  LD_LIBRARY_PATH=$prefix/lib solves "$build/examples/contact_fftw"
  grep -q 'fftlift/fftw' "$1"/share/modulefiles/fftlift-fftw/*
  grep -q '^prepend-path PATH .*/bin' "$1"/share/modulefiles/fftlift-fftw/*
  # It holds none of FFTW's own files.
  if find "$prefix/include" "$prefix/lib/own" -type f | grep .; then exit 1; fi
}

moved() {
  cmake --install "$build" --prefix first >/dev/null
  mv first moved
  local config
  config=$(dirname "$(find "$PWD/moved" -name fftlift.pc)")
  export PKG_CONFIG_PATH=$config
  readelf -d "$config/../libfftlift.so" | grep 'SONAME.*libfftlift.so.0'
  grep -q '^.TH FFTLIFT' moved/share/man/man1/fftlift.1

  # shellcheck disable=SC2046 # The flags are several words.
  cc "$source/tests/callers/c_caller.c" -std=gnu99 -Wall -Werror -include fftlift/contact.h \
    -include fftlift/convolver.h $(pkg-config --cflags --libs fftlift) -Wl,-rpath,"$config/.." -lm -o caller
  ./caller
  # Where the build has a CUDA module, the installed library must have found its own.
  if compgen -G "$build/lib/fftlift/*cuda*" && grep 'built without' report; then exit 1; fi
  moved/bin/fftlift doctor ./caller | grep 'linked to fftlift already'
  moved/bin/fftlift bench --seconds 0.001 c2c:8 contact:8x8

  [ -e "$build/examples/contact_resident" ] || return 0
  cp -r moved/share/fftlift/examples by-make
  make -s -C by-make FC="gfortran -O0"
  solves by-make/contact_relinked
  solves by-make/contact_resident
  takes_fftws_place moved
}

packages() {
  command -v dpkg-deb >/dev/null || skip "needs dpkg"
  [ -e "$build/examples/contact_resident" ] || skip "needs Fortran"
  cpack --config "$build/CPackConfig.cmake" -B "$scratch/made" >log 2>&1 || { cat log; exit 1; }
  dpkg-deb --field made/*.deb Depends | grep libfftw3-double3
  dpkg-deb --extract made/*.deb deb
  cmake -S deb/usr/share/fftlift/examples -B by-cmake -DCMAKE_PREFIX_PATH="$PWD/deb/usr" >/dev/null
  cmake --build by-cmake >/dev/null
  solves by-cmake/contact_relinked
  solves by-cmake/contact_resident
  takes_fftws_place deb/usr

  mkdir tarball
  tar -xzf made/*.tar.gz -C tarball --strip-components 1
  solves tarball/bin/fftlift run -- by-cmake/contact_fftw
}

# Of the last commit, since it is a clone.
fetched() {
  git -C "$source" rev-parse HEAD >/dev/null 2>&1 || skip "needs a git checkout"
  [ -e "$build/examples/contact_resident" ] || skip "needs Fortran"
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(user Fortran C)
include(FetchContent)
FetchContent_Declare(fftlift GIT_REPOSITORY "file://$source" GIT_TAG $(git -C "$source" rev-parse HEAD))
FetchContent_MakeAvailable(fftlift)
include(\${fftlift_SOURCE_DIR}/cmake/SystemFftw.cmake)
add_subdirectory(\${fftlift_SOURCE_DIR}/examples examples EXCLUDE_FROM_ALL)
add_custom_target(wanted ALL)
add_dependencies(wanted contact_relinked contact_resident)
END
  cmake -S . -B user -DFFTLIFT_CUDA=OFF -GNinja >/dev/null
  ninja -C user -t commands >log
  grep -q -- '-O3 .*fftlift_engine' log
  # The optimiser has been over these sources already, for the other tests.
  cmake user -DCMAKE_BUILD_TYPE=None >/dev/null
  cmake --build user --parallel 2 >log || { cat log; exit 1; }
  solves user/examples/contact_relinked
  solves user/examples/contact_resident
  cmake --install user --prefix installed >/dev/null
  find installed -type f -printf '%f\n' | sed 's/[.]so.*//' | LC_ALL=C sort |
    diff - <(printf '%s\n' libfftlift libfftlift_solvers)

  # The drop-in alone, with all that an installation has.
  cmake -S "$source" -B alone -GNinja -DFFTLIFT_SOLVERS=OFF -DFFTLIFT_{CUDA,MPI}=OFF >/dev/null
  ninja -C alone -t commands >log
  grep -q 'contact_relinked' log
  if grep -E 'src/solvers|fftlift_solvers[._]' log; then exit 1; fi
}

# NVIDIA's HPC SDK has cuFFT apart from the rest of the toolkit. This one is made of links.
sdk() {
  local nvcc toolkit release
  nvcc=$(sed -n 's/^CUDAToolkit_NVCC_EXECUTABLE:FILEPATH=//p' "$build/CMakeCache.txt")
  compgen -G "$build/lib/fftlift/*cuda*" >/dev/null || skip "this needs a GPU and a build with CUDA"
  toolkit=$(realpath "$(dirname "$(realpath "$nvcc")")/..")
  [ -e "$toolkit/bin/nvcc.profile" ] || skip "needs a toolkit in a folder of its own"
  release=$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
  local cuda=$PWD/sdk/cuda/$release math=$PWD/sdk/math_libs/$release
  mkdir -p "$cuda" "$math/lib64" "$math/include"
  cp -rsL "$toolkit"/{bin,nvvm,include,lib64,targets} "$cuda"
  cp --remove-destination "$toolkit/bin/nvcc" "$cuda/bin"
  mv "$cuda"/lib64/libcufft* "$math/lib64"
  mv "$cuda"/include/cufft* "$math/include"
  find "$cuda" -name '*cufft*' -delete
  cmake -S "$source" -B made -GNinja -DCUDAToolkit_ROOT="$cuda" -DCMAKE_CUDA_ARCHITECTURES=90 \
    -DFFTLIFT_{FORTRAN,MPI,TESTS,EXAMPLES}=OFF >/dev/null
  ninja -C made -t commands fftlift_cuda >log
  grep -q -- "-isystem.$math/include" log
  grep -q -- "-rpath,[^ ]*$math/lib64.* $math/lib64/libcufft.so" log
}

case $1 in
  moved) moved ;;
  packages) packages ;;
  sdk) sdk ;;
  *) fetched ;;
esac
