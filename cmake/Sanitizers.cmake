# Enables assertions, ASan and UBSan in every target. The vptr check needs instrumented LLVM
# archives. With shared runtimes, GCC's UBSan ignores log_path.
set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_compile_options(smemfold_options INTERFACE
  ${sanitizer_flags} -fno-omit-frame-pointer -UNDEBUG -D_GLIBCXX_ASSERTIONS)
target_link_options(smemfold_options INTERFACE ${sanitizer_flags} -static-libasan -static-libubsan)

# When a worker process crashes, the launcher compiles the original source and succeeds. So the
# sanitizers write their reports to files, and CTest fails if any file exists after the tests.
#
#   allow_user_poisoning=0   LLVM's inline allocators poison memory that its uninstrumented
#                            archives reuse without unpoisoning
#   detect_leaks=0           the driver and Clang skip deallocation before the process exits
#   handle_*=2               a failed assertion or a fault is reported despite LLVM's handlers
set(report_directory "${PROJECT_BINARY_DIR}/sanitizer-reports")
file(CONFIGURE OUTPUT CTestCustom.cmake @ONLY CONTENT [[
set(log_option "log_path='@report_directory@/report'")
set(ENV{ASAN_OPTIONS}
  "${log_option}:allow_user_poisoning=0:detect_leaks=0:handle_abort=2:handle_segv=2")
set(ENV{UBSAN_OPTIONS} "${log_option}:print_stacktrace=1")
set(CTEST_CUSTOM_PRE_TEST "\"@CMAKE_COMMAND@\" -E rm -rf \"@report_directory@\"")
set(CTEST_CUSTOM_POST_TEST "sh -c \"! grep -rs ^ '@report_directory@'\"")
]])
