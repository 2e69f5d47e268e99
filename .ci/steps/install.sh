# shellcheck shell=bash
# Each way to use Lacuna from another project, outside the checkout. It takes the build of the step host.
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

# An installation that has been moved, so that no absolute path can help.
cmake --install build/host --prefix "$outside/first" >/dev/null
mv "$outside/first" "$outside/prefix"
samples=$outside/prefix/share/doc/lacuna/samples

echo "-- the installed manual"
tools/manual/check_links.py "$outside/prefix/share/doc/lacuna"

echo "-- find_package"
cmake -S "$samples" -B "$outside/samples" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$outside/prefix"
cmake --build "$outside/samples"
ctest --test-dir "$outside/samples" --output-on-failure --no-tests=error

# with_pkg_config PREFIX MODULE SAMPLE [ARGUMENT...]
with_pkg_config() {
  local flags
  read -ra flags <<<"$(PKG_CONFIG_LIBDIR=$1/lib/pkgconfig pkg-config --cflags --libs "$2")"
  cc "$samples/$3.c" "${flags[@]}" -o "$outside/$3"
  LD_LIBRARY_PATH=$1/lib "$outside/$3" "${@:4}"
}

echo "-- pkg-config"
with_pkg_config "$outside/prefix" lacuna prune_and_multiply
with_pkg_config "$outside/prefix" lacuna-io checkpoint_layer "$outside/samples/sparse.safetensors"
with_pkg_config "$outside/prefix" lacuna-hipsparselt hipsparselt_program

echo "-- the C++ headers need no more than C++17"
c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$outside/prefix/include" -x c++ - <<<'#include <lacuna/io.hpp>'

echo "-- the .deb"
cpack --config build/host/CPackConfig.cmake -B "$outside/deb" >/dev/null
dpkg-deb --field "$outside"/deb/*.deb Depends | grep libopenblas
dpkg-deb --extract "$outside"/deb/*.deb "$outside/root"
with_pkg_config "$outside/root/usr" lacuna prune_and_multiply
"$outside/root/usr/bin/lacuna-bench" example.yaml --list # by its bare name, as it was installed

echo "-- FetchContent"
.ci/snapshot.sh "$outside/lacuna.git"
cp -r .ci/fetch-content "$outside/project"
cmake -S "$outside/project" -B "$outside/fetched" -G Ninja --log-level=WARNING -DLACUNA_URL="file://$outside/lacuna.git"
echo "-- without a build type, it is still optimised"
ninja -C "$outside/fetched" -t commands lacuna | grep host/spmm.cpp.o.d | grep --only-matching -- ' -O3 '
cmake --build "$outside/fetched" --target program
"$outside/fetched/program"
