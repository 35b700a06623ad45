#!/usr/bin/env bash
# Runs a script beside two machines, alpha (10.9.0.1) and beta (10.9.0.2). They are network
# namespaces with a link named wire between them, and go when the script ends.
# Usage: two_machines.sh SCRIPT [ARGUMENT...]. The status is 77 if namespaces cannot be made.
set -euo pipefail

if [[ -z ${INSIDE_TWO_MACHINES:-} ]]; then
  isolate=(unshare --net --mount)
  ((EUID == 0)) || isolate+=(--map-root-user)
  if ! reason=$("${isolate[@]}" ip link add one type veth peer name other 2>&1); then
    echo "No network namespaces can be made here: $reason" >&2
    exit 77
  fi
  INSIDE_TWO_MACHINES=1 exec "${isolate[@]}" "$0" "$@"
fi

mount -t tmpfs none /run
ip netns add alpha
ip netns add beta
ip link add wire netns alpha type veth peer name wire netns beta
for machine in alpha:1 beta:2; do
  ip -n "${machine%:*}" address add "10.9.0.${machine#*:}/24" dev wire
  ip -n "${machine%:*}" link set wire up
  ip -n "${machine%:*}" link set lo up
done
# UCX passes over a link that has no carrier yet.
until ip -n alpha link show wire | grep -q 'state UP' && ip -n beta link show wire | grep -q 'state UP'; do
  sleep 0.02
done

# on MACHINE COMMAND...
on() {
  # shellcheck disable=SC2016  # They are the inner shell's.
  ip netns exec "$1" unshare --uts bash -c 'hostname "$0" && exec "$@"' "$@"
}

# Starts two PEs of a command on each machine, as torchrun would. Gives the highest status.
launch() {
  local rank machines=(alpha alpha beta beta) pids=() pid status highest=0
  for rank in 0 1 2 3; do
    RANK=$rank LOCAL_RANK=$((rank % 2)) WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 MASTER_ADDR=10.9.0.1 MASTER_PORT=29500 TEST_PES_PER_MACHINE=2 \
      on "${machines[rank]}" "$@" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do
    wait "$pid" && status=0 || status=$?
    highest=$((status > highest ? status : highest))
  done
  return $highest
}

export -f on launch
exec bash -c "$1" bash "${@:2}"
