#!/usr/bin/env bash
# Takes the examples through cltape, and fails if a step does not behave. It expects cltape and the
# examples in PATH, and leaves its traces in the current folder. scripts/demo sets that up.
set -euo pipefail

fail() {
  echo "The demo failed: $*" >&2
  exit 1
}

# step TITLE STATUS TEXT COMMAND... shows a command, which must end with STATUS and print TEXT.
step() {
  local title=$1 expected_status=$2 expected_text=$3 status=0 output
  shift 3
  printf '\n== %s\n$ %s\n' "$title" "${*#env}" | sed 's/^\$  /$ /'
  output=$("$@" 2>&1) || status=$?
  echo "$output"
  if ((status != 0)); then echo "(exit status $status)"; fi
  ((status == expected_status)) || fail "the status is $status, not $expected_status"
  [[ $output == *"$expected_text"* ]] || fail "the output lacks \"$expected_text\""
}

no_driver=(env OCL_ICD_VENDORS=/nonexistent)
result='y = 10 12 14 16 18 20 22 24'

step "A plain C program, on the real driver" 0 "$result" \
  saxpy 2
step "With the drivers hidden, it can't run" 1 "clGetPlatformIDs failed" \
  "${no_driver[@]}" saxpy 2
step "The stub needs no driver, and computes nothing; --log shows each call" 0 "clEnqueueNDRangeKernel" \
  "${no_driver[@]}" cltape run --stub --log -- saxpy 2
step "Record it on the real driver" 0 "$result" \
  cltape record -o saxpy.cltape -- saxpy 2
step "Replay it with the drivers hidden: the same result" 0 "$result" \
  "${no_driver[@]}" cltape replay saxpy.cltape -- saxpy 2
step "Change the program, and the replay says what changed" 3 "cltape: mismatch:" \
  "${no_driver[@]}" cltape replay saxpy.cltape -- saxpy 3
step "In C++, one function that takes an ICL12& runs on any backend" 0 "replayed: $result" \
  saxpy_backends backends.cltape
step "A program that forgets to unmap works on a CPU driver" 0 "twice 21 is 42" \
  forgot_unmap
step "The simulator behaves like a GPU, and names the bug" 3 "cltape: hazard: still-mapped:" \
  cltape sim --device nvidia-h200 -- forgot_unmap
step "Once it is fixed, the simulator has nothing to say" 0 "twice 21 is 42" \
  cltape sim --device nvidia-h200 -- forgot_unmap fixed
step "It checks each access inside kernels too, with no driver, and names the line" 3 "sums[l] += sums[l + step];" \
  "${no_driver[@]}" cltape sim -- forgot_barrier
step "With the barrier, all is well" 0 "the sum is 2080" \
  "${no_driver[@]}" cltape sim -- forgot_barrier fixed
step "A kernel can also be a function in C++" 0 "caught the bug" \
  "${no_driver[@]}" simulated_gpu

printf '\nEvery step behaved as it should.\n'
