#!/usr/bin/env bash
# collect_test.sh LACUNA_BENCH: collects from a build whose one test fails, and prints personal facts as it does so.
set -euo pipefail

export HOME
HOME=$(mktemp -d -t 'ada.l[o]velace.XXXXXX')
trap 'rm -rf "$HOME"' EXIT
build=$HOME/build
mkdir -p "$build"/{bin,CMakeFiles}
ln -s "$1" "$build/bin/lacuna-bench"
cat >"$build/CTestTestfile.cmake" <<END
add_test(broken sh -c "echo wrong result in $HOME/notes of $(id -un) on $(uname -n); exit 1")
END

fail() {
  echo "FAILED: $*"
  exit 1
}

status=0
"$(dirname "$0")/collect.sh" "$build" --device host --set small >"$HOME/log" 2>&1 || status=$?
((status == 1)) || fail "the status is $status, after $(cat "$HOME/log")"

cd "$HOME"
tar --extract --file "$build/lacuna-card.tar.gz"
[[ $(grep FAILED results/summary.txt) == tests-log:* ]] || fail "the summary is $(cat results/summary.txt)"
grep --quiet 'wrong result in HOME/notes of USER on MACHINE' results/tests-log.txt || fail "no result of the test"
grep --quiet '^architecture: ' results/device.txt || fail "no facts of the device"
for table in candidates times; do
  (($(wc -l <results/$table.csv) > 2)) || fail "no rows in $table.csv"
done
! grep --recursive --fixed-strings velace results || fail "a path is in the archive"
[[ $(tar --list --verbose --file "$build/lacuna-card.tar.gz" | awk '{ print $2 }' | sort -u) == 0/0 ]] ||
  fail "the archive names an owner"
