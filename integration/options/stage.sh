#!/usr/bin/env bash
# stage.sh SMEMFOLD DIRECTORY rewrites the tests of --add-barriers and --allow-dynamic into
# DIRECTORY. Its run.sh then needs a GPU, nvcc and compute-sanitizer, but not smemfold.
set -euo pipefail
smemfold=$1 directory=$2
script_directory=$(cd "$(dirname "$0")" && pwd)
cases_directory=$script_directory/../../test/cases
mkdir -p "$directory"
cp "$script_directory/run.sh" "$script_directory/callee.cu" "$cases_directory/case.h" "$directory"

# stage_case NAME OPTION SOURCE NVCC_FLAGS...
stage_case() {
  "$smemfold" rewrite --strict "$2" "$3" -o "$directory/$1.cu" -- -I"$directory" "${@:4}"
  echo "${*:4}" >"$directory/$1.flags"
}

# Removes the final barrier from each function of the pipeline. The block size becomes a run-time
# value, because a barrier is not added where it is known to add no block per SM.
awk '!/__syncthreads/ || ++barriers % 2' "$cases_directory/fold/template_pipeline.cu" |
  sed 's/main()/main(int argc, char**)/; s/4, 256)/4, 256 * argc)/' >"$directory/open.cu"
echo -arch=sm_90 >"$directory/open.flags"
stage_case pipeline --add-barriers "$directory/open.cu" -arch=sm_90
grep -q 'SMEMFOLD_SYNC' "$directory/pipeline.cu"

stage_case stencil --allow-dynamic "$script_directory/../examples/stencil/stencil.cu" -arch=sm_90
stage_case launches --allow-dynamic "$script_directory/launches.cu" -arch=sm_90
stage_case launches-rdc --allow-dynamic "$script_directory/launches.cu" -arch=sm_90 -rdc=true
stage_case launches-release --allow-dynamic "$script_directory/launches.cu" -DNDEBUG \
  --default-stream=per-thread \
  -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=compute_90
