#!/usr/bin/env bash
# Runs oshrun ARGS on two nodes with two slots each: network namespaces of its own, joined by a virtual cable.
# Exits with 77 where it may not make them.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
  # With a process namespace too, nothing outlives this script.
  isolate=(unshare --user --map-root-user --net --uts --pid --fork --kill-child --mount-proc)
  "${isolate[@]}" ip link add type veth 2>/dev/null || exit 77
  exec "${isolate[@]}" bash "$0" --inside "$@"
fi
shift

unshare --net --uts sleep infinity &
far=$!
until [ "$(readlink "/proc/$far/ns/uts")" != "$(readlink /proc/self/ns/uts)" ]; do sleep 0.01; done
ip link add cable type veth peer name cable netns "$far"
set_up() { echo "hostname $1 && ip link set lo up && ip address add $2/24 dev cable && ip link set cable up"; }
sh -c "$(set_up near 10.0.0.1)"
nsenter -t "$far" --net --uts sh -c "$(set_up far 10.0.0.2)"

# mpirun starts its daemon on the far node through this, in place of ssh.
printf '#!/bin/sh\nshift\nexec nsenter -t %s --net --uts sh -c "$*"\n' "$far" >enter-far
chmod +x enter-far
export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=cable
# The launcher's settings, in Open MPI 4 and 5.
export OMPI_MCA_plm_rsh_agent=$PWD/enter-far OMPI_MCA_oob_tcp_if_include=cable
export PRTE_MCA_plm_ssh_agent=$PWD/enter-far PRTE_MCA_prte_if_include=cable
# Open MPI leaks from plugins that it has unloaded, which no suppression can name.
export LSAN_OPTIONS=detect_leaks=0
# The nodes share their cores, which neither knows.
oshrun --host near:2,far:2 --bind-to none "$@"
