//===- DevicePass.h - One device compilation pass of nvcc -------*- C++ -*-===//

#ifndef SMEMFOLD_NVCC_DEVICEPASS_H
#define SMEMFOLD_NVCC_DEVICEPASS_H

#include "smemfold/Support/Process.h"

namespace smemfold {

/// The static shared memory that every architecture allows.
inline constexpr uint64_t PortableStaticLimit = uint64_t{48} * 1024;

/// The directories that `#include` searches, in order.
struct SearchPath {
  Arguments Quoted; ///< -iquote
  Arguments Angled; ///< -I
  Arguments System; ///< -isystem
};

/// One source file under one virtual architecture.
struct DevicePass {
  std::string Source;      ///< As spelled on the command line.
  std::string VirtualArch; ///< "compute_90a"
  std::string Arch;        ///< The first real architecture built from it.
  std::string Toolkit;     ///< The toolkit's real include directory.
  std::string Standard;    ///< "c++17"
  Arguments Macros;        ///< "-DNAME=VALUE" and "-UNAME", in order.
  Arguments ForcedIncludes;
  SearchPath Includes;
  /// The include directories of the host compiler's C++ standard library, with
  /// symbolic links resolved. Set by findDevicePasses.
  Arguments StandardLibrary;
  /// Other translation units may call this file's functions, and replace its
  /// inline functions (-rdc, -dlto).
  bool IsRelocatable = false;

  /// nvcc's own steps, without their inputs and outputs.
  Arguments PreprocessCommand, CompileCommand, AssembleCommand;
  Arguments Environment;
  /// If false, AssembleCommand is how nvcc would have run ptxas.
  bool RunsPtxas = false;

  bool defines(llvm::StringRef Macro) const;
  Arguments getMacroNames() const;

  /// Under -rdc and -G, a variable has one address in all kernels.
  bool hasCommonAddresses() const {
    return IsRelocatable || defines("__CUDACC_DEBUG__");
  }

  /// Returns a preprocessor condition that holds in this pass and in no other.
  std::string getCondition() const;

  /// Returns the number in VirtualArch: 90 for compute_90 and compute_90a.
  unsigned getPtxVersion() const;

  /// Returns the maximum static shared memory that ptxas accepts.
  uint64_t getStaticLimit() const;

  /// Returns the maximum shared memory that a block can opt in to.
  uint64_t getDynamicLimit() const;
};

/// Returns \p Text between pragmas that undefine and restore the macros \p
/// Names.
std::string undefineMacros(llvm::StringRef Text, const Arguments &Names);

/// Returns the passes in `nvcc --dryrun` \p Output, sorted by source and arch.
std::vector<DevicePass> parseDryRun(llvm::StringRef Output);

/// Queries nvcc for the device passes of \p Command. If nvcc rejects it, the
/// error is nvcc's message.
llvm::Expected<std::vector<DevicePass>> findDevicePasses(Arguments Command);

/// The host compiler, which is also nvcc's preprocessor.
struct HostCompiler {
  /// `#define` lines for its own macros and those of the device pass.
  std::string Predefines;
  /// Its default include directories, except those with intrinsics headers.
  Arguments SystemIncludes;
  Arguments IntrinsicIncludes;
};

llvm::Expected<HostCompiler> queryHostCompiler(const DevicePass &Pass);

} // namespace smemfold

#endif // SMEMFOLD_NVCC_DEVICEPASS_H
