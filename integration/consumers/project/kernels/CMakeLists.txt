# Each flag is set by a different mechanism, and phases.cu compiles only if it gets all of them.
set(FIRST_WORDS 256 CACHE STRING "The length of the first array")
set(SIZES include CACHE STRING "The directory of sizes.h")
string(APPEND CMAKE_CUDA_FLAGS " -DFROM_CUDA_FLAGS -Xptxas=-v")

add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE FIRST_WORDS=${FIRST_WORDS} "LABEL=\"a b\"")
target_compile_options(settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:-D FROM_OPTIONS>" $<$<COMPILE_LANGUAGE:CXX>:-DFOR_CXX_ONLY>)
target_include_directories(settings INTERFACE ${SIZES} "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_command(OUTPUT generated.h
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/generated.h.in" generated.h
  DEPENDS generated.h.in VERBATIM)
set_source_files_properties(phases.cu PROPERTIES COMPILE_DEFINITIONS FROM_SOURCE)

add_library(kernels STATIC phases.cu generated.h)
target_link_libraries(kernels PRIVATE settings)
set_target_properties(kernels PROPERTIES CUDA_STANDARD 14)

if(METHOD STREQUAL "target")
  smemfold_target(kernels OPTIONS ${OPTIONS})
elseif(METHOD STREQUAL "rewrite")
  smemfold_rewrite(kernels SOURCES ${SOURCES} OPTIONS ${OPTIONS})
elseif(METHOD STREQUAL "lint")
  smemfold_lint(kernels OPTIONS ${OPTIONS})
endif()
