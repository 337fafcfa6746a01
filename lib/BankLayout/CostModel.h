//===- CostModel.h - The cycles that a remap saves --------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_BANKLAYOUT_COSTMODEL_H
#define SMEMFOLD_LIB_BANKLAYOUT_COSTMODEL_H

#include "Profile.h"
#include "Remaps.h"
#include "smemfold/Access/AddressForms.h"

namespace smemfold {

/// Scores the remaps of one variable. Costs are fractions of a block's cycles,
/// averaged over the profiles.
class CostModel {
public:
  CostModel(const CheckContext &Context, const VariableUse &Use,
            llvm::ArrayRef<BlockProfile> Profiles);

  /// Returns the cost of the wavefronts that a layout without conflicts avoids.
  double getConflictCost() const { return DeclaredCost; }

  /// Returns options that save at least \p MinSaving, fastest first, and sets
  /// \p Saving to that of the first.
  std::vector<RemapOption> findRemaps(double MinSaving, double &Saving);

  /// Returns the alignment that vector accesses need, if they save at least
  /// \p MinSaving and the declaration does not guarantee it.
  std::optional<RemapOption> findAlignment(double MinSaving) const;

private:
  /// The patterns of an access in any block, and in the expected blocks.
  using Patterns = std::array<AccessPattern, 2>;
  struct SampledAccess {
    size_t Profile;
    const AccessProfile *Requests;
    double DeclaredWavefronts, MinWavefronts;
  };

  bool collectPatterns();
  std::set<int64_t> findLaneStrides() const;
  double countWavefronts(const SampledAccess &Access, const IndexRemap &Remap,
                         bool KeepsVectors) const;
  double normaliseCycles(double Cycles, size_t Profile) const;
  double getPenalty(const IndexRemap &Remap) const;
  std::vector<IndexRemap>
  screenRemaps(const std::set<IndexRemap> &Remaps) const;
  bool exceedsCost(const IndexRemap &Remap, double Limit) const;
  std::optional<double> computeCost(const IndexRemap &Remap,
                                    bool TestsShape) const;
  RemapOption createOption(const IndexRemap &Remap) const;

  const CheckContext &Context;
  const VariableUse &Use;
  llvm::ArrayRef<BlockProfile> Profiles;
  ArrayShape Array;
  BlockShape MaxShape{};
  int64_t RequiredAlign = 1;
  unsigned VectorWidth = 1;
  double DeclaredCost = 0;
  std::vector<SampledAccess> Accesses; ///< By descending conflict cost.
  std::map<unsigned, Patterns> PatternsByNode;
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_BANKLAYOUT_COSTMODEL_H
