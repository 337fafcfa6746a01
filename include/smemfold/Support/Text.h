//===- Text.h - String utilities --------------------------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_TEXT_H
#define SMEMFOLD_SUPPORT_TEXT_H

#include "llvm/ADT/StringExtras.h"
#include <ranges>

namespace smemfold {

inline constexpr llvm::StringLiteral ByteOrderMark = "\xEF\xBB\xBF";

/// Returns \p Text with \p Prefix before each character in \p SpecialChars.
inline std::string escapeChars(llvm::StringRef Text,
                               llvm::StringRef SpecialChars,
                               char Prefix = '\\') {
  std::string EscapedText;
  for (char C : Text)
    EscapedText.append(SpecialChars.contains(C), Prefix) += C;
  return EscapedText;
}

/// Returns the lines of \p Text, including their terminators.
inline std::vector<llvm::StringRef> splitLines(llvm::StringRef Text) {
  std::vector<llvm::StringRef> Lines;
  auto IsInLine = [](char Previous, char) { return Previous != '\n'; };
  for (auto Line : std::views::chunk_by(Text, IsInLine))
    Lines.emplace_back(Line.data(), Line.size());
  return Lines;
}

/// Returns the first line of \p Log that contains one of \p Keywords, trimmed.
inline std::optional<llvm::StringRef>
findLine(llvm::StringRef Log, llvm::ArrayRef<llvm::StringRef> Keywords) {
  for (llvm::StringRef Line : llvm::split(Log, '\n'))
    for (llvm::StringRef Keyword : Keywords)
      if (Line.contains(Keyword))
        return Line.trim();
  return std::nullopt;
}

/// Drops a balanced pair of brackets and its contents from the end of \p Name.
inline llvm::StringRef dropLastGroup(llvm::StringRef Name, char OpenBracket,
                                     char CloseBracket) {
  if (!Name.ends_with(CloseBracket))
    return Name;
  int Depth = 0;
  for (size_t Offset = Name.size(); Offset-- > 1;) {
    Depth += (Name[Offset] == CloseBracket) - (Name[Offset] == OpenBracket);
    if (Depth == 0)
      return Name.take_front(Offset);
  }
  return Name;
}

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_TEXT_H
