#!/usr/bin/env bash
# Runs a command on six MPI ranks, three in each of two network namespaces that talk over TCP.
# Usage: two_hosts.sh MPIRUN COMMAND...
set -euo pipefail

case $1 in
--shell) # In the place of ssh: the host, and the words of a command.
  exec ip netns exec "$2" unshare --uts sh -c "hostname $2; ${*:3}"
  ;;
--inside)
  mount -t tmpfs none /run
  for n in 1 2; do ip netns add host$n; done
  ip link add wire netns host1 type veth peer name wire netns host2
  for n in 1 2; do
    ip -n host$n address add 192.0.2.$n/24 dev wire
    ip -n host$n link set wire up
    ip -n host$n link set lo up
  done
  ip netns exec host1 unshare --uts sh -c 'hostname host1; exec "$@"' - \
    "$2" --allow-run-as-root --oversubscribe --bind-to none --quiet --host host1:3,host2:3 \
    --mca plm_rsh_agent "$0 --shell" --mca btl tcp,self --mca mpi_yield_when_idle 1 \
    --mca rtc ^hwloc -x LD_LIBRARY_PATH "${@:3}"
  sent=$(ip netns exec host2 cat /sys/class/net/wire/statistics/tx_bytes)
  echo "The second host sent $sent bytes."
  ((sent > 1000000))
  ;;
*)
  # All of it ends with these two outer namespaces.
  if ! unshare --net --mount sh -c 'ip link add type veth && ip netns list' >/dev/null 2>&1; then
    echo "skipped: this needs the right to make network namespaces"
    exit 77
  fi
  exec unshare --net --mount "$0" --inside "$@"
  ;;
esac
