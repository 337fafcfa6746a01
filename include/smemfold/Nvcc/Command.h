//===- Command.h - An nvcc command line -------------------------*- C++ -*-===//

#ifndef SMEMFOLD_NVCC_COMMAND_H
#define SMEMFOLD_NVCC_COMMAND_H

#include "smemfold/Support/Process.h"
#include <map>

namespace smemfold {

/// Splits text into words as a POSIX shell would, expanding nothing.
Arguments splitWords(llvm::StringRef Text);

/// Parses enough of nvcc's syntax to distinguish inputs from option values.
/// `nvcc --dryrun` interprets the options; see DevicePass.h.
class NvccCommand {
public:
  /// \p Argv is nvcc and its arguments, optionally preceded by wrappers such as
  /// ccache. Options files are read relative to the working directory.
  static NvccCommand parse(Arguments Argv);

  /// Returns the unmodified command line.
  const Arguments &getArgv() const { return Argv; }

  /// Returns nvcc and its arguments, without the wrappers.
  Arguments getUnwrappedArgv() const {
    return llvm::ArrayRef(Argv).slice(NvccIndex);
  }

  /// Returns the CUDA sources that the command compiles to device code, as
  /// spelled. Empty if it only preprocesses, links, or prints information.
  Arguments getCudaSources() const;

  /// Returns the command with inputs renamed by \p Replacements. An options
  /// file that names a renamed input is expanded.
  Arguments
  replaceInputs(const std::map<std::string, std::string> &Replacements) const;

  /// Returns nvcc and its options, without wrappers, inputs, outputs and phase.
  Arguments getFlags() const;

  /// Returns true if nvcc also runs the program that it builds.
  bool runsProgram() const { return getLastValue("-run").has_value(); }

  /// Returns the dependency files that the command writes while it compiles.
  Arguments getDependencyFiles() const;

private:
  /// An input, or an option with its value.
  struct Argument {
    llvm::StringRef Option; ///< The short name of a recognised option.
    std::string Value;
    bool IsInput = false;
    Arguments Words;
    size_t FirstIndex = 0, LastIndex = 0; ///< Its index range in Argv.
  };

  void parseArguments(llvm::ArrayRef<std::string> Words,
                      const Argument *OptionsFile, unsigned NestingDepth);
  std::optional<std::string> getLastValue(llvm::StringRef Option) const;

  Arguments Argv;
  size_t NvccIndex = 0;
  std::vector<Argument> ParsedArguments;
};

/// Renames prerequisites in the text of a Makefile dependency file.
std::string
renameDependencies(llvm::StringRef Rules,
                   const std::map<std::string, std::string> &Replacements);

/// Escapes \p Path for a Makefile dependency file.
std::string escapeForMake(llvm::StringRef Path);

} // namespace smemfold

#endif // SMEMFOLD_NVCC_COMMAND_H
