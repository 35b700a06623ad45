#!/usr/bin/env bash
# Compiles the probes for NVIDIA and AMD GPUs, and checks the emitted code.
# Usage: check.sh BUILD_FOLDER ROCM_FOLDER. It needs nvcc, clang 19 and LLVM 22's tools.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
flags=(-std=c++17 -O3 -I"$here/../../include" -I"$1/include")
rocm=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Fails if any line of the file matches.
forbid() {
  if grep -E "$2" "$3"; then
    echo "$3: $1" >&2
    exit 1
  fi
}

# check SOURCE MOST_REGISTERS
check() {
  local probes=$here/$1 arch
  nvcc -x cu "${flags[@]}" -arch=sm_90 -ptx "$probes" -o "$work/probes.ptx"
  FileCheck-22 --dump-input=never --check-prefix=PTX "$probes" <"$work/probes.ptx"
  forbid "an access or fence below system scope" '(fence|membar|atom|red|ld|st)\S*\.(cta|cluster|gpu|gl)\b' "$work/probes.ptx"
  nvcc -x cu "${flags[@]}" -arch=sm_80 -cubin -Xptxas -v "$probes" -o /dev/null 2>"$work/sm_80"
  for arch in sm_90 sm_100; do ptxas -v -arch=$arch "$work/probes.ptx" -o /dev/null 2>"$work/$arch"; done
  for arch in sm_80 sm_90 sm_100; do
    grep -q ' 0 bytes stack frame' "$work/$arch"
    forbid "a stack or a spill" '[1-9][0-9]* bytes (stack|spill)' "$work/$arch"
  done
  awk -v most="$2" '$4 == "Used" && $5 > most { print "more than " most " registers: " $0; exit 1 }' "$work/sm_90"

  for arch in gfx90a gfx942 gfx1030; do
    clang++-19 -x hip --rocm-path="$rocm" "${flags[@]}" --offload-arch=$arch --cuda-device-only -S "$probes" \
      -Werror -Wno-unused-command-line-argument -o "$work/$arch"
    FileCheck-22 --dump-input=never --check-prefix=AMD "$probes" <"$work/$arch"
    grep -q 'private_segment_fixed_size: 0' "$work/$arch"
    forbid "a stack or a spill" '(private_segment_fixed_size|vgpr_spill_count): +[1-9]|dynamic_stack: +true' "$work/$arch"
  done
  FileCheck-22 --dump-input=never --check-prefix=GFX942 "$probes" <"$work/gfx942"
}

check probes.cpp 64 # A block of 1024 threads has no more.
grep -A3 "entry function 'scalar'" "$work/sm_90" | grep -qE 'Used ([12][0-9]|3[0-2]) registers' ||
  { echo "a kernel with scalar calls has more than 32 registers" >&2 && exit 1; }
check collectives.cpp 80

# nvcc also compiles plain C++, in which the CPU target's calls must keep their bodies.
echo 'void kernel(int* to) { rocshmem::rocshmem_int_put_wg(to, to, 1, 0); }' >"$work/plain.cpp"
nvcc "${flags[@]}" -DANYSHMEM_CPU_KERNELS -I"$here/../../include/anyshmem/shim" -include rocshmem/rocshmem.hpp \
  -c "$work/plain.cpp" -o "$work/plain.o"
grep -q put_far <(nm -Cu "$work/plain.o") || { echo "nvcc has dropped a call from plain C++" >&2 && exit 1; }

# Callers of the bitcode find these by name.
for bitcode in "$1"/lib/librocshmem_device_{sm_90,gfx942}.bc; do
  llvm-dis-22 "$bitcode" -o "$work/bitcode.ll"
  forbid "a call into NVIDIA's libdevice" '^declare.* @__nv_' "$work/bitcode.ll"
  for line in '^@ROCSHMEM_CTX_DEFAULT = .*addrspace\(1\)' '^@ROCSHMEM_TEAM_WORLD = .*addrspace\(4\)' \
    '^define.* @rocshmem_'{my_pe,ptr,fence_pe,putmem_signal_wg,long_wait_until,barrier_all_wave}'\(' \
    '^define.* @rocshmem_'{float_sum_reduce,ctx_alltoallmem,ctx_broadcastmem}'_wg\('; do
    grep -qE "$line" "$work/bitcode.ll" || { echo "$bitcode lacks $line" >&2 && exit 1; }
  done
done
echo "The emitted code is as it should be"
