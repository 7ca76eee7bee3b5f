#!/usr/bin/env bash
# Builds fftlift, then runs one contact solver on FFTW and on fftlift and prints both.
# Any arguments go to the solver; with none it solves a wheel on a rail under five loads.
set -euo pipefail
# shellcheck source=cmake/prepare.sh
source "$(dirname "$0")/../cmake/prepare.sh"

install_missing "${build_packages[@]}"
configure "$root/build"
build "$root/build" --target contact_fftw contact_relinked fftlift_cli

(($# > 0)) || set -- --force 20000 40000 60000 80000 100000
echo "Solving on FFTW ..."
on_fftw=$("$root/build/examples/contact_fftw" "$@")
echo "Solving on fftlift ..."
on_fftlift=$(FFTLIFT_REPORT=${FFTLIFT_REPORT:-1} "$root/build/examples/contact_relinked" "$@")

printf '\n%-12s%-28s%s\n' '' FFTW fftlift
paste <(echo "$on_fftw") <(echo "$on_fftlift") |
  awk -F '\t' '{ printf "%-40s%s\n", $1, substr($2, 13) }'
