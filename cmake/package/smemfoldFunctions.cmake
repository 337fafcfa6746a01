# The functions that a project gets from find_package(smemfold) or FetchContent.
# docs/cmake.md documents them.
cmake_policy(VERSION 3.25)

# smemfold_target(<target> [OPTIONS <option>...])
#
# Compiles the target's CUDA sources through the launcher.
function(smemfold_target target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" OPTIONS)
  _smemfold_check_call(smemfold_target ${target} "${ARG_UNPARSED_ARGUMENTS}")

  # smemfold goes first, so that a compiler cache after it hashes the folded source.
  get_property(launcher TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
  list(FILTER launcher EXCLUDE REGEX "(^|/|::)smemfold>?$")
  set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
    "$<TARGET_FILE:smemfold::smemfold>" ${ARG_OPTIONS} ${launcher})
  add_dependencies(${target} smemfold::smemfold)

  # Make recompiles when flags change, but not when the launcher does, and Ninja does not notice a
  # new build of the tool. A definition that hashes both triggers a rebuild with either generator.
  _smemfold_get_tool_hash(tool_hash)
  string(SHA256 stamp "${tool_hash};${ARG_OPTIONS};${launcher}")
  string(SUBSTRING ${stamp} 0 12 stamp)
  target_compile_definitions(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:SMEMFOLD_STAMP_${stamp}>)
endfunction()

# smemfold_rewrite(<target> [SOURCES <file>...] [OUTPUT_DIRECTORY <dir>] [OPTIONS <option>...])
#
# Replaces CUDA sources of the target, by default all, with folded files in the build tree.
function(smemfold_rewrite target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" OUTPUT_DIRECTORY "SOURCES;OPTIONS")
  _smemfold_check_call(smemfold_rewrite ${target} "${ARG_UNPARSED_ARGUMENTS}")
  get_property(source_directory TARGET ${target} PROPERTY SOURCE_DIR)
  if(NOT source_directory STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "smemfold_rewrite: call this in the directory that defines '${target}'")
  endif()
  if(NOT ARG_OUTPUT_DIRECTORY)
    set(ARG_OUTPUT_DIRECTORY ${target}.smemfold)
  endif()
  cmake_path(ABSOLUTE_PATH ARG_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    NORMALIZE)
  _smemfold_select_sources(smemfold_rewrite ${target} "${ARG_SOURCES}" selected_sources)

  get_property(entries TARGET ${target} PROPERTY SOURCES)
  set(remaining_sources "")
  set(generated_sources "")
  foreach(entry IN LISTS entries)
    _smemfold_get_source_path(${target} "${entry}" path)
    if(NOT path IN_LIST selected_sources)
      list(APPEND remaining_sources "${entry}")
    endif()
    _smemfold_get_source_property(${target} "${path}" GENERATED is_generated)
    _smemfold_get_source_property(${target} "${path}" SMEMFOLD_ORIGINAL is_rewrite)
    if(is_generated AND NOT is_rewrite)
      list(APPEND generated_sources "${path}")
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES
    SOURCES "${remaining_sources}" EXPORT_COMPILE_COMMANDS ON)

  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(is_multi_config)
    cmake_path(APPEND ARG_OUTPUT_DIRECTORY "$<CONFIG>")
  endif()
  foreach(source IN LISTS selected_sources)
    file(RELATIVE_PATH name "${source_directory}" "${source}")
    string(REPLACE "../" "__/" name "${name}")
    cmake_path(APPEND ARG_OUTPUT_DIRECTORY "${name}" OUTPUT_VARIABLE output)
    _smemfold_copy_properties("${source}" "${output}")
    _smemfold_add_rewrite("${source}" "${output}" "${ARG_OPTIONS}" "${generated_sources}")
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()

# smemfold_lint(<target> [ALL] [SOURCES <file>...] [OPTIONS <option>...])
#
# Adds the target <target>-smemfold-lint, which fails on findings. smemfold-lint runs them all.
function(smemfold_lint target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG ALL "" "SOURCES;OPTIONS")
  _smemfold_check_call(smemfold_lint ${target} "${ARG_UNPARSED_ARGUMENTS}")
  _smemfold_select_sources(smemfold_lint ${target} "${ARG_SOURCES}" selected_sources)
  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS ON)

  set(all_keyword "")
  if(ARG_ALL)
    set(all_keyword ALL)
  endif()
  add_custom_target(${target}-smemfold-lint ${all_keyword}
    COMMAND smemfold::smemfold lint ${ARG_OPTIONS} -p "${CMAKE_BINARY_DIR}" ${selected_sources}
    WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
    COMMENT "Checking the shared memory of ${target}"
    USES_TERMINAL VERBATIM)

  # Generated sources and headers must exist first. Otherwise nothing needs to be compiled.
  get_property(entries TARGET ${target} PROPERTY SOURCES)
  foreach(entry IN LISTS entries)
    _smemfold_get_source_path(${target} "${entry}" path)
    _smemfold_get_source_property(${target} "${path}" GENERATED is_generated)
    if(is_generated)
      add_dependencies(${target}-smemfold-lint ${target})
    endif()
  endforeach()

  if(NOT TARGET smemfold-lint)
    add_custom_target(smemfold-lint)
  endif()
  add_dependencies(smemfold-lint ${target}-smemfold-lint)
