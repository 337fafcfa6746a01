#!/usr/bin/env bash
# Builds and runs the files that stage.sh wrote here. Exit status: 0 passed, 1 failed.
cd "$(dirname "$0")" || exit
pass_count=0 failure_count=0

# expect_success TITLE COMMAND...
expect_success() {
  if "${@:2}" >last.log 2>&1; then
    pass_count=$((pass_count + 1))
  else
    failure_count=$((failure_count + 1))
    echo "FAIL $1"
    tail -n 5 last.log
  fi
}

is_clean() { timeout 120 compute-sanitizer --error-exitcode 1 --tool "$1" "./$2"; }

has_same_output() {
  timeout 20 "./$1" >"$1.txt" && timeout 20 "./$2" >"$2.txt" && [[ -s $1.txt ]] && cmp "$1.txt" "$2.txt"
}

# The program checks the assertion's error status; this function checks its message.
reports_assertion() { timeout 20 "./$1" "$2" 2>error.txt && grep -q -- --allow-dynamic error.txt; }

for file in *.flags; do
  name=${file%.flags}
  read -ra flags <"$file"
  [[ ${flags[*]} == *-rdc* ]] && flags+=(callee.cu)
  nvcc -I. "${flags[@]}" "$name.cu" -o "$name" &
done
wait

expect_success "the stencil matches the CPU" timeout 20 ./stencil
expect_success "the pipeline's output is unchanged" has_same_output open pipeline
for tool in racecheck synccheck; do
  expect_success "$tool on the pipeline" is_clean "$tool" pipeline
done
for name in stencil launches; do
  expect_success "memcheck on $name" is_clean memcheck "$name"
done
for name in launches launches-rdc launches-release; do
  expect_success "$name" timeout 20 "./$name"
  for launch in too-few-bytes only-its-own-bytes; do
    expect_success "$name $launch" reports_assertion "$name" "$launch"
  done
done
echo "$pass_count passed, $failure_count failed"
((failure_count == 0))
