#!/usr/bin/env bash
# Installs into a scratch folder, moves it, and runs a program against the result.
# Usage: install_test.sh BUILD_FOLDER
set -euo pipefail
build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved"
lib=$(dirname "$(find "$scratch/moved" -name libfftlift.so)")
cc "$(dirname "$0")/callers/c_caller.c" -include fftlift/fftlift.h -I"$scratch/moved/include" \
  -L"$lib" -Wl,-rpath,"$lib" -lfftlift -lm -o "$scratch/caller"
FFTLIFT_ROUTE=gpu FFTLIFT_REPORT="$scratch/report" "$scratch/caller"
grep -q '"calls": 1' "$scratch/report"
"$scratch/moved/bin/fftlift" bench --seconds 0.001 c2c:8

# Where the build has a CUDA module, the installed library must have found its own.
if [ -d "$build/lib/fftlift" ] && grep 'built without' "$scratch/report"; then exit 1; fi
