# Projects that use smemfold as its users do.
foreach(name cmake_functions examples fetch_content packages)
  string(REPLACE _ - label ${name})
  add_test(NAME ${label}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/consumers/test_${name}.py" -v)
  set_tests_properties(${label} PROPERTIES ENVIRONMENT "SMEMFOLD_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
add_test(NAME provision
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/setup/test_provision.py" -v)

# Tests that run kernels. Without a GPU they exit with 77, and are listed as skipped.
set(gpu_runner "${CMAKE_CURRENT_SOURCE_DIR}/runtime/on_gpu.sh")
set(check "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/test/cases/check.py")
set(fuzz "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/test/fuzz/fuzz.py")
set(tool $<TARGET_FILE:smemfold>)

add_test(NAME gpu-cases COMMAND "${gpu_runner}" cases ${check} stage ${tool} cases)
add_test(NAME gpu-cases-added-barriers
  COMMAND "${gpu_runner}" barriers ${check} stage --options=--add-barriers ${tool} barriers)
add_test(NAME gpu-fuzz COMMAND "${gpu_runner}" fuzz ${fuzz} stage-gpu --smemfold ${tool} fuzz)
add_test(NAME gpu-options
  COMMAND "${gpu_runner}" options "${CMAKE_CURRENT_SOURCE_DIR}/options/stage.sh" ${tool} options)
add_test(NAME gpu-pytorch
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/examples/pytorch/compare.py"
          --smemfold ${tool})
add_test(NAME gpu-bank-conflicts
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/bench/bank-conflicts/compare.sh" ${tool})
set_tests_properties(gpu-cases gpu-cases-added-barriers gpu-fuzz gpu-options gpu-pytorch
  gpu-bank-conflicts
  PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu RUN_SERIAL TRUE)

add_test(NAME gpu-hazards
  COMMAND "${gpu_runner}" hazards "${Python3_EXECUTABLE}"
          "${CMAKE_CURRENT_SOURCE_DIR}/hazards/hazards.py" stage ${tool} hazards)
set_tests_properties(gpu-hazards PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu RUN_SERIAL TRUE)
