#!/usr/bin/env bash
# on_gpu.sh DIRECTORY STAGE_COMMAND... stages a test into a new DIRECTORY and runs its run.sh.
# The cases are built for sm_90: without a GPU that runs such code, it exits with 77, for "skipped".
set -euo pipefail
capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 2>/dev/null) || true
if [[ ! $capability =~ ^([0-9]+)\. ]] || ((BASH_REMATCH[1] < 9)); then
  echo "skipped: there is no GPU of compute capability 9.0 or later"
  exit 77
fi
rm -rf -- "$1"
"${@:2}"
exec bash "$1/run.sh"
