# shellcheck shell=bash
# clang-tidy on every source, once. wavesim compiles the kernels as C++, and so covers all but the sources that need a
# vendor's headers, which the other two presets add.
declare -A seen
for preset in wavesim amd nvidia; do
  jq -r '.[].file' "build/$preset/compile_commands.json" >build/$preset/sources.txt
  while read -r source; do
    [[ -z ${seen[$source]:-} ]] || continue
    seen[$source]=1
    # The static analyzer takes minutes on Google Test's macros and on the kernels' instances.
    case $source in
      *.hip | *_test.cpp | */gtest/*) checks='-clang-analyzer-*' ;;
      *) checks= ;;
    esac
    printf '%s\0' "-p=build/$preset" "--checks=$checks" "$source"
  done <build/$preset/sources.txt
done | xargs -0 -n 3 -P "$(nproc)" clang-tidy-22 --quiet
