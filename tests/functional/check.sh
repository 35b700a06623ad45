#!/usr/bin/env bash
# Installs a build, moves the prefix, and checks rocshmem_functional_tests and driver.sh as a user
# sees them. Usage: check.sh CMAKE BUILD_FOLDER. It uses $MPIRUN too, if that is set.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$1" --install "$2" --prefix installed >/dev/null
mv installed moved
tests=$work/moved/bin/rocshmem_functional_tests
driver=$work/moved/share/anyshmem/driver.sh
export SLR_NP=2

fail() {
  printf 'line %s: %s\nThe last command printed:\n' "${BASH_LINENO[1]}" "$1"
  cat out
  exit 1
}

# Runs a command, which must end with that status. What it prints goes to the file "out".
run() {
  local status=0
  "${@:2}" >out 2>&1 || status=$?
  ((status == $1)) || fail "status $status, not $1"
}

# That many lines of the output must match the extended regular expression.
expect_lines() { [[ $(grep -cE -- "$2" out) == "$1" ]] || fail "not $1 lines with: $2"; }

# Compares the output, passed through a command, with the standard input.
expect_exactly() { diff - <("$@" <out) || fail "the lines above differ"; }

numbered() {
  local number=$1 name
  for name in "${@:2}"; do echo "$((number++)) $name"; done
}

numbers_and_names_are_rocshmems() {
  run 0 "$tests" --list
  # shellcheck disable=SC2016  # They are awk's.
  expect_exactly awk '{print $1, $2}' < <(
    numbered 0 {Get,Put}{,NBI} AMO_{FAdd,FInc,Fetch,FCswap,Add,Inc,Cswap} Init PingPong RandomAccess \
      BarrierAll SyncAll TeamSync Collect Team{FCollect,AllToAll,AllToAllv} ShmemPtr P G \
      {WG,WAVE}{Get,Put}{,NBI} Team{Broadcast,Reduction} TeamCtx{Get,Put}{,NBI} TeamCtxInfra
    numbered 40 AMO_{Set,Swap,FetchAnd,FetchOr,FetchXor,And,Or,Xor} PingAll {,WG,WAVE}PutSignal \
      {,WG,WAVE}PutSignalNBI {,WG,WAVE}SignalFetch TeamWGBarrier DefaultCTX{Get,GetNBI,Put,PutNBI,P,G} \
      {WAVE,WG}BarrierAll {WAVE,WG}SyncAll Team{,WAVE}Barrier Team{WAVE,WG}Sync \
      TeamCtxInfra{Single,Block,OddEven} \
      {TeamAlltoallmem,BarrierAll,TeamBroadcastmem,Getmem,Putmem,PutmemSignal,SignalWaitUntil}OnStream \
      Flood{Put,PutNBI,P,Get,GetNBI,G} HipModuleInit Flood{Add,FAdd,WaitAmo} DeviceBitcode LibraryInfo \
      TeamCtxSharedInfra {Quiet,SyncAll}OnStream TeamCtxSubsetParentInfra \
      FenceOrder{PutWaveSignal,PutLargeSmall,Fanout,PutWaveNbiChunks} \
      TilePut{Contiguous,RowMajor,ColumnMajor,Arbitrary,WaveContiguous,WGContiguous} \
      TileGet{,WG}Contiguous Tile{Put,Get}1D TileGet{WaveContiguous,RowMajor,ColumnMajor,Arbitrary} \
      ReduceOnStream HostCtxCreate TeamSplit2D HostTeamSyncBarrier \
      Host{Putmem,Getmem,AmoFAdd,AmoFCswap,CtxPutmem,CtxGetmem,IntAmoFAdd,IntAmoFCswap} \
      HostAmo{AllPes,Self,Add} Tile{Broadcast,Allgather}{,Wave,WG} Host{WaitUntil,Test} \
      HostWaitUntil{All,Any,Some} HostWaitUntil{All,Any,Some}Vector HostWaitUntil{All,Any,Some}Status \
      TeamReduceScatter {Broadcast,AllToAll,Fcollect,Reduce,TeamReduceScatter}Wave
  )
}

output_has_rocshmems_form() {
  run 0 "$tests" -a wgPUT -w 3 -z 8 -s 5 -n 7
  expect_exactly sed -E 's/([ 0-9]{17}\.[0-9]{2}){3}$/timings/' <<END
### Creating Test:	Blocking WG level Puts	B=ipc PE=2 W=3 Z=8 ###
# Volume (B)   Msg Size (B)   # of timed Msgs        Latency (us)    Bandwidth (GB/s)    Msg Rate (Msg/s)
3              1              21             timings
6              2              21             timings
12             4              21             timings
END
  run 0 "$tests" -a 11
  expect_exactly cat <<<$'### Creating Test:\tInit\tB=ipc PE=2 W=1 Z=64 ###'
}

flags_set_sizes_and_loops() {
  run 0 "$tests" -a Put -w 2 -z 2 -v 262144 -nloop 3 -nlarge 2
  expect_lines 17 '^[0-9]'
  expect_lines 1 '^131072 +32768 +12 '
  expect_lines 1 '^262144 +65536 +8 '
}

