#!/usr/bin/env bash
# Runs the cases that `check.py stage` put beside this script. Each is built as written and as
# rewritten; the two must have equal output, and the rewrite must pass racecheck and synccheck.
# The environment may set JOBS. Exit status: 0 passed, 1 failed, 77 skipped because there is no GPU.
cd "$(dirname "$0")" || exit
if ! nvidia-smi -L 2>/dev/null | grep -q '^GPU '; then
  echo "skipped: there is no GPU"
  exit 77
fi
if ! command -v compute-sanitizer >/dev/null; then
  echo "error: compute-sanitizer is not on PATH" >&2
  exit 1
fi

# passes_sanitizer TOOL PROGRAM
passes_sanitizer() {
  timeout 120 compute-sanitizer --tool "$1" "./$2" >"$2.$1.log" 2>&1 &&
    grep -Eq 'SUMMARY: 0 (hazards|errors)' "$2.$1.log"
}

check_case() {
  if ! cd "$1" || ! bash build.sh >build.log 2>&1; then
    echo "FAIL $1: build"
  elif ! timeout 20 ./original >original.txt || [[ ! -s original.txt ]]; then
    echo "FAIL $1: the original does not run"
  elif ! timeout 20 ./folded >folded.txt || ! cmp -s original.txt folded.txt; then
    echo "FAIL $1: different output"
  elif ! passes_sanitizer racecheck folded; then
    echo "FAIL $1: racecheck"
  elif passes_sanitizer synccheck folded; then
    echo "ok $1"
  elif ! passes_sanitizer synccheck original &&
    grep -Eq 'SUMMARY: [1-9]' original.synccheck.log; then
    # Some cases test barriers that not every thread reaches.
    echo "ok $1: synccheck also reports errors in the original"
  else
    echo "FAIL $1: synccheck"
  fi
}

export -f passes_sanitizer check_case
cases=(*/)
# shellcheck disable=SC2016 # $0 belongs to the inner shell.
printf '%s\0' "${cases[@]%/}" | xargs -0 -P "${JOBS:-$(nproc)}" -n 1 bash -c 'check_case "$0"' |
  sort >results.txt
grep ': ' results.txt
pass_count=$(grep -c '^ok' results.txt)
echo "$pass_count passed, $((${#cases[@]} - pass_count)) failed"
((pass_count == ${#cases[@]}))
