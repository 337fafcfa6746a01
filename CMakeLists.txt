cmake_minimum_required(VERSION 4.4)
project(smemfold VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Overlaps CUDA __shared__ variables that are never live together")

option(SMEMFOLD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SMEMFOLD_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(SMEMFOLD_WERROR "Treat compiler warnings as errors" OFF)
option(SMEMFOLD_SANITIZE "Build with assertions, ASan and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  # Inside another project this is a build tool: a debug build should not slow it down.
  add_compile_options($<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-O2>)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a compilation goes to LLVM's headers, so sources are compiled in batches.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# Headers that the tool reads at run time, relative to the parent directory of bin/.
set(SMEMFOLD_RESOURCE_DIR share/smemfold)

include(cmake/Dependencies.cmake)
include(cmake/AddStage.cmake)
if(SMEMFOLD_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()

add_subdirectory(lib)
add_subdirectory(tool)

# The tool must run on systems whose C++ runtime is older than GCC 16's.
target_link_options(smemfold PRIVATE -static-libstdc++ -static-libgcc)

# The target and functions of find_package(smemfold), for a project that uses FetchContent.
add_executable(smemfold::smemfold ALIAS smemfold)
include(cmake/package/smemfoldFunctions.cmake)

if(SMEMFOLD_INSTALL)
  include(cmake/Install.cmake)
endif()
if(SMEMFOLD_BUILD_TESTS)
  enable_testing()
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  include(cmake/TestEnvironment.cmake)
  add_subdirectory(test)
  add_subdirectory(integration)
endif()
