#!/usr/bin/env bash
# Builds the library inside a user's project, through FetchContent. Usage: fetched.sh ANYSHMEM_TOOL
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$CMAKE" -S consumer -B fetched -DFETCH_FROM="$root" -DANYSHMEM_CUDA=OFF -DANYSHMEM_HIP=OFF \
  -DCMAKE_PROJECT_AnySHMEM_INCLUDE="$root/tests/package/quick_build.cmake"
"$CMAKE" --build fetched --target ring
"$1" run -n 2 fetched/ring
# The user's project keeps its own build type, and its own packaging.
grep -x CMAKE_BUILD_TYPE:STRING= fetched/CMakeCache.txt
test ! -e fetched/CPackConfig.cmake
