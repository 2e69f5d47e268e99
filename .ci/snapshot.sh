#!/usr/bin/env bash
# .ci/snapshot.sh FOLDER: makes a bare repository whose one commit is the working tree.
set -euo pipefail
cd "$(dirname "$0")/.."

git init --quiet --bare --initial-branch=main "$1"
snapshot=(git --git-dir="$1" --work-tree=. -c user.name=ci -c user.email=ci -c commit.gpgsign=false)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --message "The working tree"
