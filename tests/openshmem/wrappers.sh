#!/usr/bin/env bash
# Installs a build, and makes and runs C programs with oshcc, oshc++ and oshrun.
# Usage: wrappers.sh CMAKE BUILD_FOLDER
set -euxo pipefail
cmake=$1 build=$2
program=$(cd "$(dirname "$0")" && pwd)/program
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A prefix that has another implementation keeps it, and ours is there under its own names.
mkdir -p shared/bin shared/include
echo '#error theirs' | tee shared/bin/oshcc >shared/include/shmem.h
ln -s nowhere shared/bin/oshrun
"$cmake" --install "$build" --prefix shared >/dev/null
[[ $(cat shared/bin/oshcc shared/include/shmem.h) == $'#error theirs\n#error theirs' && -L shared/bin/oshrun ]]
shared/bin/anyshmem-cc -fsyntax-only "$program/faults.c"

# An earlier installation of ours is replaced.
mkdir -p installed/bin
echo AnySHMEM >installed/bin/oshcc
"$cmake" --install "$build" --prefix installed >/dev/null
mv installed "moved here"
export PATH="$work/moved here/bin:$PATH"

cp "$program"/* .
make -j2
oshcc --version
oshcc -no-pie -fno-pie old.c -o fixed
oshcc -Wl,-z,norelro old.c -o no_relro
cc -I"moved here/include" -c old.c -o plain.o
c++ plain.o "moved here/lib/librocshmem.a" -o static

for program in old fixed no_relro static; do [[ $(oshrun -np 3 ./$program) == 33 ]]; done
[[ $(./old) == 10 ]]
for program in generic generic_cxx; do [[ $(oshrun -n 2 ./$program) == 16 ]]; done
[[ $(oshrun -n 2 ./profiled) == 2 ]]

# Usage: expect STATUS PATTERN COMMAND..., whose errors are one line.
expect() {
  local status=0
  "${@:3}" 2>errors >/dev/null || status=$?
  cat errors
  [[ $status == "$1" && $(wc -l <errors) == 1 ]] && grep -Eq "$2" errors
}
expect 1 'shmem_int_p: called before shmem_init' ./faults early
fault=(oshrun -n 2 ./faults)
expect 1 'shmem_int_p: address .* is not symmetric; allocate it with shmem_malloc' "${fault[@]}" stack
expect 1 "shmem_putmem: .* past the end of the program's variables" "${fault[@]}" overrun
expect 1 'shmem_free: .* is not a block of the symmetric heap' "${fault[@]}" free
expect 1 "shmem_int_broadcast: root 9 is outside the team's ranks" "${fault[@]}" root
expect 1 'shmem_barrier: the active set .* is not within PEs 0 to 1' "${fault[@]}" set
expect 1 'on SHMEM_TEAM_WORLD: PE . called shmem_malloc of .000 bytes' "${fault[@]}" sizes
expect 1 "shmem_ctx_int_p: the context's team was destroyed" "${fault[@]}" context
expect 1 'putmem_on_stream: .* is a global or static variable' oshrun -n 2 ./stream
expect 7 'PE 1 called shmem_global_exit\(7\)' "${fault[@]}" exit

expect 0 'AnySHMEM_v.*, OpenSHMEM 1.5' env SMA_VERSION=y SHMEM_SYMMETRIC_SIZE=' 20KK' "${fault[@]}"
expect 1 'SMA_SYMMETRIC_SIZE="much": expected a size' env SMA_SYMMETRIC_SIZE=much "${fault[@]}"
[[ $(SHMEM_INFO=1 "${fault[@]}" 2>&1 | grep -c SHMEM_SYMMETRIC_SIZE) == 1 ]]

echo '#include <shmem.h>
char array[1 << 20];
int main(void) { shmem_init(); shmem_finalize(); return array[0]; }' | oshcc -xc - -o other
# shellcheck disable=SC2016
expect 0 'variables are not symmetric: PEs 0 and 1 run different programs' \
  oshrun -n 2 sh -c 'if [ "$ROCSHMEM_RUN_PE" = 0 ]; then exec ./other; else exec ./faults; fi'
