# CTest includes this script before it runs any test, so the tests get the nvcc and the host
# compiler of the configure step from any shell.
set(SMEMFOLD_NVCC_CCBIN "$ENV{NVCC_CCBIN}" CACHE FILEPATH
  "nvcc's host compiler in the tests; empty for nvcc's default")
cmake_path(GET SMEMFOLD_NVCC PARENT_PATH nvcc_directory)
file(CONFIGURE OUTPUT test_environment.cmake @ONLY CONTENT [[
set(ENV{PATH} "@nvcc_directory@:$ENV{PATH}")
if(NOT "@SMEMFOLD_NVCC_CCBIN@" STREQUAL "")
  set(ENV{NVCC_CCBIN} "@SMEMFOLD_NVCC_CCBIN@")
endif()
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
  "${PROJECT_BINARY_DIR}/test_environment.cmake")
