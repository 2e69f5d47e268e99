# shellcheck shell=bash
# The Python package: its linters, both ways to install it, and its tests. It takes the build of the step host.
env=$PWD/build/toolchains/python
[[ -d $env ]] || micromamba create --yes --quiet --prefix "$env" --override-channels --channel conda-forge \
  python=3.12 numpy=2.5 pytorch-cpu=2.13 transformers=5.17 accelerate scipy ml_dtypes pip scikit-build-core \
  pytorch_geometric=2.7 pytest ruff=0.16 mypy=1.20 types-tqdm

"$env/bin/ruff" check --no-cache clients/python
"$env/bin/ruff" format --no-cache --check clients/python
"$env/bin/mypy" --config-file clients/python/mypy.ini --cache-dir=build/mypy-python clients/python

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
export OMP_NUM_THREADS=1 # another step has the other core

# With the compiler, the flags and the relative paths of the step host, ccache has every object.
export CC=cc CXX=c++ CMAKE_ARGS=$LACUNA_CMAKE_ARGS LACUNA_PRESET=host
pip() { "$env/bin/pip" "$1" --quiet --no-index --no-deps --no-build-isolation --no-cache-dir "${@:2}"; }
example() {
  PYTHONPATH=$outside/$1 "$env/bin/python" clients/python/examples/first_steps.py 2>&1 | tr '\r' '\n' | grep -v 'it/s'
}

echo "-- a wheel"
pip wheel --config-settings=build-dir=build/wheel --wheel-dir "$outside" .
pip install --target "$outside/wheel" "$outside"/lacuna_spmm-*.whl
example wheel

echo "-- a git URL"
.ci/snapshot.sh "$outside/lacuna.git"
TMPDIR=$outside CCACHE_BASEDIR=$outside \
  pip install --config-settings=build-dir=build/wheel --target "$outside/cloned" "git+file://$outside/lacuna.git"
example cloned

echo "-- the tests"
if [[ -d ../shared ]]; then export LACUNA_TEST_DATA=$PWD/../shared; fi
PYTHONPATH=$outside/wheel LACUNA_CONVERT=$PWD/build/host/bin/lacuna-convert \
  "$env/bin/pytest" --quiet --override-ini=cache_dir=build/pytest
