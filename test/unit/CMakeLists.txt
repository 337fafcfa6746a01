find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(smemfold-unit-tests ${sources})
target_link_libraries(smemfold-unit-tests PRIVATE smemfoldDriver smemfoldLint GTest::gmock_main)
target_include_directories(smemfold-unit-tests PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_compile_definitions(smemfold-unit-tests PRIVATE SMEMFOLD_NVCC="${SMEMFOLD_NVCC}"
  SMEMFOLD_RESOURCES="${PROJECT_BINARY_DIR}/${SMEMFOLD_RESOURCE_DIR}")
# Optimising the assertions takes far longer than running them.
target_compile_options(smemfold-unit-tests PRIVATE -O0)
# Test files reuse the names of file-local helpers.
set_target_properties(smemfold-unit-tests PROPERTIES UNITY_BUILD OFF)
add_test(NAME unit COMMAND smemfold-unit-tests)
