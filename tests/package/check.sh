#!/usr/bin/env bash
# Installs a build, moves the prefix, and builds and runs programs against it in each way.
# Usage: check.sh CMAKE COMPILER BUILD_FOLDER. It uses $MPIRUN too, if that is set.
# shellcheck disable=SC2046  # pkg-config gives several words.
set -euxo pipefail
cmake=$1 cxx=$2 build=$3
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$cmake" --install "$build" --prefix installed >/dev/null
mv installed moved
export PATH=$work/moved/bin:$PATH PKG_CONFIG_PATH=$work/moved/lib/pkgconfig

"$cmake" -S "$here" -B consumer -DCMAKE_CXX_COMPILER="$cxx" -DCMAKE_PREFIX_PATH="$work/moved" -DGPU_TARGETS=gfx90a
"$cmake" --build consumer
"$cxx" -std=c++17 "$here/ring.cpp" $(pkg-config --cflags --libs anyshmem) -o ring
"$cxx" -std=c++17 "$here/ring.cpp" -Imoved/include moved/lib/librocshmem.a -o ring_static
"$cxx" -std=c++17 -fPIC -shared -Wl,--no-undefined "$here/ring.cpp" -Imoved/include moved/lib/librocshmem.a -o ring.so

for pes in 1 2 8; do
  for program in consumer/ring ./ring ./ring_static; do anyshmem run -n $pes $program; done
  if [ -n "${MPIRUN:-}" ]; then "$MPIRUN" -n $pes ./ring; fi
done

if [ -e consumer/halo ]; then
  "$cxx" -std=c++17 -O1 "$here/../../examples/halo.cpp" $(pkg-config --cflags --libs anyshmem-cpu) -o halo
  for program in consumer/halo ./halo; do anyshmem run -n 2 $program; done
fi

for header in moved/include/rocshmem/*.hpp; do
  "$cxx" -std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -Imoved/include -include "$header" -xc++ /dev/null
done
anyshmem bench --suite host --quick --rounds 1 --only fetch-add | grep fetch-add
