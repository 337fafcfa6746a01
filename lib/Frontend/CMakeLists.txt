# See SemaHook.cpp.
foreach(hooked
    _ZN5clang4Sema22ActOnUninitializedDeclEPNS_4DeclE
    _ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE)
  target_link_options(smemfoldFrontend INTERFACE
    LINKER:--wrap=${hooked} LINKER:--undefined=__wrap_${hooked})
endforeach()

# The build tree has the same layout as an installation.
set(resources "${PROJECT_BINARY_DIR}/${SMEMFOLD_RESOURCE_DIR}")
file(MAKE_DIRECTORY "${resources}")
file(CREATE_LINK "${SMEMFOLD_CLANG_HEADERS}" "${resources}/include" SYMBOLIC)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/Headers" "${resources}/smemfold" SYMBOLIC)
