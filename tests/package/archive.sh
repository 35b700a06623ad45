#!/usr/bin/env bash
# Has CPack make the archive, and runs the halo solver from it. Usage: archive.sh CPACK BUILD_FOLDER
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
cpack=$1 build=$2

"$cpack" --config "$build/CPackConfig.cmake" -B packed
mkdir unpacked
tar -xf packed/anyshmem-*.tar.gz -C unpacked --strip-components 1
rm -r packed

halo=unpacked/libexec/anyshmem/examples/halo_cpu64
unpacked/bin/anyshmem run -n 4 $halo | grep 'matches the serial solve'
test "$(ldd $halo | grep -c "librocshmem.* => $work/unpacked/")" = 2
cmp "$root/LICENSE" unpacked/share/doc/anyshmem/LICENSE
