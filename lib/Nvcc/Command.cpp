//===- Command.cpp - An nvcc command line ---------------------------------===//

#include "smemfold/Nvcc/Command.h"
#include "smemfold/Support/Text.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace smemfold {
namespace {

enum OptionTrait : uint8_t {
  TakesValue = 1,
  /// Selects the kind or path of the output, and does not affect semantics.
  Output = 2,
  /// No device code is compiled.
  NoCompile = 4,
};

struct OptionInfo {
  StringRef ShortName, LongName;
  unsigned Traits;
};

/// Options that are absent here pass through. The value of one that takes a
/// separate value is then parsed as an input, which matters only if it has the
/// extension of a CUDA source.
constexpr OptionInfo Options[] = {
    {"-E", "--preprocess", Output | NoCompile},
    {"-M", "--generate-dependencies", Output | NoCompile},
    {"-MM", "--generate-nonsystem-dependencies", Output | NoCompile},
    {"-V", "--version", NoCompile},
    {"-h", "--help", NoCompile},
    {"-clean", "--clean-targets", Output | NoCompile},
    {"-code-ls", "--list-gpu-code", NoCompile},
    {"-arch-ls", "--list-gpu-arch", NoCompile},
    {"-c", "--compile", Output},
    {"-dlink", "--device-link", Output},
    {"-MD", "--generate-dependencies-with-compile", Output},
    {"-MMD", "--generate-nonsystem-dependencies-with-compile", Output},
    {"-MP", "--generate-dependency-targets", Output},
    {"-MF", "--dependency-output", TakesValue | Output},
    {"-MT", "--dependency-target-name", TakesValue | Output},
    {"-o", "--output-file", TakesValue | Output},
    {"-odir", "--output-directory", TakesValue | Output},
    {"-optf", "--options-file", TakesValue},
    {"-include", "--pre-include", TakesValue},
    {"-D", "--define-macro", TakesValue},
    {"-U", "--undefine-macro", TakesValue},
    {"-I", "--include-path", TakesValue},
    {"-isystem", "--system-include", TakesValue},
    {"-l", "--library", TakesValue},
    {"-L", "--library-path", TakesValue},
    {"-ccbin", "--compiler-bindir", TakesValue},
    {"-arbin", "--archiver-binary", TakesValue},
    {"-ldir", "--libdevice-directory", TakesValue},
    {"-target-dir", "--target-directory", TakesValue},
    {"-opt-info", "--optimization-info", TakesValue},
    {"-O", "--optimize", TakesValue},
    {"-Ofc", "--Ofast-compile", TakesValue},
    {"-m", "--machine", TakesValue},
    {"-Xcompiler", "--compiler-options", TakesValue},
    {"-Xlinker", "--linker-options", TakesValue},
    {"-Xarchive", "--archive-options", TakesValue},
    {"-Xptxas", "--ptxas-options", TakesValue},
    {"-Xnvlink", "--nvlink-options", TakesValue},
    {"-Xcudafe", "--cudafe-options", TakesValue},
    {"-Xcicc", "--cicc-options", TakesValue},
    {"-Xfatbin", "--fatbin-options", TakesValue},
    {"-t", "--threads", TakesValue},
    {"-arch", "--gpu-architecture", TakesValue},
    {"-code", "--gpu-code", TakesValue},
    {"-gencode", "--generate-code", TakesValue},
    {"-rdc", "--relocatable-device-code", TakesValue},
    {"-e", "--entries", TakesValue},
    {"-hls", "--host-linker-script", TakesValue},
    {"-brief-diag", "--brief-diagnostics", TakesValue},
    {"-jtd", "--jump-table-density", TakesValue},
};

/// More options, whose long name is the short name after a `-`.
constexpr std::pair<unsigned, StringLiteral> RegularOptions[] = {
    {Output | NoCompile, "-dryrun -optix-ir -fdevice-syntax-only"},
    {Output, "-cuda -cubin -fatbin -ptx -ltoir -link -lib -run"},
    {TakesValue | Output, "-x -fdevice-time-trace -keep-dir -time -run-args"},
    {TakesValue,
     "-cudart -cudadevrt -dopt -ftemplate-backtrace-limit -ftemplate-depth "
     "-static-global-template-stub -device-entity-has-hidden-visibility -std "
     "-split-compile -split-compile-extended -maxrregcount -ftz -prec-div "
     "-prec-sqrt -fmad -default-stream -Werror -diag-error -diag-suppress "
     "-diag-warn -device-stack-protector -compress-mode -frandom-seed "
     "-sanitize"}};

constexpr unsigned MaxOptionsFileDepth = 16;

/// Returns an empty OptionInfo if \p Name is not recognised.
OptionInfo findOption(StringRef Name) {
  for (const OptionInfo &Info : Options)
    if (Name == Info.ShortName || Name == Info.LongName)
      return Info;
  for (auto [Traits, Names] : RegularOptions)
    for (StringRef ShortName : split(Names, ' '))
      if (Name.drop_front(Name.starts_with("--")) == ShortName)
        return {ShortName, "", Traits};
  return {};
}

/// In an options file, nvcc treats single quotes as ordinary characters.
Arguments splitOptionsFile(StringRef Text) {
  std::string EscapedText;
  bool FollowsBackslash = false;
  for (char C : Text) {
    if (C == '\'' && !FollowsBackslash)
      EscapedText += '\\';
    EscapedText += C;
    FollowsBackslash = C == '\\' && !FollowsBackslash;
  }
  return splitWords(EscapedText);
}

} // namespace

