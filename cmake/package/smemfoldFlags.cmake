# cmake -DDATABASE=compile_commands.json -DSOURCE=file -DOUTPUT=file -P smemfoldFlags.cmake
#
# Writes the arguments with which SOURCE is compiled to OUTPUT. An OUTPUT that is up to date is
# not modified, so configuring again does not fold again. Run it in the compiler's
# working directory.
cmake_policy(VERSION 3.25)

# string(JSON) parses its whole input for each look-up, so extract the entry first. CMake puts
# an entry's braces at the start of a line.
file(READ "${DATABASE}" text)
string(FIND "${text}" "\"file\": \"${SOURCE}\"" offset)
if(offset EQUAL -1)
  message(FATAL_ERROR "smemfold_rewrite: ${DATABASE} has no command for ${SOURCE}")
endif()
string(SUBSTRING "${text}" 0 ${offset} text)
string(FIND "${text}" "\n{" offset REVERSE)
string(SUBSTRING "${text}" ${offset} -1 text)
string(JSON command GET "${text} \"file\": null}" command)

string(REGEX MATCH "^(\"[^\"]*\"|[^ ]+) +(.*)" _ "${command}")
set(arguments "${CMAKE_MATCH_2}")

# With Makefiles the include paths are in a response file, whose changes must propagate to OUTPUT.
if(arguments MATCHES "--options-file ([^ ]*includes_CUDA\\.rsp)")
  file(READ "${CMAKE_MATCH_1}" includes)
  string(STRIP "${includes}" includes)
  string(REPLACE "${CMAKE_MATCH_0}" "${includes}" arguments "${arguments}")
endif()

set(previous_arguments "")
if(EXISTS "${OUTPUT}")
  file(READ "${OUTPUT}" previous_arguments)
endif()
if(NOT previous_arguments STREQUAL "${arguments}\n")
  file(WRITE "${OUTPUT}" "${arguments}\n")
endif()
