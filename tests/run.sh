#!/usr/bin/env bash
# Builds everything and runs the tests. Any arguments are CMake options.
set -euo pipefail
# shellcheck source=cmake/prepare.sh
source "$(dirname "$0")/../cmake/prepare.sh"

folder=${FFTLIFT_BUILD:-$root/build}
install_missing "${test_packages[@]}"
configure "$folder" "$@"
build "$folder"
ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure --no-tests=error
