# cmake -B build -DCMAKE_PREFIX_PATH=<where smemfold is installed>
# cmake --build build                          prints the resource usage of the folded kernel
# cmake --build build --target smemfold-lint   fails if a kernel is over its budget
cmake_minimum_required(VERSION 3.25)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90)
endif()
project(denoise LANGUAGES CXX CUDA)

find_package(smemfold 0.1 REQUIRED)

add_executable(denoise ../kernel/denoise.cu ../kernel/main.cu)
target_compile_options(denoise PRIVATE -Xptxas=-v)

smemfold_target(denoise)
smemfold_lint(denoise OPTIONS --checks=over-budget,not-analysed --max-bytes=4096)
