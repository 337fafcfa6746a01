//===- Invocation.cpp - Clang's command line for a device pass ------------===//

#include "Parse.h"
#include "smemfold/Support/Files.h"
#include "clang/Basic/OffloadArch.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace smemfold {

/// The result selects only Clang's builtins; nvcc defines the target's macros.
static std::string findSupportedArch(const DevicePass &Pass) {
  std::string Arch =
      "sm_" + StringRef(Pass.VirtualArch).split('_').second.str();
  if (Arch.ends_with("f"))
    Arch.back() = 'a';
  return clang::StringToOffloadArch(Arch) == clang::OffloadArch::UNKNOWN
             ? "sm_100a"
             : Arch;
}

Arguments getClangArguments(const DevicePass &Pass, const HostCompiler &Host,
                            const std::string &ResourceDir) {
  Arguments Args{
      "-triple", "nvptx64-nvidia-cuda", "-aux-triple", sys::getProcessTriple(),
      "-fcuda-is-device", "-target-cpu", findSupportedArch(Pass),
      "-target-feature", "+ptx88", "-target-sdk-version=12.9",
      "-fcuda-allow-variadic-functions", "-fgpu-defer-diag",
      "-fno-threadsafe-statics", "-fgnuc-version=4.2.1", "-fcxx-exceptions",
      "-fexceptions", "-fdeprecated-macro",
      "-std=gnu" + Pass.Standard.substr(1), "-ftemplate-depth=2048",
      "-fbracket-depth", "2048",
      // Use nvcc's name mangling.
      "-fclang-abi-compat=17", "-w", "-Wno-everything", "-ferror-limit", "1",
      // Unoptimised IR, in which undefined behaviour that nvcc tolerates proves
      // nothing, and in which leaving a scope needs no shared clean-up block.
      "-O1", "-disable-llvm-passes", "-disable-lifetime-markers",
      "-fno-strict-return", "-no-enable-noundef-analysis", "-relaxed-aliasing",
      "-fno-finite-loops", "-discard-value-names",
      "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.",
      "-resource-dir", ResourceDir, "-nostdsysteminc", "-nobuiltininc",
      "-D_CG_CLUSTER_INTRINSICS_AVAILABLE"};
  if (Pass.IsRelocatable)
    Args.push_back("-fgpu-rdc");
  if (is_contained(Pass.PreprocessCommand, "-funsigned-char"))
    Args.push_back("-fno-signed-char");
  if (is_contained(Pass.PreprocessCommand, "-fshort-enums"))
    Args.push_back("-fshort-enums");

  // These two macros would make the toolkit's headers identify Clang as nvcc.
  for (StringRef Macro : Pass.Macros)
    if (Macro != "-D__NVCC__" && Macro != "-D__CUDACC__")
      Args.emplace_back(Macro);

  auto AppendOptions = [&](const char *Option, const Arguments &Values) {
    for (const std::string &Value : Values)
      append_values(Args, Option, Value);
  };
  AppendOptions("-iquote", {ResourceDir + "/smemfold/empty"});
  AppendOptions("-iquote", Pass.Includes.Quoted);
  AppendOptions("-I", Pass.Includes.Angled);
  AppendOptions("-isystem", Pass.Includes.System);
  AppendOptions("-internal-isystem", {ResourceDir + "/smemfold/wrappers",
                                      ResourceDir + "/include/cuda_wrappers"});
  // Clang's headers replace the host compiler's, after the C++ library.
  auto FirstCDirectory =
      find_if(reverse(Host.SystemIncludes), [&](StringRef Directory) {
        return is_contained(Pass.StandardLibrary, getRealPath(Directory));
      }).base();
  AppendOptions("-internal-isystem",
                {Host.SystemIncludes.begin(), FirstCDirectory});
  AppendOptions("-internal-isystem", {ResourceDir + "/include"});
  AppendOptions("-internal-isystem",
                {FirstCDirectory, Host.SystemIncludes.end()});
  // For headers that Clang lacks, such as omp.h.
  AppendOptions("-internal-isystem", Host.IntrinsicIncludes);
  AppendOptions("-include", {"__clang_cuda_runtime_wrapper.h",
                             ResourceDir + "/smemfold/nvcc_builtins.h"});
  AppendOptions("-include", Pass.ForcedIncludes);
  append_values(Args, "-x", "cuda", Pass.Source);
  return Args;
}

} // namespace smemfold
