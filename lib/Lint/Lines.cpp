//===- Lines.cpp - Findings as diagnostics and annotations ----------------===//

#include "smemfold/Lint/Lint.h"
#include "smemfold/Report/Format.h"
#include "smemfold/Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace smemfold {

static std::string joinLines(StringRef Text) {
  return makePrintable(Text.rtrim(), ' ');
}

static std::string formatLocation(const Location &Loc) {
  return joinLines(Loc.Line ? Loc.str() : Loc.File);
}

void writeDiagnostics(ArrayRef<Finding> Findings, raw_ostream &OS) {
  for (const Finding &Warning : Findings) {
    WithColor::warning(OS, formatLocation(Warning.Loc))
        << joinLines(Warning.Message) << " [smemfold-" << Warning.Check
        << "]\n";
    if (!Warning.Insertion.empty()) {
      (OS << "fix-it:\"").write_escaped(Warning.Loc.File);
      OS << formatv("\":{{{0}:{1}-{0}:{1}}:\"", Warning.Loc.Line,
                    Warning.Loc.Column);
      OS.write_escaped(Warning.Insertion) << "\"\n";
    }
    for (const Finding::Remark &Remark : Warning.Notes)
      WithColor::note(OS, formatLocation(Remark.Loc))
          << joinLines(Remark.Message) << "\n";
  }
}

static std::string percentEncode(StringRef Text, StringRef ReservedChars) {
  std::string EncodedText;
  for (char C : makePrintable(Text))
    EncodedText += ReservedChars.contains(C) ? "%" + toHex(StringRef(&C, 1))
                                             : std::string(1, C);
  return EncodedText;
}

static void writeAnnotation(StringRef Level, const Location &Loc,
                            StringRef Title, StringRef Message,
                            raw_ostream &OS) {
  OS << "::" << Level << " file=" << percentEncode(Loc.File, "%\n:,");
  if (Loc.Line)
    OS << ",line=" << Loc.Line;
  if (Loc.Line && Loc.Column)
    OS << ",col=" << Loc.Column;
  OS << ",title=" << Title << "::" << percentEncode(Message, "%\n") << "\n";
}

void writeAnnotations(ArrayRef<Finding> Findings, ArrayRef<FileError> Errors,
                      StringRef RootDirectory, raw_ostream &OS) {
  auto MakeRelative = [RootPath =
                           getAbsolutePath(RootDirectory)](Location Loc) {
    Loc.File = stripDirectory(getAbsolutePath(Loc.File), RootPath);
    return Loc;
  };
  for (const Finding &Warning : Findings) {
    std::string Message = Warning.Message;
    for (const Finding::Remark &Remark : Warning.Notes)
      Message += "\n" + formatLocation(MakeRelative(Remark.Loc)) + ": " +
                 Remark.Message;
    writeAnnotation("warning", MakeRelative(Warning.Loc),
                    "smemfold-" + Warning.Check, Message, OS);
  }
  for (const FileError &Failure : Errors)
    writeAnnotation("error", MakeRelative({Failure.File}), "smemfold",
                    Failure.Message, OS);
}

} // namespace smemfold
