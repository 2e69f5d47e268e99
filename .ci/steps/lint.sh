# shellcheck shell=bash
# The checks that need no build. The step python lints the Python package, since that takes PyTorch's types.
git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' '*.hip' | xargs -0 clang-format-22 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
git ls-files -z '*.py' ':!clients/python' | xargs -0 flake8 --max-line-length=120
git ls-files -z '*.py' ':!clients/python' | xargs -0 mypy --strict --cache-dir=build/mypy
.ci/includes.py
tools/manual/check_links.py .