every_test_notices_corrupted_data() {
  run 1 "$tests" -a all -z 4 -s 8 -n 1 -nskip 0 -corrupt
  expect_lines 1 '^### 0 passed, (0 skipped, 154|1 skipped, 153) failed ###$'
  expect_lines 1 '^FAILED: Put on PE 1: data: element 3 is [0-9]+, not [0-9]+$'
  run 0 "$tests" -a Put -s 8 -corrupt -noverif
}

unique_id_starts_a_second_job() {
  TEST_UUID=0 ROCSHMEM_DEBUG_LEVEL=INFO run 0 "$tests" -a Init
  expect_lines 1 'PE 1 of 2 has'
  TEST_UUID=1 ROCSHMEM_DEBUG_LEVEL=INFO run 0 "$tests" -a Init
  expect_lines 2 'PE 1 of 2 has'
}

modules_are_found_or_skipped() {
  run 0 "$tests" -a HipModuleInit
  rm moved/libexec/anyshmem/functional_ring_*
  run 125 "$tests" -a HipModuleInit
  expect_lines 1 '^SKIPPED: HipModuleInit: .* is missing$'
  run 0 "$tests" -a HipModuleInit,Init
  expect_lines 1 '^### 1 passed, 1 skipped, 0 failed ###$'
  run 0 "$driver" "$tests" "hipmodule_init 2 1 1" logs
  expect_lines 1 '^0 passed, 1 skipped, 0 failed$'
}

refused() {
  run 2 "$tests" "${@:2}"
  expect_lines 1 "^rocshmem_functional_tests: $1"
}

bad_requests_are_refused() {
  refused '"-q" is not a flag' -q
  refused '-w needs a value' -w
  refused '-z takes a whole number from 1 to 1024, not "1025"' -z 1025
  refused '-s takes a whole number .* not "1k"' -s 1k
  refused '-nloop takes a whole number .* not "-1"' -nloop -1
  refused '-localbuftype takes heap, .* not "stack"' -localbuftype stack
  refused 'there is no test "39"' -a 39
  refused '-v 63 is less than a byte for each of 64 messages' -v 63
  SLR_NP=3 refused 'Put needs 2 PEs, not 3' -a 2
  SLR_NP=0 refused 'SLR_NP takes a whole number'
  TEST_UUID=yes refused 'TEST_UUID takes a whole number'
  ROCSHMEM_HEAP_SIZE=1M refused 'the heap has no room' -a Put
  ROCSHMEM_MAX_NUM_TEAMS=2 refused 'a team cannot be made' -a TeamBroadcast -w 3
}

script_runs_a_test_or_a_case() {
  run 0 "$driver" "$tests" library_info logs
  expect_lines 1 '^6 passed, 0 skipped, 0 failed$'
  run 0 "$driver" "$tests" "fcollect 3 2 8 16" logs
  run 0 cat logs/teamfcollect_n3_w2_z8_16B.log
  expect_lines 1 'Fcollect Test.B=ipc PE=3 W=2 Z=8 ###$'
  expect_lines 2 '^32 +16 '
  run 1 "$driver" "$tests" "put 3 1 1" logs
  expect_lines 1 '^FAILED +put_n3_w1_z1, with status 2'
  run 2 "$driver" "$tests" nothing logs
  expect_lines 1 'neither a suite nor a test'
  run 2 "$driver" "$tests" "put 2" logs
  expect_lines 1 'is not a suite, a test or'
}

# The script's choices show in a stand-in that lists the real tests and runs none.
script_knows_suites_and_aliases() {
  SLR_NP='' "$tests" --list >list
  printf '#!/bin/sh\nexec cat list\n' >lister
  chmod +x lister
  local pair
  for pair in rma:24 put:12 get:12 amo:15 sigops:9 coll:24 stream:10 tile:20 host:24 other:28; do
    run 0 "$driver" ./lister "${pair%:*}" logs
    expect_lines "${pair#*:}" '_n2_w1_z1_'
  done
  for pair in flood_put:floodput tile_put_1d:tileput1d alltoall:teamalltoall 33:teamreduction \
    fence_fanout:fenceorderfanout teamctxblockinfra:teamctxinfrablock; do
    run 0 "$driver" ./lister "${pair%:*} 2 1 1" logs
    expect_exactly cat <<<"passed   ${pair#*:}_n2_w1_z1"$'\n1 passed, 0 skipped, 0 failed'
  done
}

mpirun_starts_it_too() {
  TEST_UUID=1 run 0 "$MPIRUN" -n 3 "$tests" -a Init
  expect_lines 1 'PE=3'
  echo 'localhost slots=2' >hosts
  PATH=$(dirname "$MPIRUN"):$PATH SLR_NP='' run 0 "$driver" "$tests" "hostputmem 2 1 1 8" logs hosts
}

numbers_and_names_are_rocshmems
output_has_rocshmems_form
flags_set_sizes_and_loops
every_test_notices_corrupted_data
unique_id_starts_a_second_job
bad_requests_are_refused
script_runs_a_test_or_a_case
script_knows_suites_and_aliases
modules_are_found_or_skipped
[[ -z ${MPIRUN:-} ]] || mpirun_starts_it_too
