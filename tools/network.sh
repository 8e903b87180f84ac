#!/usr/bin/env bash
# ./dev network: the MPI tests with two ranks in network namespaces of their own, so that every
# message crosses a TCP socket and a virtual cable. It needs root.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_build_tools
need_mpi
command -v ip >/dev/null || need_packages iproute2
build //tests:mpi_ranks

ends=("krait-$$-0" "krait-$$-1")
trap 'ip netns delete "${ends[0]}"; ip netns delete "${ends[1]}"' EXIT
ip netns add "${ends[0]}"
ip netns add "${ends[1]}"
ip -n "${ends[0]}" link add cable type veth peer name cable netns "${ends[1]}"
for k in 0 1; do
  ip -n "${ends[k]}" address add "192.0.2.$((k + 1))/24" dev cable
  ip -n "${ends[k]}" link set cable up
  ip -n "${ends[k]}" link set lo up
done

export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=cable
export PMIX_MCA_ptl_base_if_include=cable
program=$root/bazel-bin/tests/mpi_ranks
ip netns exec "${ends[0]}" "$root/tests/mpi/mpirun.sh" 1 "$program" : -n 1 ip netns exec "${ends[1]}" "$program"
packets=$(ip netns exec "${ends[1]}" cat /sys/class/net/cable/statistics/rx_packets)
((packets > 100000)) || die "only $packets packets crossed the cable"
echo "dev: $packets packets reached the second rank" >&2
