#!/usr/bin/env bash
# Compiles and runs the kernels that `fuzz.py stage-gpu` put beside this script, and compares the
# output of each rewritten kernel with its original's. The environment may set NVCC, JOBS, TIMEOUT
# (seconds for each program) and WRAPPER (a command to run them under, such as compute-sanitizer).
set -euo pipefail
cd "$(dirname "$0")"
read -ra wrapper <<<"${WRAPPER:-}"

printf '%s\n' ./*.cu | sed 's/\.cu$//' |
  xargs -P "${JOBS:-$(nproc)}" -I {} "${NVCC:-nvcc}" --options-file nvcc.options -w {}.cu -o {}

exit_status=0
for version in original rewritten; do
  : >"$version.txt"
  for source in ./*.original.cu; do
    program=${source%.original.cu}.$version
    if ! timeout "${TIMEOUT:-60}" "${wrapper[@]}" "$program" >>"$version.txt"; then
      echo "FAIL $program failed or timed out after: $(tail -n 1 "$version.txt")"
      exit_status=1
    fi
  done
done

awk '
  !/^k[0-9]/ { next }
  FILENAME == "original.txt" { hash[$1] = $2; bytes[$1] = $3; ++kernels; next }
  hash[$1] "" != $2 "" { print "FAIL " $1 ": the output differs"; next }
  $3 > bytes[$1] && $1 !~ /--allow-padding$/ { print "FAIL " $1 ": " bytes[$1] " bytes became " $3; next }
  { ++equal; smaller += $3 < bytes[$1] }
  END {
    printf "%d of %d kernels gave equal output; %d of them use less shared memory\n",
      equal, kernels, smaller
    exit !(kernels > 0 && equal == kernels)
  }' original.txt rewritten.txt || exit_status=1
exit "$exit_status"
