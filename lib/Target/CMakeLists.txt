# The occupancy calculator is one header of the CUDA toolkit. It is in include/ or, as
# conda-forge has it, in targets/*/include/ beside nvcc's bin/.
find_program(SMEMFOLD_NVCC nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT PATHS ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda
  PATH_SUFFIXES bin)
set(toolkit_includes "")
foreach(nvcc IN ITEMS ${CMAKE_CUDA_COMPILER} ${SMEMFOLD_NVCC})
  file(REAL_PATH "${nvcc}" real_nvcc)
  foreach(path IN ITEMS "${nvcc}" "${real_nvcc}")
    cmake_path(GET path PARENT_PATH bin)
    cmake_path(GET bin PARENT_PATH root)
    file(GLOB targets "${root}/targets/*/include")
    list(APPEND toolkit_includes ${targets} "${root}/include")
  endforeach()
endforeach()
find_path(SMEMFOLD_CUDA_INCLUDE_DIR cuda_occupancy.h
  HINTS ${toolkit_includes} PATHS /usr/local/cuda/include)
if(NOT SMEMFOLD_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "smemfold needs cuda_occupancy.h from the CUDA toolkit. Put nvcc on PATH, "
    "or set SMEMFOLD_CUDA_INCLUDE_DIR to the directory that holds the header.")
endif()

target_include_directories(smemfoldTarget SYSTEM PRIVATE "${SMEMFOLD_CUDA_INCLUDE_DIR}")
