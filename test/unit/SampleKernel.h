//===- SampleKernel.h - KernelResult fixtures -------------------*- C++ -*-===//

#ifndef SMEMFOLD_TEST_UNIT_SAMPLEKERNEL_H
#define SMEMFOLD_TEST_UNIT_SAMPLEKERNEL_H

#include "smemfold/Model/Results.h"

namespace smemfold {

/// Returns a kernel at line 2 of \p File, in which 'tile' and 'sums', of 16 KB
/// each, overlap across the barrier at line 6, and 'flag' conflicts with both.
/// On sm_90 folding increases blocks per SM from 6 to 8.
inline KernelResult createSampleKernel(const std::string &Name = "blur",
                                       const std::string &File = "a.cu") {
  auto MakeLocation = [&](unsigned Line) { return Location{File, Line, 3}; };
  KernelResult Kernel{
      "void " + Name + "(float*)", "symbol", "sm_90", File, MakeLocation(2),
      KernelStatus::Folded};
  Kernel.BytesBefore = 32772;
  Kernel.BytesWithBarriers = Kernel.BytesLowerBound = 16388;
  Kernel.BytesAfter = Kernel.BufferBytes = 16388;
  Kernel.MaxWeightClique = {"tile (16384)", "flag (4)"};
  Kernel.StaticLimit = 49152;
  Kernel.DynamicLimit = 232448;
  Kernel.Variables = {
      {"tile", "t", MakeLocation(3), 16384, 4, 0, {}, {}, {0}},
      {"sums", "s", MakeLocation(4), 16384, 4, 0, {}, {}, {1, 2}},
      {"flag", "f", MakeLocation(5), 4, 4, 16384, {}, {}, {0, 1, 2}}};
  Kernel.Barriers = {{MakeLocation(6), MakeLocation(20)}, {MakeLocation(8)}};
  Kernel.Overlaps = {{0, 1, 0}};
  Kernel.Conflicts = {
      {2,
       0,
       "live",
       "'flag' holds data while 'tile' is written",
       {{{MakeLocation(9)}, "'flag' is read here"}}},
      {2, 1, "live", "'flag' holds data while 'sums' is written"}};
  Kernel.Block = {256, "launch bounds"};
  Kernel.MeasuredBefore = {32772, 32};
  Kernel.MeasuredAfter = {16388, 32};
  return Kernel;
}

/// Returns a sample kernel whose original and folded sizes are \p Bytes.
inline KernelResult createUnchangedKernel(const std::string &Name,
                                          uint64_t Bytes,
                                          const std::string &File = "a.cu") {
  KernelResult Kernel = createSampleKernel(Name, File);
  Kernel.Status = KernelStatus::Unchanged;
  Kernel.BytesBefore = Kernel.BytesAfter = Kernel.BytesWithBarriers = Bytes;
  Kernel.MeasuredBefore =
      Kernel.MeasuredAfter = {Bytes, 32, 0, Bytes > Kernel.StaticLimit};
  Kernel.Overlaps.clear();
  for (VariableResult &Variable : Kernel.Variables)
    Variable.Offset.reset();
  return Kernel;
}

inline KernelResult createUnanalysedKernel(const std::string &Name,
                                           const std::string &File = "a.cu") {
  KernelResult Kernel = createUnchangedKernel(Name, 1024, File);
  Kernel.Status = KernelStatus::NotAnalysed;
  Kernel.Reason = "it is too large";
  return Kernel;
}

} // namespace smemfold

#endif // SMEMFOLD_TEST_UNIT_SAMPLEKERNEL_H
