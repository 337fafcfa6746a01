//===- Sources.cpp - Cached source lines ----------------------------------===//

#include "smemfold/Lint/Lint.h"
#include "smemfold/Support/Text.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace smemfold {

StringRef SourceLines::getLine(const std::string &File, unsigned Line) {
  auto [It, IsNew] = LinesByFile.try_emplace(File);
  std::vector<std::string> &Lines = It->second;
  if (IsNew)
    if (auto Buffer = MemoryBuffer::getFile(File))
      for (StringRef Text : splitLines((*Buffer)->getBuffer()))
        Lines.emplace_back(Text);
  return Line >= 1 && Line <= Lines.size() ? StringRef(Lines[Line - 1]) : "";
}

/// Splits \p Line before its first comment.
static std::pair<StringRef, StringRef> splitAtComment(StringRef Line) {
  bool IsInString = false;
  for (size_t Offset = 0; Offset < Line.size(); ++Offset) {
    StringRef Remainder = Line.drop_front(Offset);
    if (!IsInString &&
        (Remainder.starts_with("//") || Remainder.starts_with("/*")))
      return {Line.take_front(Offset).trim(), Remainder};
    if (Remainder.starts_with("\\") || Remainder.starts_with("'\"'"))
      ++Offset;
    else if (Remainder.starts_with("\""))
      IsInString = !IsInString;
  }
  return {Line.trim(), ""};
}

static bool hasIgnoreDirective(StringRef Comment, StringRef Check) {
  constexpr StringLiteral Marker = "smemfold: ignore";
  size_t Offset = Comment.find(Marker);
  if (Offset == StringRef::npos)
    return false;
  StringRef Remainder = Comment.drop_front(Offset + Marker.size());
  if (!Remainder.ltrim(' ').starts_with("("))
    return Remainder.empty() || !isAlnum(Remainder.front());
  SmallVector<StringRef> Names;
  SplitString(Remainder.split(')').first, Names, "(, \t");
  return is_contained(Names, Check);
}

bool SourceLines::isIgnored(const Location &Loc, StringRef Check) {
  for (unsigned LineNumber = Loc.Line; LineNumber >= 1; --LineNumber) {
    StringRef Text = getLine(Loc.File, LineNumber).trim();
    auto [Code, Comment] = splitAtComment(Text);
    bool IsBoundary = Text.empty() ||
                      (!Code.empty() && StringRef(";{}").contains(Code.back()));
    if (LineNumber != Loc.Line && IsBoundary)
      break;
    if (hasIgnoreDirective(Comment, Check))
      return true;
  }
  return false;
}

unsigned SourceLines::getCharacterColumn(const Location &Loc) {
  StringRef Prefix = getLine(Loc.File, Loc.Line).take_front(Loc.Column - 1);
  if (Loc.Column == 0 || Prefix.size() + 1 != Loc.Column ||
      !json::isUTF8(Prefix))
    return Loc.Column;
  Prefix.consume_front(ByteOrderMark);
  auto StartsCharacter = [](unsigned char Byte) {
    return (Byte & 0xC0) != 0x80;
  };
  return 1 + count_if(Prefix, StartsCharacter);
}

} // namespace smemfold
