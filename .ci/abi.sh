#!/usr/bin/env bash
# Pins what compiled programs rely on: sonames, exported symbols, prototypes, enums, and the layout of structs.
#   .ci/abi.sh check PRESET    compares that preset's build and the headers with abi.txt
#   .ci/abi.sh update          builds the host's libraries, and writes abi.txt anew
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

pin=.ci/abi.txt
libraries=(lacuna lacuna_io lacuna_hipsparselt lacuna_cusparselt)
is_ours='^(lacuna_|hipsparse)'

symbols() {
  local library soname
  for library in "${libraries[@]}"; do
    soname=$(objdump --private-headers "build/$1/lib/lib$library.so" | awk '$1 == "SONAME" { print $2 }')
    nm --dynamic --defined-only --format=just-symbols "build/$1/lib/lib$library.so" | sed "s/^/symbol $soname /"
  done
}

# parse_headers ARGUMENT_OF_CLANG
parse_headers() {
  printf '#include "%s"\n' include/lacuna/*.h include/lacuna/compat/hipsparselt/*.h |
    clang-22 -x c -fsyntax-only -Xclang "$1" -Iinclude -Iinclude/lacuna/compat{,/without-hip} -
}

functions_and_enums() {
  parse_headers -ast-dump=json | jq --raw-output --arg is_ours "$is_ours" '
    .inner[] |
    if .kind == "FunctionDecl" and .storageClass != "static" then
      select(.name | test($is_ours)) | "function \(.name) \(.type.qualType)"
    elif .kind == "EnumDecl" then
      .inner[] | select(.name | test($is_ours; "i")) | "enum \(.name) \(first(.. | .value? // empty))"
    else empty end'
}

# Clang prints "OFFSET | TYPE NAME" for a struct and for each field, and then the size.
structs() {
  parse_headers -fdump-record-layouts-complete | awk -v is_ours="$is_ours" '
    /^\*\*\*/ { getline; name = $NF; next }
    name !~ is_ours || NF == 0 { next }
    $1 == "|" { print "struct", name, $2, $3; next }
    { $1 = sprintf("%03d", $1); $2 = ""; print "struct", name, $0 }' | tr --squeeze-repeats ' '
}

describe() { { symbols "$1" && functions_and_enums && structs; } | sort; }

case ${1:-}:$# in
  check:2)
    found=$(describe "$2")
    if ! diff --unified=0 --label $pin --label "the $2 build" $pin - <<<"$found"; then
      echo "The binary interface has changed. Add to it, and grow structs only at their end; then: .ci/abi.sh update" >&2
      exit 1
    fi
    ;;
  update:1)
    cmake --preset host --log-level=WARNING >/dev/null
    cmake --build --preset host --target "${libraries[@]}"
    found=$(describe host)
    echo "$found" >$pin
    ;;
  *)
    echo "Usage: .ci/abi.sh check PRESET, or .ci/abi.sh update" >&2
    exit 2
    ;;
esac
