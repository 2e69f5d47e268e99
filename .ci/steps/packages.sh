# shellcheck shell=bash
# The tools that only CI needs. lacuna.sh installs the project's own dependencies, and so is tested on that too.
# wavesim's are here because it runs while the step amd may be using apt.
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  ccache clang-{19,22} clang-format-22 clang-tidy-22 clang-tools-{19,22} dpkg-dev file flake8 g++-11 git jq \
  libclang-rt-{19,22}-dev libomp-22-dev lld-{19,22} llvm-22 mypy pkgconf python3 shellcheck
