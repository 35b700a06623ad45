#!/usr/bin/env bash
# Compiles probes.cpp for NVIDIA and AMD GPUs, and checks the emitted code.
# Usage: check.sh BUILD_FOLDER ROCM_FOLDER. It needs nvcc, clang 19 and FileCheck 19.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
probes=$here/probes.cpp
flags=(-std=c++17 -O3 -I"$here/../../include" -I"$1/include")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Fails if any line of the file matches.
forbid() {
  if grep -E "$2" "$3"; then
    echo "$3: $1" >&2
    exit 1
  fi
}

nvcc -x cu "${flags[@]}" -arch=sm_90 -ptx "$probes" -o "$work/probes.ptx"
FileCheck-19 --dump-input=never --check-prefix=PTX "$probes" <"$work/probes.ptx"
forbid "an access or fence below system scope" '(fence|membar|atom|red|ld|st)\S*\.(cta|cluster|gpu|gl)\b' "$work/probes.ptx"
for arch in sm_80 sm_90 sm_100; do
  nvcc -x cu "${flags[@]}" -arch=$arch -cubin -Xptxas -v "$probes" -o /dev/null 2>"$work/$arch"
  grep -q ' 0 bytes stack frame' "$work/$arch"
  forbid "a stack or a spill" '[1-9][0-9]* bytes (stack|spill)' "$work/$arch"
done
forbid "too many registers for 1024 threads" 'Used (6[5-9]|[7-9][0-9]|[0-9]{3}) registers' "$work/sm_90"

for arch in gfx90a gfx942 gfx1030; do
  clang++-19 -x hip --rocm-path="$2" "${flags[@]}" --offload-arch=$arch --cuda-device-only -S "$probes" \
    -Wno-unused-command-line-argument -o "$work/$arch"
  FileCheck-19 --dump-input=never --check-prefix=AMD "$probes" <"$work/$arch"
  grep -q 'private_segment_fixed_size: 0' "$work/$arch"
  forbid "a stack or a spill" '(private_segment_fixed_size|spill_count): +[1-9]|dynamic_stack: +true' "$work/$arch"
done
FileCheck-19 --dump-input=never --check-prefix=GFX942 "$probes" <"$work/gfx942"
echo "The emitted code is as it should be"
