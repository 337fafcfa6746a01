# Options shared by every target of the project.
add_library(smemfold_options INTERFACE)
target_include_directories(smemfold_options SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_compile_options(smemfold_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -fno-exceptions
  $<$<BOOL:${SMEMFOLD_WERROR}>:-Werror>)
target_link_options(smemfold_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)

# smemfold_add_stage(Name [USES stage...] [LINK library...]) builds lib/Name as smemfoldName.
#
# Each stage has an include directory with only its own headers, which propagates to its dependents.
# Including a header of a stage that is not a direct or transitive dependency therefore fails.
function(smemfold_add_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;LINK")
  list(TRANSFORM ARG_USES PREPEND smemfold)
  foreach(dependency IN LISTS ARG_USES)
    if(NOT TARGET ${dependency})
      message(FATAL_ERROR "Stage ${name} uses ${dependency}, which is not defined before it")
    endif()
  endforeach()
  set(include_directory "${CMAKE_CURRENT_BINARY_DIR}/${name}/include")
  file(MAKE_DIRECTORY "${include_directory}/smemfold")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/smemfold/${name}"
       "${include_directory}/smemfold/${name}"
    SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_library(smemfold${name} STATIC ${sources})
  target_include_directories(smemfold${name} PUBLIC "${include_directory}")
  target_link_libraries(smemfold${name} PUBLIC smemfold_options ${ARG_USES} ${ARG_LINK})
endfunction()