endfunction()

function(_smemfold_check_call caller target unparsed_arguments)
  if(NOT unparsed_arguments STREQUAL "")
    message(FATAL_ERROR "${caller}: unknown arguments: ${unparsed_arguments}")
  elseif(NOT TARGET ${target})
    message(FATAL_ERROR "${caller}: '${target}' is not a target")
  elseif(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    message(FATAL_ERROR "${caller}: the CUDA language must be enabled, with nvcc as its compiler")
  elseif(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "${caller}: needs a Ninja or Makefile generator, not ${CMAKE_GENERATOR}")
  endif()
endfunction()

# Sets result to a hash of the installed tool, or of its sources if it is not built yet.
function(_smemfold_get_tool_hash result)
  get_property(tool_hash GLOBAL PROPERTY SMEMFOLD_TOOL_HASH)
  if(NOT tool_hash)
    get_property(is_imported TARGET smemfold::smemfold PROPERTY IMPORTED)
    if(is_imported)
      get_property(files TARGET smemfold::smemfold PROPERTY LOCATION)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${files}")
    else()
      set(root_directory "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../..")
      file(GLOB_RECURSE files
        "${root_directory}/include/*" "${root_directory}/lib/*" "${root_directory}/tool/*")
    endif()
    foreach(path IN LISTS files)
      file(SHA256 "${path}" hash)
      string(SHA256 tool_hash "${tool_hash}${hash}")
    endforeach()
    set_property(GLOBAL PROPERTY SMEMFOLD_TOOL_HASH ${tool_hash})
  endif()
  set(${result} ${tool_hash} PARENT_SCOPE)
endfunction()

# Sets result to the absolute path of entry, an element of the target's SOURCES, or to an empty
# string if entry is a generator expression.
function(_smemfold_get_source_path target entry result)
  set(${result} "" PARENT_SCOPE)
  if(entry MATCHES "\\$<|>$")
    return()
  endif()
  get_property(base_directory TARGET ${target} PROPERTY SOURCE_DIR)
  if(NOT EXISTS "${base_directory}/${entry}")
    get_property(base_directory TARGET ${target} PROPERTY BINARY_DIR)
  endif()
  cmake_path(ABSOLUTE_PATH entry BASE_DIRECTORY "${base_directory}" NORMALIZE)
  set(${result} "${entry}" PARENT_SCOPE)
endfunction()

function(_smemfold_get_source_property target path property result)
  set(value "")
  if(NOT path STREQUAL "")
    get_property(value SOURCE "${path}" TARGET_DIRECTORY ${target} PROPERTY ${property})
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# Sets result to the absolute paths of requested_sources, or of all the target's CUDA sources if
# requested_sources is empty.
function(_smemfold_select_sources caller target requested_sources result)
  get_property(entries TARGET ${target} PROPERTY SOURCES)
  set(cuda_sources "")
  foreach(entry IN LISTS entries)
    _smemfold_get_source_path(${target} "${entry}" path)
    _smemfold_get_source_property(${target} "${path}" LANGUAGE language)
    _smemfold_get_source_property(${target} "${path}" HEADER_FILE_ONLY is_header)
    if(language STREQUAL "CUDA" AND NOT is_header)
      list(APPEND cuda_sources "${path}")
    elseif(NOT requested_sources AND entry MATCHES "\\.cu>+$|\\$<.*\\.cu$")
      message(WARNING "${caller}: '${entry}' is in a generator expression, and is skipped")
    endif()
  endforeach()
  if(NOT cuda_sources)
    message(FATAL_ERROR "${caller}: '${target}' has no CUDA sources; call this after adding them")
  endif()

  set(selected_sources "")
  foreach(entry IN LISTS requested_sources)
    _smemfold_get_source_path(${target} "${entry}" path)
    if(NOT path IN_LIST cuda_sources)
      message(FATAL_ERROR "${caller}: '${entry}' is not a CUDA source of '${target}'")
    endif()
    list(APPEND selected_sources "${path}")
  endforeach()
  if(NOT selected_sources)
    set(selected_sources "${cuda_sources}")
  endif()
  list(REMOVE_DUPLICATES selected_sources)
  set(${result} "${selected_sources}" PARENT_SCOPE)
endfunction()

# Makes the output, whose path may contain $<CONFIG>, compile as the source would have.
function(_smemfold_copy_properties source output)
  set(paths "${output}")
  if(output MATCHES "\\$<CONFIG>")
    set(paths "")
    foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES)
      string(REPLACE "$<CONFIG>" ${config} path "${output}")
      list(APPEND paths "${path}")
    endforeach()
  endif()
  list(GET paths 0 path)
  get_property(existing_original SOURCE "${path}" PROPERTY SMEMFOLD_ORIGINAL)
  if(existing_original OR source IN_LIST paths)
    message(FATAL_ERROR
      "smemfold_rewrite: '${path}' is already in use; choose another OUTPUT_DIRECTORY")
  endif()
  set_source_files_properties(${paths} PROPERTIES
    LANGUAGE CUDA SKIP_UNITY_BUILD_INCLUSION ON SMEMFOLD_ORIGINAL "${source}")
  foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    get_property(value SOURCE "${source}" PROPERTY ${property})
    set_property(SOURCE ${paths} PROPERTY ${property} "${value}")
  endforeach()
