# shellcheck shell=bash
# Functions for the scripts that take a fresh Debian or Ubuntu machine to a finished build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_packages=(build-essential cmake ninja-build ccache gfortran libfftw3-dev nlohmann-json3-dev)
# shellcheck disable=SC2034 # For the scripts that source this one.
test_packages=("${build_packages[@]}" libgtest-dev pkg-config file git
  openmpi-bin libopenmpi-dev libfftw3-mpi-dev fftw2 sfftw2 iproute2)
# A compiler spends a tenth of its time on page faults without them.
huge_pages=glibc.malloc.hugetlb=1

# Lines such as "9.0, NVIDIA H100". Compiling for just these cards is several times quicker.
gpus=$(nvidia-smi --query-gpu=compute_cap,name --format=csv,noheader 2>/dev/null) || gpus=
if [[ -n $gpus && -z ${CUDAARCHS:-} ]]; then
  CUDAARCHS=$(sed 's/\.//; s/,.*/-real/' <<<"$gpus" | sort -u | paste -sd ';')
  export CUDAARCHS
fi

# Installs whichever of these packages are missing, and says so.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. Assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. Ask for: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Configures the folder $1 with the CMake options that follow, which may name another preset, and
# shows what was left out.
configure() {
  local folder=$1
  shift
  mkdir -p "$folder"
  # CMake refuses a folder that it has set up for Make.
  [[ -e $folder/build.ninja ]] || rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  if ! cmake -S "$root" -B "$folder" --preset default "$@" >"$folder/configure.log" 2>&1; then
    cat "$folder/configure.log" >&2
    return 1
  fi
  sed -n 's/^-- \(fftlift: \)/\1/p' "$folder/configure.log"
  if [[ -e /dev/nvidiactl ]] && grep -q 'without CUDA' "$folder/configure.log"; then
    echo "This machine has an NVIDIA GPU. To use it, install the CUDA toolkit (12 or later) from"
    echo "https://developer.nvidia.com/cuda-downloads and run this command again."
  fi
}

# Builds the folder $1; further arguments go to cmake --build.
build() {
  local folder=$1
  shift
  echo "Building in $folder ..."
  # In its depend mode, ccache does not preprocess a file that it then has to compile.
  CCACHE_DEPEND=1 GLIBC_TUNABLES=$huge_pages \
    cmake --build "$folder" --parallel "$(nproc)" "$@" >"$folder/build.log" 2>&1 ||
    { grep -vE '^\[[0-9]+/[0-9]+\]' "$folder/build.log" >&2; return 1; }
}
