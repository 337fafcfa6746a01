//===- Occupancy.cpp - Blocks per multiprocessor --------------------------===//

#include "smemfold/Target/Occupancy.h"
#include "llvm/ADT/STLExtras.h"
#include <cuda_occupancy.h>
#include <ranges>

using namespace llvm;

namespace smemfold {
namespace {

constexpr size_t KB = 1024;

/// The device properties that cuda_occupancy.h requires. It derives allocation
/// granularities, carve-outs and the maximum block count itself.
struct Device {
  int Capability;
  int ThreadsPerSm;
  size_t SharedPerSm;
};

constexpr Device Devices[] = {
    {70, 2048, 96 * KB},   {72, 2048, 96 * KB},   {75, 1024, 64 * KB},
    {80, 2048, 164 * KB},  {86, 1536, 100 * KB},  {87, 1536, 164 * KB},
    {88, 1536, 100 * KB},  {89, 1536, 100 * KB},  {90, 2048, 228 * KB},
    {100, 2048, 228 * KB}, {101, 1536, 228 * KB}, {103, 2048, 228 * KB},
    {110, 1536, 228 * KB}, {120, 1536, 100 * KB}, {121, 1536, 100 * KB}};

constexpr std::pair<int cudaOccResult::*, StringRef> LimitNames[] = {
    {&cudaOccResult::blockLimitSharedMem, "shared memory"},
    {&cudaOccResult::blockLimitRegs, "registers"},
    {&cudaOccResult::blockLimitWarps, "warps"},
    {&cudaOccResult::blockLimitBlocks, "blocks"},
    {&cudaOccResult::blockLimitBarriers, "barriers"}};

std::optional<cudaOccDeviceProp> getDeviceProperties(StringRef Arch) {
  int Capability = 0;
  if (!Arch.consume_front("sm_") || Arch.consumeInteger(10, Capability))
    return std::nullopt;
  const Device *Match = find_if(
      Devices, [&](const Device &D) { return D.Capability == Capability; });
  if (Match == std::end(Devices))
    return std::nullopt;
  cudaOccDeviceProp Properties;
  Properties.computeMajor = Capability / 10;
  Properties.computeMinor = Capability % 10;
  Properties.numSms = 1;
  Properties.warpSize = 32;
  Properties.maxThreadsPerBlock = 1024;
  Properties.maxThreadsPerMultiprocessor = Match->ThreadsPerSm;
  Properties.regsPerBlock = Properties.regsPerMultiprocessor = 64 * 1024;
  Properties.sharedMemPerBlock = 48 * KB;
  Properties.sharedMemPerMultiprocessor = Match->SharedPerSm;
  Properties.reservedSharedMemPerBlock = Capability >= 80 ? KB : 0;
  Properties.sharedMemPerBlockOptin =
      Match->SharedPerSm - Properties.reservedSharedMemPerBlock;
  return Properties;
}

} // namespace

std::optional<Occupancy> computeOccupancy(StringRef Arch, unsigned ThreadCount,
                                          unsigned RegisterCount,
                                          uint64_t SharedBytes,
                                          unsigned BarrierCount) {
  std::optional<cudaOccDeviceProp> Properties = getDeviceProperties(Arch);
  if (!Properties)
    return std::nullopt;
  auto ComputeLimits = [&](uint64_t Bytes) -> std::optional<cudaOccResult> {
    cudaOccFuncAttributes Kernel;
    Kernel.maxThreadsPerBlock = Properties->maxThreadsPerBlock;
    Kernel.numRegs = static_cast<int>(RegisterCount);
    Kernel.numBlockBarriers = static_cast<int>(std::max(BarrierCount, 1U));
    Kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    // The calculator counts bytes in an int.
    Kernel.sharedSizeBytes =
        std::min<uint64_t>(Bytes, 2 * Properties->sharedMemPerMultiprocessor);
    cudaOccDeviceState State;
    cudaOccResult Result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(
            &Result, &*Properties, &Kernel, &State,
            static_cast<int>(ThreadCount), 0) != CUDA_OCC_SUCCESS)
      return std::nullopt;
    return Result;
  };
  std::optional<cudaOccResult> CurrentLimits = ComputeLimits(SharedBytes);
  if (!CurrentLimits)
    return std::nullopt;

  Occupancy Summary{
      static_cast<unsigned>(CurrentLimits->activeBlocksPerMultiprocessor)};
  for (auto [Limit, Name] : LimitNames)
    // With one barrier, blockLimitBarriers equals the block limit.
    if (*CurrentLimits.*Limit == CurrentLimits->activeBlocksPerMultiprocessor &&
        (Limit != &cudaOccResult::blockLimitBarriers || BarrierCount > 1))
      Summary.LimitedBy.push_back(Name);

  auto AddsBlock = [&](uint64_t Bytes) {
    std::optional<cudaOccResult> ReducedLimits = ComputeLimits(Bytes);
    return ReducedLimits && ReducedLimits->activeBlocksPerMultiprocessor >
                                CurrentLimits->activeBlocksPerMultiprocessor;
  };
  if (!AddsBlock(0))
    return Summary;
  uint64_t MaxBytes = *std::ranges::prev(std::ranges::partition_point(
      std::views::iota(uint64_t{0}, SharedBytes), AddsBlock));
  Summary.BytesToNextStep = SharedBytes - MaxBytes;
  return Summary;
}

} // namespace smemfold
