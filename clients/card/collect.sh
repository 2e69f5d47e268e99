#!/usr/bin/env bash
# collect.sh BUILD [ARGUMENT...]: tests and times that build, into BUILD/results and BUILD/lacuna-card.tar.gz.
# The arguments go to lacuna-bench. A step that fails does not stop the others, but makes the status 1.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
shift
sizes=$root/matrices/spmm.yaml
bench=$build/bin/lacuna-bench
results=$build/results
archive=$build/lacuna-card.tar.gz
# The earlier results stay until these are whole.
staging=$(mktemp -d "$build/results.XXXXXX")
trap 'rm -rf "$staging"' EXIT
new=$staging/results
mkdir "$new"

# step NAME COMMAND...: its output goes to the terminal and to NAME.txt.
step() {
  local status=0
  echo "== $1" >&2
  "${@:2}" 2>&1 | tee "$new/$1.txt" || status=$?
  if ((status == 0)); then echo "$1: passed"; else echo "$1: FAILED with status $status"; fi >>"$new/summary.txt"
}

describe_software() {
  sed -n 's/^PRETTY_NAME="\(.*\)"$/system: \1/p' /etc/os-release
  echo "kernel: $(uname -r)"
  echo "commit: $(git -C "$root" describe --always --dirty 2>/dev/null || echo unknown)"
  find "$build/CMakeFiles" -maxdepth 2 -name 'CMake*Compiler.cmake' -exec \
    sed -n 's/^set(CMAKE_\(CXX\|HIP\|CUDA\)_COMPILER_\(ID\|VERSION\) "\(.*\)")$/\1 compiler: \3/p' {} +
}

literal() { printf %s "$1" | sed 's/[][\\.*^$|]/\\&/g'; }

# Paths may be in any file. Names are replaced in the logs alone, since a machine may be called after its GPU.
remove_personal_facts() {
  local paths=(-e "s|$(literal "$build")|BUILD|g" -e "s|$(literal "$root")|LACUNA|g")
  [[ ${HOME:-/} == / ]] || paths+=(-e "s|$(literal "$HOME")|HOME|g")
  sed -i "${paths[@]}" "$new"/*
  sed -i -e "s|\\b$(literal "$(uname -n)")\\b|MACHINE|g" -e "s|\\b$(literal "$(id -un)")\\b|USER|g" "$new"/*-log.txt
}

# The facts, and the overheads, are of the device that is swept.
device=()
[[ ! " $* " =~ \ --device[=\ ]([a-z0-9]+) ]] || device=(--device "${BASH_REMATCH[1]}")

step software describe_software
step device "$bench" --device-info "${device[@]}"
step tests-log ctest --test-dir "$build" --verbose
step overheads "$bench" --overheads "${device[@]}"
step candidates-log "$bench" "$sizes" --tune "$new/tuning.txt" --candidates "$new/candidates.csv" "$@"
[[ ! -f $new/tuning.txt ]] || export LACUNA_TUNING_FILE=$new/tuning.txt
step sweep-log "$bench" "$sizes" --verify --peers --csv "$new/times.csv" --report "$new/report.html" "$@"

remove_personal_facts
tar --create --gzip --file "$staging/archive" --directory "$staging" --owner=0 --group=0 --numeric-owner results
mv "$staging/archive" "$archive"
mkdir -p "$results"
mv "$new"/* "$results"

{
  cat "$results/summary.txt"
  echo "Please send us $archive. It holds the files of $results, where report.html has the times."
  echo "LACUNA_TUNING_FILE=$results/tuning.txt gives your programs the same kernels."
} >&2
! grep --quiet FAILED "$results/summary.txt"
