# shellcheck shell=bash disable=SC2034
# Sourced by the package tests. It moves to an empty folder outside the checkout, and copies a user's
# project there. They take $CMAKE and $CXX from the environment.
set -euxo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/package/consumer" .
renice -n 10 $$ # Tests with deadlines run beside these.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
