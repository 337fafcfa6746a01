#!/usr/bin/env bash
# remaps_on_gpu.sh PYTHON OPTION...: stages `fuzz.py remaps OPTION...`, and runs it on the GPU.
# Exits with status 77, which CTest reports as skipped, if no GPU can run sm_90 code.
set -euo pipefail

capability=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) ||
  capability=0
if ((${capability%.*} < 9)); then
  echo "SKIPPED: found no GPU of compute capability 9.0 or later"
  exit 77
fi

directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
"$1" -B "$(dirname "$0")/fuzz.py" remaps --stage-gpu "$directory" "${@:2}"
"$directory/run.sh"
