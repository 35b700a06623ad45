#!/usr/bin/env bash
# Installs a build, moves the prefix, and builds and runs programs against it in each way.
# Usage: installed.sh BUILD_FOLDER WITH_CPU. It uses $MPIRUN too, if that is set.
# shellcheck disable=SC2046  # pkg-config gives several words.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
build=$1 with_cpu=$2

"$CMAKE" --install "$build" --prefix installed >/dev/null
mv installed moved
export PATH=$work/moved/bin:$PATH PKG_CONFIG_PATH=$work/moved/lib/pkgconfig
if grep -rF -e "$root" -e "$build" -e "$work" moved/lib/{cmake,pkgconfig}; then exit 1; fi
examples=$work/moved/share/doc/anyshmem/examples

"$CMAKE" -S consumer -B found -DCMAKE_PREFIX_PATH="$work/moved" -DGPU_TARGETS=gfx90a \
  -DKERNEL_PROGRAM="$examples/first_put.cpp"
"$CMAKE" --build found
"$CXX" -std=c++17 -fPIC -c consumer/ring.cpp $(pkg-config --cflags anyshmem)
"$CXX" ring.o $(pkg-config --libs anyshmem) -o ring
"$CXX" ring.o moved/lib/librocshmem.a -o ring_static
# The shared object holds the whole program, main included.
"$CXX" -shared -Wl,--no-undefined ring.o moved/lib/librocshmem.a -o ring.so
"$CXX" "$work/ring.so" -o ring_shared

for pes in 1 2 8; do
  for program in found/ring ./ring ./ring_static ./ring_shared; do anyshmem run -n $pes $program; done
  if [ -n "${MPIRUN:-}" ]; then "$MPIRUN" -n $pes ./ring; fi
done

if ((with_cpu)); then
  "$CXX" -std=c++17 -DANYSHMEM_CPU_WAVE_SIZE=32 "$examples/moe.cpp" $(pkg-config --cflags --libs anyshmem-cpu) -o moe
  for program in found/kernel_program ./moe; do anyshmem run -n 2 $program; done
fi

printf '%s\n' moved/include/rocshmem/*.hpp | xargs -P "$CMAKE_BUILD_PARALLEL_LEVEL" -I{} \
  "$CXX" -std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Imoved/include -include {} -xc++ /dev/null
anyshmem bench --suite host --quick --rounds 1 --only fetch-add | grep fetch-add
