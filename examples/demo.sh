#!/usr/bin/env bash
# Solves one contact problem on FFTW, relinked, and with fftlift's own solver. It builds just those,
# for just this machine, in build-demo.
# Any arguments go to the solver; with none it solves a wheel on a rail under five loads.
set -euo pipefail
# shellcheck source=cmake/prepare.sh
source "$(dirname "$0")/../cmake/prepare.sh"

echo "CPU: $(lscpu | sed -n 's/^Model name: *//p' | head -1), $(nproc) cores"
if [[ -n $gpus ]]; then
  cut -d, -f2 <<<"$gpus" | sed 's/^/GPU:/'
  cuda=ON
else
  echo "GPU: none, so fftlift works on the CPU alone"
  cuda=OFF
fi

folder=$root/build-demo
install_missing "${build_packages[@]}"
configure "$folder" -DFFTLIFT_CUDA=$cuda -DFFTLIFT_MPI=OFF | sed '/without MPI/d'
build "$folder" --target contact_fftw contact_relinked contact_resident

(($# > 0)) || set -- --force 20000 40000 60000 80000 100000
echo "Solving on FFTW ..."
on_fftw=$("$folder/examples/contact_fftw" "$@")
export FFTLIFT_REPORT=${FFTLIFT_REPORT:-1}
echo "Solving with the same program, relinked ..."
relinked=$("$folder/examples/contact_relinked" "$@")
echo "Solving with fftlift's own solver ..."
resident=$("$folder/examples/contact_resident" "$@")

printf '\n%-12s%-24s%-24s%s\n' '' FFTW relinked resident
paste <(echo "$on_fftw") <(echo "$relinked") <(echo "$resident") |
  awk -F '\t' '{ printf "%-36s%-24s%s\n", $1, substr($2, 13), substr($3, 13) }'
