#!/bin/bash
# Runs a command where a kubelet can live: in cgroups and namespaces of its own, which end with it.
# Usage: enter_node.sh DIR COMMAND...
set -eu

if [[ $1 == --inside ]]; then
  dir=$2; shift 2; C=/sys/fs/cgroup
  [[ $$ == 1 ]] || { echo "not in a PID namespace of its own" >&2; exit 1; }
  hostname node1; ip link set lo up; mount -t sysfs x /sys
  for d in $C /run /var/lib /var/log; do mount -t tmpfs x $d; done
  for c in cpu cpuacct cpuset memory devices freezer blkio pids; do mount -m -t cgroup -o $c x $C/$c; done
  mount -m -t cgroup -o none,name=systemd x $C/systemd; mount -m -t cgroup2 x $C/unified
  # The kubelet wants these values. It sees them, and the host keeps its own.
  for s in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
    echo "${s#*=}" >"$dir/${s#*/}"; mount --bind "$dir/${s#*/}" "/proc/sys/${s%=*}"
  done
  mount --make-rshared /
  ip link add cni0 up type bridge; ip addr add 10.88.0.1/24 dev cni0
  # This shell stays as PID 1, to reap the container shims.
  "$@" & wait $!; exit
fi

groups=()
remove_groups() {
  for group in "${groups[@]}"; do
    for _ in {1..100}; do find "$group" -depth -type d -exec rmdir {} + 2>/dev/null && break; sleep .1; done
  done
}
trap remove_groups EXIT
while IFS=: read -r _ controller path; do
  controller=${controller#name=}
  parent=/sys/fs/cgroup/${controller:-unified}${path%/}
  [[ -d $parent ]] || continue
  mkdir "$parent/crucible-test-$$"; groups+=("$parent/crucible-test-$$")
  if [[ $controller == cpuset ]]; then
    for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" >"$parent/crucible-test-$$/$file"; done
  fi
done </proc/self/cgroup
(
  for group in "${groups[@]}"; do echo $BASHPID >"$group/cgroup.procs"; done
  exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc bash "$0" --inside "$@"
)
