# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts. It moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(g++ ninja-build pkg-config libboost-context-dev libcli11-dev libhwloc-dev libpmix-dev
  libucx-dev nlohmann-json3-dev)
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" iproute2 libgmock-dev libgtest-dev libopenmpi-dev openmpi-bin)
# Debian's HIP 5.2 needs macros and a device library that clang 22 has dropped.
HIP_PACKAGES=(clang-19 clang-tools-19 lld-19 llvm-19 libamdhip64-dev rocm-device-libs)

stage() { printf '\n== %s (at %(%T)T)\n' "$1"; }

# Installs those of the named Debian or Ubuntu packages that are missing.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so these are taken to be installed: $*" >&2
    return
  fi
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  # apt fails where it could wait for another script's.
  local as_root=(flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  # They may be there in another form, and the build says what it cannot do without.
  if ! { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null; }; then
    echo "Could not install ${missing[*]}; trying without" >&2
  fi
}

# Prints the target that kernels can run on here: cuda, hip or cpu64.
best_target() {
  if command -v nvcc >/dev/null && nvidia-smi -L &>/dev/null; then
    echo cuda
  elif command -v hipconfig >/dev/null && [[ -e /dev/kfd ]]; then
    echo hip
  else
    echo cpu64
  fi
}

# Configures build/ for the CPU and for that target. Arguments go to CMake.
configure() {
  local cuda=OFF hip=OFF
  [[ $(best_target) != cuda ]] || cuda=ON
  [[ $(best_target) != hip ]] || hip=ON
  cmake -S . -B build -G Ninja -DANYSHMEM_CUDA=$cuda -DANYSHMEM_HIP=$hip "$@"
}

# Ninja's own default would start more compilers than there are cores, and some take a gigabyte.
build() { cmake --build "$1" --parallel "$(nproc)" "${@:2}"; }

export PATH=$PATH:/usr/local/cuda/bin:/opt/rocm/bin
