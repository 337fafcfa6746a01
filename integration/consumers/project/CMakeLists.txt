# A project that uses smemfold, for the tests. METHOD selects the integration.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real)
project(consumer LANGUAGES CXX CUDA)

if(SMEMFOLD_URL)
  include(FetchContent)
  FetchContent_Declare(smemfold GIT_REPOSITORY "${SMEMFOLD_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(smemfold)
elseif(METHOD)
  find_package(smemfold 0.1 REQUIRED)
endif()
add_subdirectory(kernels)
