//===- CubContract.cpp - cub calls that ignore previous contents ----------===//
//
// Each member listed here was checked in cub's source: in every algorithm and
// overload, a call uses only bytes of TempStorage that it has itself written.
// That relies on cub's own precondition, that the threads which its template
// arguments or `num_valid` count all make the call.
//
// Scatters are absent because they write only the ranks in their arguments, and
// BlockRunLengthDecode because it stores its runs in TempStorage. WarpReduce
// and WarpScan use their storage only if the width is not a power of two, and
// can then return data that an earlier call wrote.
//
//===----------------------------------------------------------------------===//

#include "ModelBuilder.h"
#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace smemfold {

/// The range of checked cub versions, encoded as in cub's inline namespace.
constexpr unsigned FirstCheckedVersion = 200800;
constexpr unsigned LastCheckedVersion = 300099;

namespace {

enum Condition : uint8_t {
  Always,
  /// The analysis can detect that a pointer points into a TempStorage, and so
  /// transfers data through it. It cannot determine the target of an iterator.
  PointerArgument,
  /// With a partial warp, the call can read slots that none of its threads
  /// wrote.
  FullWarps,
};

struct Collective {
  llvm::StringLiteral Class;
  llvm::StringLiteral Members;
  Condition Precondition = Always;
};

constexpr Collective Collectives[] = {
    {"BlockLoad", "Load", PointerArgument},
    {"BlockStore", "Store", PointerArgument},
    {"BlockReduce", "Reduce Sum", FullWarps},
    {"BlockScan", "ExclusiveScan", FullWarps},
    {"BlockScan", "ExclusiveSum InclusiveScan InclusiveSum"},
    {"BlockRadixSort", "Sort SortDescending SortBlockedToStriped "
                       "SortDescendingBlockedToStriped"},
    {"BlockRadixRank", "RankKeys"},
    {"BlockExchange", "BlockedToStriped StripedToBlocked"},
    {"BlockExchange", "BlockedToWarpStriped WarpStripedToBlocked", FullWarps},
    {"BlockDiscontinuity", "FlagHeads FlagTails FlagHeadsAndTails"},
    {"BlockAdjacentDifference", "SubtractLeft SubtractRight"},
    {"BlockMergeSortStrategy", "Sort StableSort"},
    {"WarpLoad", "Load", PointerArgument},
    {"WarpStore", "Store", PointerArgument},
};

} // namespace

/// Returns true if \p D is in the namespace cub::CUB_<version>_SM_... of a
/// checked release.
static bool isInCheckedCub(const Decl &D) {
  std::string Prefix = getNamespacePrefix(D);
  StringRef Suffix = StringRef(Prefix).split("::cub::CUB_").second;
  unsigned Version = 0;
  return !Suffix.consumeInteger(10, Version) &&
         Version >= FirstCheckedVersion && Version <= LastCheckedVersion;
}

/// Returns the product of the BLOCK_DIM_* arguments of \p Class, or 1.
static int64_t getBlockThreadCount(const CXXRecordDecl &Class) {
  int64_t ThreadCount = 1;
  if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&Class))
    for (auto [Parameter, Argument] :
         zip(*Instance->getSpecializedTemplate()->getTemplateParameters(),
             Instance->getTemplateArgs().asArray()))
      if (Parameter->getName().starts_with("BLOCK_DIM_"))
        ThreadCount *= Argument.getAsIntegral().getExtValue();
  return ThreadCount;
}

static bool meetsCondition(const CXXMethodDecl &Method, Condition Requirement) {
  constexpr int64_t ThreadsPerWarp = 32;
  if (Requirement == PointerArgument)
    return Method.getParamDecl(0)->getType()->isPointerType();
  return Requirement == Always ||
         getBlockThreadCount(*Method.getParent()) % ThreadsPerWarp == 0;
}

bool isSelfContainedCollective(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  return Method && Method->getIdentifier() &&
         llvm::any_of(Collectives, [&](const Collective &Entry) {
           return Method->getParent()->getName() == Entry.Class &&
                  is_contained(llvm::split(Entry.Members, ' '),
                               Method->getName()) &&
                  isInCheckedCub(*Method) &&
                  meetsCondition(*Method, Entry.Precondition);
         });
}

bool isTempStorage(QualType Type) {
  const CXXRecordDecl *Record =
      Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Record || !Record->hasDefinition())
    return false;
  // Some collectives define it as Uninitialized<T> for a private type T.
  if (const auto *Wrapper = dyn_cast<ClassTemplateSpecializationDecl>(Record);
      Wrapper && Record->getName() == "Uninitialized" &&
      isInCheckedCub(*Record)) {
    QualType WrappedType = Wrapper->getTemplateArgs()[0].getAsType();
    const CXXRecordDecl *WrappedRecord = WrappedType->getAsCXXRecordDecl();
    return WrappedRecord && isInCheckedCub(*WrappedRecord) &&
           (WrappedRecord->getName().ends_with("TempStorage") ||
            isTempStorage(WrappedType));
  }
  if (isInCheckedCub(*Record))
    return Record->getName() == "TempStorage";
  return Record->getNumBases() == 0 && !Record->field_empty() &&
         all_of(Record->fields(), [](const FieldDecl *Field) {
           return isTempStorage(Field->getType());
         });
}

} // namespace smemfold