Arguments splitWords(StringRef Text) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

NvccCommand NvccCommand::parse(Arguments Argv) {
  NvccCommand Command;
  Command.Argv = std::move(Argv);
  for (auto [Index, Word] : enumerate(Command.Argv)) {
    StringRef Name = sys::path::filename(Word);
    if (Name.starts_with("-"))
      break;
    if (Name.starts_with("nvcc")) {
      Command.NvccIndex = Index;
      break;
    }
  }
  Command.parseArguments(Command.Argv, nullptr, 0);
  return Command;
}

void NvccCommand::parseArguments(ArrayRef<std::string> Words,
                                 const Argument *OptionsFile,
                                 unsigned NestingDepth) {
  for (size_t I = OptionsFile ? 0 : NvccIndex + 1; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    Argument Arg{"", Word.str(), !Word.starts_with("-"), {Word.str()}, I, I};
    if (OptionInfo Info = findOption(Word.split('=').first); Info.Traits) {
      Arg.Option = Info.ShortName;
      Arg.Value = Word.split('=').second;
      if ((Info.Traits & TakesValue) && !Word.contains('=') &&
          I + 1 < Words.size()) {
        Arg.LastIndex = ++I;
        Arg.Value = Words[I];
        Arg.Words.push_back(Words[I]);
      }
    }
    if (OptionsFile) {
      Arg.FirstIndex = OptionsFile->FirstIndex;
      Arg.LastIndex = OptionsFile->LastIndex;
    }
    if (Arg.Option != "-optf" || NestingDepth == MaxOptionsFileDepth) {
      ParsedArguments.push_back(std::move(Arg));
      continue;
    }
    for (StringRef Path : split(Arg.Value, ',')) {
      // An unreadable file remains an option, for nvcc to report.
      if (auto Buffer = MemoryBuffer::getFile(Path))
        parseArguments(splitOptionsFile((*Buffer)->getBuffer()), &Arg,
                       NestingDepth + 1);
      else
        ParsedArguments.push_back(Arg);
    }
  }
}

std::optional<std::string> NvccCommand::getLastValue(StringRef Option) const {
  for (const Argument &Arg : reverse(ParsedArguments))
    if (Arg.Option == Option)
      return Arg.Value;
  return std::nullopt;
}

Arguments NvccCommand::getCudaSources() const {
  std::optional<std::string> Language = getLastValue("-x");
  Arguments Sources;
  for (const Argument &Arg : ParsedArguments) {
    if (findOption(Arg.Option).Traits & NoCompile)
      return {};
    if (Arg.IsInput &&
        (Language ? Language == "cu" : Arg.Value.ends_with(".cu")))
      Sources.push_back(Arg.Value);
  }
  return Sources;
}

