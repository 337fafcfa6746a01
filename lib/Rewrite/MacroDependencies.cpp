//===- MacroDependencies.cpp - The macros that a source depends on --------===//
//
// Every identifier in a user file is a dependency. In library headers, only
// configuration macros are, so that the output still compiles with another
// release of the host compiler or the C library.
//
//===----------------------------------------------------------------------===//

#include "smemfold/Nvcc/Preprocess.h"
#include "smemfold/Rewrite/MacroGuards.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace smemfold {

/// Set by -rdc, -G and -funsigned-char, which change the analysis.
static constexpr StringLiteral ModeMacros[] = {
    "__CUDACC_RDC__", "__CUDACC_DEBUG__", "__CHAR_UNSIGNED__"};

/// Identifiers that cannot be the name of a macro.
static constexpr StringLiteral ReservedWords[] = {
    "defined", "__VA_ARGS__", "__VA_OPT__", "and",   "and_eq",
    "bitand",  "bitor",       "compl",      "not",   "not_eq",
    "or",      "or_eq",       "xor",        "xor_eq"};

namespace {

/// The identifiers of the files that the preprocessor reads.
struct IncludedFiles {
  IdentifierUses User;
  IdentifierUses Toolkit;
  IdentifierUses System;
  /// The library headers that nvcc includes in every file.
  IdentifierUses Implicit;
};

} // namespace

static Expected<IncludedFiles> scanIncludedFiles(const DevicePass &Pass,
                                                 const IncludeTree &Project) {
  Expected<std::string> Output = runPreprocessor(Pass, {Pass.Source});
  if (!Output)
    return Output.takeError();
  IncludedFiles Files;
  Files.User.scanText(Project.getMainFile().Text);
  bool IsImplicit = true;
  std::set<std::pair<IdentifierUses *, std::string>> ScannedFiles;
  for (StringRef Line : split(*Output, '\n')) {
    std::optional<LineMarker> Marker = parseLineMarker(Line);
    if (!Marker)
      continue;
    std::string Path = Marker->EntersFile ? getRealPath(Marker->File) : "";
    IsImplicit &= ScannedFiles.empty() || Marker->File != Pass.Source;
    if (Path.empty())
      continue;
    IdentifierUses *Uses = &Files.System;
    if (getOrigin(Pass, Project, Path, Marker->IsSystemHeader) ==
            Origin::User &&
        (!Marker->IsSystemHeader || !IsImplicit || Project.findFile(Path))) {
      Uses = &Files.User;
      IsImplicit = false;
    } else if (IsImplicit) {
      Uses = &Files.Implicit;
    } else if (StringRef(Path).starts_with(Pass.Toolkit + "/")) {
      Uses = &Files.Toolkit;
    }
    if (!ScannedFiles.emplace(Uses, Path).second)
      continue;
    Expected<std::string> Text = readFile(Path);
    if (!Text)
      return Text.takeError();
    Uses->scanText(*Text);
  }
  return Files;
}

/// Returns true if `##` can form \p Name from two tokens in \p Uses.
static bool mayBePasted(StringRef Name, const IdentifierUses &Uses) {
  for (size_t Length = 1; Uses.HasTokenPasting && Length < Name.size();
       ++Length)
    if (StringRef Suffix = Name.drop_front(Length);
        Uses.Identifiers.contains(Name.take_front(Length)) &&
        (Uses.Identifiers.contains(Suffix) || all_of(Suffix, isDigit)))
      return true;
  return false;
}

Expected<MacroDependencies> findMacroDependencies(const DevicePass &Pass,
                                                  const IncludeTree &Project) {
  Expected<IncludedFiles> Files = scanIncludedFiles(Pass, Project);
  if (!Files)
    return Files.takeError();
  const auto &[User, Toolkit, System, Implicit] = *Files;
  auto IsDefinedByLibrary = [&](StringRef Name) {
    return Toolkit.MacroBodies.contains(Name) ||
           System.MacroBodies.contains(Name) ||
           Implicit.MacroBodies.contains(Name);
  };

  MacroDependencies Result;
  Result.TestedMacros.insert(std::begin(ModeMacros), std::end(ModeMacros));
  // The standard selects the order of evaluation, and code in libraries.
  Result.ExpandedMacros.emplace("__cplusplus");
  StringSet<> TestedByUser = User.findTestedTransitively();
  if (User.Identifiers.contains("assert") ||
      Toolkit.Identifiers.contains("assert"))
    Result.TestedMacros.emplace("NDEBUG");
  for (StringRef Name : User.Identifiers.keys()) {
    if (is_contained(ReservedWords, Name))
      continue;
    if (TestedByUser.contains(Name) || User.MacroBodies.contains(Name))
      Result.ExpandedMacros.emplace(Name);
    else if (!IsDefinedByLibrary(Name))
      Result.OtherIdentifiers.emplace(Name);
  }
  // Names with two underscores describe the compiler, and PyTorch defines some.
  for (StringRef Name : Toolkit.TestedMacros.keys())
    if (!Name.starts_with("_") ||
        (!Name.starts_with("__") && !Name.starts_with("_GLIBCXX") &&
         !IsDefinedByLibrary(Name)))
      Result.TestedMacros.emplace(Name);
  for (StringRef Name : System.TestedMacros.keys())
    if (!Name.starts_with("_") && !IsDefinedByLibrary(Name))
      Result.TestedMacros.emplace(Name);
  for (const std::string &Name : Pass.getMacroNames())
    if (User.Identifiers.contains(Name) || mayBePasted(Name, User) ||
        (!Name.starts_with("_") && (Toolkit.Identifiers.contains(Name) ||
                                    System.Identifiers.contains(Name))))
      Result.ExpandedMacros.insert(Name);
  if (User.HasTokenPasting) {
    Expected<Arguments> UndefinedMacros = findUndefinedMacros(Pass);
    if (!UndefinedMacros)
      return UndefinedMacros.takeError();
    for (const std::string &Name : *UndefinedMacros)
      if (!Name.starts_with("__"))
        Result.ExpandedMacros.insert(Name);
  }

  // assert.h only tests whether it is defined.
  if (!User.Identifiers.contains("NDEBUG") &&
      Result.ExpandedMacros.erase("NDEBUG"))
    Result.TestedMacros.emplace("NDEBUG");
  for (StringRef Name : ReservedWords)
    Result.TestedMacros.erase(Name.str());
  Result.TestedMacros.insert_range(Result.ExpandedMacros);
  std::erase_if(Result.OtherIdentifiers, [&](const std::string &Name) {
    return Result.TestedMacros.contains(Name);
  });
  return Result;
}

} // namespace smemfold
