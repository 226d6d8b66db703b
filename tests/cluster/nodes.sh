#!/usr/bin/env bash
# nodes.sh COUNT SCRIPT runs SCRIPT on the first of the nodes n1, n2 and so on: network namespaces of its own on one
# switch, at 10.0.0.1 and up. There, `./on N COMMAND` runs something on a node, and mpirun reaches them all by
# name; Open MPI 5.0.7 confuses hosts that are given by address. Each node's cable is `cable` at its end and `portN` at
# the switch, which is in n1. Exits with 77 where it may not make them.
set -euo pipefail

if [ "$1" != --inside ]; then
  # With a process namespace too, nothing outlives this script.
  isolate=(unshare --user --map-root-user --net --uts --pid --fork --kill-child --mount-proc)
  "${isolate[@]}" sh -c 'ip link add type veth && ip link add type bridge &&
    tc qdisc add dev veth0 root tbf rate 1gbit burst 64k latency 1s' 2>/dev/null || exit 77
  exec "${isolate[@]}" bash "$0" --inside "$@"
fi

cat >on <<'SCRIPT'
#!/bin/sh
node=${1#n}
shift
exec nsenter -t "$(cat "$(dirname "$0")/n$node.pid")" --net --uts sh -c "$*"
SCRIPT
chmod +x on
ip link add switch type bridge
ip link set switch up
echo $$ >n1.pid
for node in $(seq "$2"); do
  if [ "$node" -gt 1 ]; then
    unshare --net --uts sleep infinity &
    echo $! >"n$node.pid"
    until [ "$(readlink /proc/$!/ns/uts)" != "$(readlink /proc/self/ns/uts)" ]; do sleep 0.01; done
  fi
  ip link add "port$node" type veth peer name cable netns "$(cat "n$node.pid")"
  ip link set "port$node" master switch up
  ./on "$node" "hostname n$node && ip link set lo up && ip address add 10.0.0.$node/24 dev cable && ip link set cable up"
done

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=cable
# The launcher's settings, in Open MPI 4 and 5.
export OMPI_MCA_plm_rsh_agent=$PWD/on OMPI_MCA_oob_tcp_if_include=cable
export PRTE_MCA_plm_ssh_agent=$PWD/on PRTE_MCA_prte_if_include=cable
# Its session folder is named by host and process id, which repeat from run to run here.
export TMPDIR=$PWD
# Open MPI leaks from plugins that it has unloaded, which no suppression can name.
export LSAN_OPTIONS=detect_leaks=0
# The nodes share their cores, which none of them knows.
export OMPI_MCA_mpi_yield_when_idle=1
bash -c "$3"
