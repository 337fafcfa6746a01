//===- HostMacros.cpp - nvcc's macros for the user's files ----------------===//

#include "HostMacros.h"
#include "clang/Basic/CharInfo.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace smemfold {

static constexpr llvm::StringLiteral DriverMacros[] = {"__cuda_cuda_h__",
                                                       "CUDA_VERSION"};

/// Maps the name of each macro that \p Lines define to its definition.
static std::map<StringRef, StringRef> parseDefinitions(StringRef Lines) {
  std::map<StringRef, StringRef> Macros;
  for (StringRef Line : llvm::split(Lines, '\n')) {
    bool IsDefine = Line.consume_front("#define ");
    if (!IsDefine && !Line.consume_front("#undef "))
      continue;
    StringRef Name =
        Line.take_while([](char C) { return isAsciiIdentifierContinue(C); });
    if (IsDefine)
      Macros[Name] = Line.drop_front(Name.size());
    else
      Macros.erase(Name);
  }
  return Macros;
}

/// Returns true if the macros of Clang's headers can expand to macro \p Name.
static bool isNeededByClang(StringRef Name) {
  return Name.contains("_FMT") || Name.contains("_C_SUFFIX") ||
         Name.starts_with("__CLANG_ATOMIC") || Name.starts_with("__FPCLASS") ||
         Name.starts_with("__MEMORY_SCOPE") || Name.ends_with("_WIDTH__") ||
         Name.ends_with("_TYPE__") || Name.ends_with("_MAX__") ||
         Name == "_CG_CLUSTER_INTRINSICS_AVAILABLE";
}

/// Returns true if the value of macro \p Name distinguishes nvcc from Clang.
static bool identifiesCompiler(StringRef Name) {
  return Name.starts_with("__GNUC") || Name.starts_with("__GNUG") ||
         Name.starts_with("__cpp_") || Name.starts_with("__clang") ||
         Name == "__cplusplus" || Name == "__VERSION__" ||
         Name == "__GXX_ABI_VERSION";
}

/// Hides the -D macros of \p Pass from Clang's wrapper, which includes more
/// headers than nvcc does. A macro such as `-DN=256` would break them.
static std::string guardWrapper(StringRef Predefines, const DevicePass &Pass) {
  Arguments Names = Pass.getMacroNames();
  llvm::erase_if(Names, [](StringRef Name) {
    return Name.starts_with("_") || Name.starts_with("CUDA") ||
           Name == "NDEBUG";
  });
  size_t Begin = Predefines.find("#include");
  size_t End = Predefines.find('\n', Predefines.find("nvcc_builtins.h")) + 1;
  return (Predefines.take_front(Begin) +
          undefineMacros(Predefines.slice(Begin, End), Names) +
          Predefines.substr(End))
      .str();
}

HostMacros::HostMacros(Preprocessor &PP, const DevicePass &Pass,
                       const HostCompiler &Host)
    : PP(PP) {
  std::string Predefines = PP.getPredefines();
  std::map<StringRef, StringRef> ClangMacros = parseDefinitions(Predefines);
  std::map<StringRef, StringRef> NvccMacros = parseDefinitions(Host.Predefines);

  std::string SavedDefinitions;
  for (auto [Name, Body] : NvccMacros) {
    auto It = ClangMacros.find(Name);
    if (Name == "__CUDACC__" ||
        (It != ClangMacros.end() &&
         (It->second == Body || !identifiesCompiler(Name))))
      continue;
    std::string SavedName = ("__smemfold_nvcc" + Name).str();
    SavedDefinitions += ("#define " + SavedName + Body + "\n").str();
    Entries.push_back(
        {PP.getIdentifierInfo(Name), PP.getIdentifierInfo(SavedName)});
  }
  for (StringRef Name : llvm::make_first_range(ClangMacros))
    if (!NvccMacros.contains(Name) && !isNeededByClang(Name))
      Entries.push_back({PP.getIdentifierInfo(Name), nullptr});
  for (StringRef Name : DriverMacros)
    Entries.push_back({PP.getIdentifierInfo(Name), nullptr});
  PP.setPredefines(SavedDefinitions + guardWrapper(Predefines, Pass));
}

void HostMacros::exposeDriverMacros() {
  if (!HasSwapped)
    return;
  llvm::erase_if(Entries, [&](const Entry &Macro) {
    bool IsDriver = llvm::is_contained(DriverMacros, Macro.Name->getName());
    if (IsDriver && InUserFile && Macro.InactiveInfo)
      PP.appendDefMacroDirective(Macro.Name, Macro.InactiveInfo);
    return IsDriver;
  });
}

void HostMacros::swapMacros() {
  InUserFile = !InUserFile;
  HasSwapped = true;
  for (Entry &Macro : Entries) {
    if (Macro.SavedName)
      Macro.InactiveInfo =
          PP.getMacroInfo(std::exchange(Macro.SavedName, nullptr));
    MacroInfo *ActiveInfo =
        std::exchange(Macro.InactiveInfo, PP.getMacroInfo(Macro.Name));
    if (ActiveInfo)
      PP.appendDefMacroDirective(Macro.Name, ActiveInfo);
    else if (Macro.InactiveInfo)
      PP.appendMacroDirective(
          Macro.Name, new (PP.getPreprocessorAllocator()) UndefMacroDirective(
                          Macro.InactiveInfo->getDefinitionLoc()));
  }
}

} // namespace smemfold