endfunction()

# The flags are not derived from properties: they are those with which CMake will compile the
# output, read from the compilation database.
function(_smemfold_add_rewrite source output options generated_sources)
  get_property(object_depends SOURCE "${source}" PROPERTY OBJECT_DEPENDS)

  # The compiler's working directory, which is the base of relative paths in the flags.
  set(directory "${CMAKE_CURRENT_BINARY_DIR}")
  if(CMAKE_GENERATOR MATCHES "Ninja")
    set(directory "${CMAKE_BINARY_DIR}")
  endif()
  set(database "${CMAKE_BINARY_DIR}/compile_commands.json")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/smemfoldFlags.cmake")
  file(RELATIVE_PATH flags "${directory}" "${output}.flags")
  file(RELATIVE_PATH display_path "${CMAKE_SOURCE_DIR}" "${source}")

  add_custom_command(OUTPUT "${output}.flags"
    COMMAND "${CMAKE_COMMAND}" "-DDATABASE=${database}" "-DSOURCE=${output}"
            "-DOUTPUT=${output}.flags" -P "${script}"
    DEPENDS "${database}" "${script}"
    WORKING_DIRECTORY "${directory}"
    COMMENT "Reading the flags of ${display_path}"
    VERBATIM)
  add_custom_command(OUTPUT "${output}"
    COMMAND smemfold::smemfold rewrite --keep-going --nvcc "${CMAKE_CUDA_COMPILER}" ${options}
            "${source}" -o "${output}" --depfile "${output}.d" -- --options-file "${flags}"
    DEPENDS "$<TARGET_FILE:smemfold::smemfold>" "${source}" "${output}.flags" ${generated_sources}
            ${object_depends}
    DEPFILE "${output}.d"
    WORKING_DIRECTORY "${directory}"
    COMMENT "Folding ${display_path}"
    VERBATIM)
endfunction()
