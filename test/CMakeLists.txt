add_subdirectory(unit)
add_subdirectory(lit)
add_subdirectory(fuzz)

# Every acceptance case must reach its expected size under ptxas, and pass its other annotations.
foreach(kind fold keep miscompile)
  add_test(NAME ptxas-${kind}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/cases/check.py" sizes
            $<TARGET_FILE:smemfold> "${CMAKE_CURRENT_SOURCE_DIR}/cases/${kind}")
  set_tests_properties(ptxas-${kind} PROPERTIES RUN_SERIAL TRUE)
endforeach()
