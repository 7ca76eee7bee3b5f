#!/usr/bin/env bash
# Builds fftlift, then solves one contact problem on FFTW, relinked, and with fftlift's own solver.
# Any arguments go to the solver; with none it solves a wheel on a rail under five loads.
set -euo pipefail
# shellcheck source=cmake/prepare.sh
source "$(dirname "$0")/../cmake/prepare.sh"

install_missing "${build_packages[@]}"
configure "$root/build"
build "$root/build" --target contact_fftw contact_relinked contact_resident fftlift_cli

(($# > 0)) || set -- --force 20000 40000 60000 80000 100000
echo "Solving on FFTW ..."
on_fftw=$("$root/build/examples/contact_fftw" "$@")
export FFTLIFT_REPORT=${FFTLIFT_REPORT:-1}
echo "Solving with the same program, relinked ..."
relinked=$("$root/build/examples/contact_relinked" "$@")
echo "Solving with fftlift's own solver ..."
resident=$("$root/build/examples/contact_resident" "$@")

printf '\n%-12s%-24s%-24s%s\n' '' FFTW relinked resident
paste <(echo "$on_fftw") <(echo "$relinked") <(echo "$resident") |
  awk -F '\t' '{ printf "%-36s%-24s%s\n", $1, substr($2, 13), substr($3, 13) }'
