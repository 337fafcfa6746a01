find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_test(NAME fuzzer-self-test COMMAND Python3::Interpreter -B -m unittest discover
                                       --start-directory ${CMAKE_CURRENT_SOURCE_DIR})

function(add_fuzz_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py ${ARGN}
                                --failures ${name}-failures --smemfold $<TARGET_FILE:smemfold>)
endfunction()

add_fuzz_test(fuzz ci)
add_fuzz_test(fuzz-barriers ci --seed 300 --options=--add-barriers)
add_fuzz_test(fuzz-races races --kernels 200)
add_fuzz_test(fuzz-disagree disagree --kernels 100)

# The same run must find an unsafe overlap without the proof on nvcc's PTX. A tool error is not one.
add_fuzz_test(fuzz-disagree-unproved disagree --kernels 100 --options=--unsafe-skip-ptx-proof)
set_tests_properties(fuzz-disagree-unproved
  PROPERTIES PASS_REGULAR_EXPRESSION "failures: [^\n]*[0-9] (concurrent|live)")

add_fuzz_test(fuzz-remaps remaps --kernels 40 --padding both --min-remapped 0.3)
add_test(NAME fuzz-remaps-gpu
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/remaps_on_gpu.sh $<TARGET_FILE:Python3::Interpreter>
          --kernels 100 --padding both --min-remapped 0.3 --failures fuzz-remaps-gpu-failures
          --smemfold $<TARGET_FILE:smemfold>)
set_tests_properties(fuzz-remaps-gpu PROPERTIES SKIP_RETURN_CODE 77)
