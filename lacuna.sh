#!/usr/bin/env bash
# Sets up, builds and runs Lacuna on this machine.
set -euo pipefail

usage() {
  cat <<'END'
Usage: ./lacuna.sh COMMAND [ARGUMENT...]

  sweep     Time and verify the deepbench, resnet50 and bert sizes beside the peers. Arguments go to lacuna-bench.
  test      Run the tests. Arguments go to ctest.
  wavesim   Run the tests on the AMD kernels, lane by lane on the CPU, as each AMD chip. Arguments go to ctest.
  card      On a GPU: run the tests, time every candidate kernel, tune, and sweep every size with that tuning. It leaves
            build/PRESET/lacuna-card.tar.gz, for you to send us. Arguments go to lacuna-bench.

Each command installs what is missing (on Debian and Ubuntu) and builds in build/PRESET, for the GPUs that are present.

  LACUNA_PRESET       host, amd or nvidia. By default a GPU's preset if both the GPU and its compiler are present.
  LACUNA_CMAKE_ARGS   More arguments for the configure step, such as -DGPU_TARGETS=gfx942.
END
}

root=$(dirname "$(realpath "$0")")
sizes=$root/matrices/spmm.yaml
host_max_gflop=15 # all of deepbench and resnet50 and six rows of bert, in under a minute

packages=(g++ cmake ninja-build libopenblas-openmp-dev libgtest-dev libgmock-dev libyaml-cpp-dev libcli11-dev
  libfmt-dev nlohmann-json3-dev libeigen3-dev zlib1g-dev libarchive-dev)
wavesim_packages=(clang-22 libclang-rt-22-dev libomp-22-dev llvm-22)

say() { echo "lacuna.sh: $*" >&2; }
have() { command -v "$1" >/dev/null; }

install_missing() {
  if ! have apt-get; then
    say "this is not Debian or Ubuntu: if the build fails, install your system's packages for $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# A Ryzen's integrated GPU is often one that Lacuna does not serve.
served_amd_gpus() {
  local served
  served=$(grep -Eo '"gfx[0-9a-f]+"' "$root/library/arch/chips.hpp" | tr -d '"')
  { rocm_agent_enumerator 2>/dev/null || true; } | cut -d: -f1 | sort -u | { grep -Fx "$served" || true; }
}

# As LACUNA_CUDA_ARCHITECTURES names them. Every GPU from sm_80 on, but Hopper, runs the kernels of sm_80.
served_nvidia_gpus() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    awk '$1 == "9.0" { print "90a-real"; next } $1 + 0 >= 8 { print 80 }' | sort -u
}

preset_of_machine() {
  if have hipconfig && [[ -n $(served_amd_gpus) ]]; then
    echo amd
  elif have nvcc && [[ -n $(served_nvidia_gpus) ]]; then
    echo nvidia
  else
    echo host
  fi
}

# CMake's argument for the preset's GPUs in this machine. Without any, the preset builds for all that it serves.
present_targets() {
  case $preset in
    amd) served_amd_gpus | paste -sd';' | sed -n 's/^./-DGPU_TARGETS=&/p' ;;
    nvidia) served_nvidia_gpus | paste -sd';' | sed -n 's/^./-DLACUNA_CUDA_ARCHITECTURES=&/p' ;;
  esac
}

# build [TARGET]. Its output goes to standard error, which leaves standard output to the results.
build() {
  local cmake_args
  read -ra cmake_args <<<"$(present_targets) ${LACUNA_CMAKE_ARGS:-}"
  install_missing "${packages[@]}"
  say "building the $preset preset"
  cmake -S "$root" --preset "$preset" --log-level=WARNING "${cmake_args[@]}" >&2
  cmake --build "$build" --target "${1:-all}" >&2
}

run_tests() { (cd "$root" && ctest --preset "$preset" "$@"); }

sweep() {
  local limit=()
  build lacuna-bench
  if [[ $preset == host && " $* " != *" --max-gflop"* ]]; then
    limit=(--max-gflop "$host_max_gflop")
    say "on the CPU, rows of more than $host_max_gflop GFLOP (2·M·N·K·batch) are left out;" \
      "./lacuna.sh sweep --max-gflop inf runs them too"
  fi
  "$build/bin/lacuna-bench" "$sizes" --set deepbench --set resnet50 --set bert --verify --peers "${limit[@]}" "$@"
}

card() {
  if [[ $preset == host ]]; then
    say "found no served GPU with its compiler: that takes ROCm's rocm_agent_enumerator and hipconfig," \
      "or nvidia-smi and nvcc"
    exit 1
  fi
  build
  "$root/clients/card/collect.sh" "$build" "$@"
}

PATH=$PATH:${ROCM_PATH:-/opt/rocm}/bin:/usr/local/cuda/bin
command=${1:-}
shift || true
if [[ $command == wavesim ]]; then
  preset=wavesim
  packages+=("${wavesim_packages[@]}")
else
  preset=${LACUNA_PRESET:-$(preset_of_machine)}
fi
build=$root/build/$preset

case $command in
  sweep) sweep "$@" ;;
  card) card "$@" ;;
  detect) echo "-DLACUNA_BACKEND=$preset $(present_targets)" ;; # for clients/python/detect_backend.cmake
  test)
    build
    run_tests "$@"
    ;;
  wavesim)
    build
    run_tests --parallel "$(nproc)" "$@"
    ;;
  -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
