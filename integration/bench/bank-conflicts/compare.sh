#!/usr/bin/env bash
# compare.sh SMEMFOLD [NAME...] builds each NAME.cu in this directory (default: all) as written,
# with its reference layout, and as rewritten by default and with --allow-padding. It prints each
# variant's speed-up over the original. Only the checksums decide the result, not the times.
# Exit status: 0 passed, 1 failed, 2 bad usage, 77 skipped because there is no GPU.
set -uo pipefail
if ! smemfold=$(command -v "${1:-}"); then
  echo "usage: compare.sh SMEMFOLD [NAME...], where SMEMFOLD is an executable" >&2
  exit 2
fi
capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 2>/dev/null)
if [[ ! $capability =~ ^[0-9]+\.[0-9]+$ ]]; then
  echo "skipped: there is no GPU"
  exit 77
fi

source_directory=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
output_directory=$(mktemp -d) || exit 1
trap 'rm -rf "$output_directory"' EXIT
names=("${@:2}")
((${#names[@]})) || mapfile -t names < <(basename -s .cu "$source_directory"/*.cu)
variants=(reference default padding)

# build_variant NAME VARIANT
# shellcheck disable=SC2317 # xargs calls it.
build_variant() {
  local source=$source_directory/$1.cu program=$output_directory/$1.$2 options=(--strict)
  local flags=(-std=c++17 -O3 "-arch=sm_${capability/./}" "-I$source_directory")
  [[ $2 == reference ]] && flags+=(-DCASE_REFERENCE)
  [[ $2 == padding ]] && options+=(--allow-padding)
  if [[ $2 == default || $2 == padding ]]; then
    "$smemfold" rewrite "${options[@]}" "$source" -o "$program.cu" -- "${flags[@]}" || return
    source=$program.cu
  fi
  nvcc "${flags[@]}" "$source" -o "$program"
}

# run_variant NAME VARIANT sets `checksum` and `milliseconds`, or prints the error and fails.
run_variant() {
  local log=$output_directory/$1.$2.log
  if checksum=$(timeout 60 "$output_directory/$1.$2" 2>"$log") && [[ $checksum ]]; then
    milliseconds=$(<"$log")
  else
    echo "$1.$2: $(<"$log")" >&2
    return 1
  fi
}

export -f build_variant
export smemfold capability source_directory output_directory
# A variant that does not build is reported as FAILED below.
for name in "${names[@]}"; do
  for variant in original "${variants[@]}"; do printf '%s\0' "$name" "$variant"; done
done | xargs -0 -n 2 -P "${JOBS:-$(nproc)}" bash -c 'build_variant "$@"' build_variant

status=0
printf '%-20s %11s' kernel 'original ms'
printf ' %10s' "${variants[@]}"
echo
for name in "${names[@]}"; do
  run_variant "$name" original || { status=1 && continue; }
  expected_checksum=$checksum original_milliseconds=$milliseconds results=()
  for variant in "${variants[@]}"; do
    if ! run_variant "$name" "$variant"; then
      results+=(FAILED) status=1
    elif [[ $checksum != "$expected_checksum" ]]; then
      results+=(WRONG) status=1
    else
      results+=("$(awk "BEGIN { printf \"%.3fx\", $original_milliseconds / $milliseconds }")")
    fi
  done
  printf '%-20s %11s' "$name" "$original_milliseconds"
  printf ' %10s' "${results[@]}"
  echo
done
exit "$status"