Arguments NvccCommand::replaceInputs(
    const std::map<std::string, std::string> &Replacements) const {
  std::map<size_t, std::vector<const Argument *>> ArgumentsByIndex;
  for (const Argument &Arg : ParsedArguments)
    ArgumentsByIndex[Arg.FirstIndex].push_back(&Arg);
  auto IsReplaced = [&](const Argument *Arg) {
    return Arg->IsInput && Replacements.contains(Arg->Value);
  };

  Arguments Result;
  for (size_t I = 0; I < Argv.size(); ++I) {
    const std::vector<const Argument *> &Group = ArgumentsByIndex[I];
    if (none_of(Group, IsReplaced)) {
      Result.push_back(Argv[I]);
      continue;
    }
    for (const Argument *Arg : Group)
      append_range(Result, IsReplaced(Arg)
                               ? Arguments{Replacements.at(Arg->Value)}
                               : Arg->Words);
    I = Group.front()->LastIndex;
  }
  return Result;
}

Arguments NvccCommand::getFlags() const {
  Arguments Flags{Argv[NvccIndex]};
  auto IsFlag = [](const Argument &Arg) {
    return !Arg.IsInput && !(findOption(Arg.Option).Traits & Output);
  };
  auto HaveSameOrigin = [](auto &A, auto &B) {
    return A.FirstIndex == B.FirstIndex;
  };
  for (auto Group : std::views::chunk_by(ParsedArguments, HaveSameOrigin)) {
    const Argument &Head = Group.front();
    // nvcc has its own quoting rules for options files, so forward the file.
    if (all_of(Group, IsFlag))
      append_range(Flags,
                   ArrayRef(Argv).slice(Head.FirstIndex,
                                        Head.LastIndex - Head.FirstIndex + 1));
    else
      for (const Argument &Arg : make_filter_range(Group, IsFlag))
        append_range(Flags, Arg.Words);
  }
  return Flags;
}

Arguments NvccCommand::getDependencyFiles() const {
  if (!getLastValue("-MD") && !getLastValue("-MMD"))
    return {};
  if (std::optional<std::string> Path = getLastValue("-MF"))
    return {*Path};

  // Otherwise nvcc names the file after the output or the source.
  Arguments Files;
  auto AddDependencyFile = [&](StringRef BasePath) {
    SmallString<128> Path(BasePath);
    sys::path::replace_extension(Path, "d");
    Files.emplace_back(Path);
  };
  if (std::optional<std::string> Path = getLastValue("-o"))
    AddDependencyFile(*Path);
  for (const std::string &Source : getCudaSources())
    AddDependencyFile(getLastValue("-odir").value_or(".") + "/" +
                      sys::path::filename(Source).str());
  return Files;
}

std::string escapeForMake(StringRef Path) {
  return escapeChars(escapeChars(Path, " #"), "$", '$');
}

std::string
renameDependencies(StringRef Rules,
                   const std::map<std::string, std::string> &Replacements) {
  std::string Text = Rules.str();
  for (const auto &[OldPath, NewPath] : Replacements) {
    // ccache can make the path relative, which leaves only the last directory.
    // nvcc escapes nothing but spaces.
    StringRef Prefix = sys::path::parent_path(sys::path::parent_path(OldPath));
    std::string Suffix = join(
        split(StringRef(OldPath).substr(Prefix.size()).ltrim('/'), ' '), "\\ ");
    std::string Name = escapeForMake(NewPath);
    for (size_t Position = Text.find(Suffix); Position != std::string::npos;) {
      size_t Begin = Position;
      while (Begin > 0 && (!isSpace(Text[Begin - 1]) ||
                           StringRef(Text).take_front(Begin).ends_with("\\ ")))
        --Begin;
      Text.replace(Begin, Position + Suffix.size() - Begin, Name);
      Position = Text.find(Suffix, Begin + Name.size());
    }
  }
  return Text;
}

} // namespace smemfold
