#!/usr/bin/env bash
# Runs rocshmem_functional_tests over a suite, with one job and one log for each case.
set -euo pipefail

usage() {
  cat <<END
Usage: $0 EXECUTABLE WHAT LOG_FOLDER [HOSTFILE]

WHAT is a suite, a test, or one case: "TEST PES WORK_GROUPS THREADS [LARGEST_MESSAGE]".
The suites are all, rma, put, get, amo, sigops, coll, stream, tile, host and other.
A test is a number or a name from EXECUTABLE --list; letter case and underscores do not count.
With a host file, mpirun starts the jobs.
END
}

refuse() {
  echo "driver.sh: $1" >&2
  exit 2
}

# Patterns for the tests' names. Those that none matches make up the suite "other".
readonly contexts_and_scopes='^(WG|WAVE|TeamCtx|DefaultCTX)?'
declare -rA suites=(
  [put]="$contexts_and_scopes(Put|PutNBI|P)$"
  [get]="$contexts_and_scopes(Get|GetNBI|G)$"
  [rma]="$contexts_and_scopes((Put|Get)(NBI)?|P|G)$"
  [amo]='^AMO_'
  [sigops]='^(WG|WAVE)?(PutSignal|SignalFetch)'
  [coll]='^(Team)?(WG|WAVE)?(Barrier|Sync|F?[Cc]ollect|AllToAll|Broadcast|Reduc)(All|v|e|tion|eScatter)?(Wave)?$'
  [stream]='OnStream$'
  [tile]='^Tile'
  [host]='^Host'
)

# Work-groups, threads and largest message of each test's cases: a thread alone, part-filled waves,
# and the largest work-group.
readonly shapes=('1 1 1048576' '3 100 16384' '2 1024 64')
readonly skipped_status=125

# What is left of a name once the parts that its aliases leave out or move are gone.
short_name() {
  local name=${1,,}
  name=${name//_/}
  [[ ! $name =~ ^team((fcollect|alltoall|broadcast|reduc).*) ]] || name=${BASH_REMATCH[1]}
  [[ ! $name =~ ^teamctxinfra(.+) ]] || name=teamctx${BASH_REMATCH[1]}infra
  short=${name/#fenceorder/fence}
}

is_in_suite() {
  local name=$1 suite=$2 pattern
  case $suite in
    all) ;;
    other) for pattern in "${suites[@]}"; do [[ ! $name =~ $pattern ]] || return 1; done ;;
    *) [[ $name =~ ${suites[$suite]} ]] ;;
  esac
}

# Fills `chosen` with the name of each test that the word stands for, and its numbers of PEs.
choose() {
  local word=$1 is_suite=$2 list number name pes
  list=$(SLR_NP='' "$executable" --list) || exit
  short_name "$word"
  local wanted=$short
  chosen=()
  while read -r number name pes _; do
    short_name "$name"
    if $is_suite; then
      is_in_suite "$name" "$wanted" || continue
    else
      [[ $wanted == "$number" || $wanted == "$short" ]] || continue
    fi
    chosen+=("$name ${pes/any/2 4}")
  done <<<"$list"
  ((${#chosen[@]})) || refuse "\"$word\" is neither a suite nor a test; $executable --list shows the tests"
}

run_case() {
  local name=$1 pes=$2 groups=$3 threads=$4 largest=${5:-}
  local label=${name,,}_n${pes}_w${groups}_z$threads${largest:+_${largest}B}
  local launcher=(env "SLR_NP=$pes") status=0
  [[ -z $hostfile ]] || launcher=(mpirun -n "$pes" --hostfile "$hostfile")
  "${launcher[@]}" "$executable" -a "$name" -w "$groups" -z "$threads" ${largest:+-s "$largest"} \
    </dev/null >"$logs/$label.log" 2>&1 || status=$?
  if ((status == 0)); then
    echo "passed   $label"
    ((++passed))
  elif ((status == skipped_status)); then
    echo "skipped  $label"
    ((++skipped))
  else
    echo "FAILED   $label, with status $status; see $logs/$label.log"
    ((++failed))
  fi
}

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  usage
  exit
elif (($# < 3 || $# > 4)); then
  usage >&2
  exit 2
fi
executable=$1 logs=$3 hostfile=${4:-}
read -ra request <<<"$2"
command -v -- "$executable" >/dev/null || refuse "cannot run \"$executable\""
[[ -z $hostfile || -r $hostfile ]] || refuse "cannot read \"$hostfile\""
[[ $2 =~ ^\ *[[:alnum:]_]+((\ +[0-9]+){3,4})?\ *$ ]] ||
  refuse "\"$2\" is not a suite, a test or \"TEST PES WORK_GROUPS THREADS [LARGEST_MESSAGE]\""

is_suite=false
word=${request[0],,}
if ((${#request[@]} == 1)) && [[ $word == all || $word == other || -v suites[$word] ]]; then is_suite=true; fi
choose "${request[0]}" $is_suite
mkdir -p -- "$logs"

passed=0 skipped=0 failed=0
for entry in "${chosen[@]}"; do
  read -r name pe_counts <<<"$entry"
  if ((${#request[@]} > 1)); then
    run_case "$name" "${request[@]:1}"
    continue
  fi
  for pes in $pe_counts; do
    # shellcheck disable=SC2086  # A shape is several arguments.
    for shape in "${shapes[@]}"; do run_case "$name" "$pes" $shape; done
  done
done
echo "$passed passed, $skipped skipped, $failed failed"
((failed == 0))
