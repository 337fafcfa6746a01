# Install rules and packages. Paths are relative to the prefix, so an installation is relocatable.
include(CMakePackageConfigHelpers)

install(TARGETS smemfold EXPORT smemfoldTargets RUNTIME DESTINATION bin)

file(REAL_PATH "${SMEMFOLD_CLANG_HEADERS}" clang_headers)
install(DIRECTORY "${clang_headers}/" DESTINATION "${SMEMFOLD_RESOURCE_DIR}/include")
install(DIRECTORY lib/Frontend/Headers/ DESTINATION "${SMEMFOLD_RESOURCE_DIR}/smemfold")
install(DIRECTORY docs DESTINATION share/doc/smemfold)
install(FILES README.md LICENSE DESTINATION share/doc/smemfold OPTIONAL)

set(package_dir share/cmake/smemfold)
write_basic_package_version_file(smemfoldConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(EXPORT smemfoldTargets NAMESPACE smemfold:: DESTINATION ${package_dir})
install(DIRECTORY cmake/package/ DESTINATION ${package_dir})
install(FILES "${PROJECT_BINARY_DIR}/smemfoldConfigVersion.cmake" DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "smemfold-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_PACKAGE_CONTACT "The smemfold project")
  set(CPACK_PACKAGE_DESCRIPTION
    "A source-to-source compiler that runs in front of nvcc and shrinks kernels' shared memory.")
  set(CPACK_STRIP_FILES ON)

  find_program(SMEMFOLD_DPKG_SHLIBDEPS dpkg-shlibdeps)
  if(SMEMFOLD_DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION devel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  endif()
  include(CPack)
endif()
