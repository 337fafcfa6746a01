//===- Location.h - Source locations ----------------------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_LOCATION_H
#define SMEMFOLD_SUPPORT_LOCATION_H

#include <compare>
#include <string>
#include <vector>

namespace smemfold {

/// Lines and columns count from 1; line 0 means that the location is unknown.
struct Location {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;

  friend auto operator<=>(const Location &, const Location &) = default;

  std::string str() const {
    return File + ":" + std::to_string(Line) + ":" + std::to_string(Column);
  }
};

/// A location, followed by the calls that lead to it from the kernel, innermost
/// first. Frames inside the toolkit and the standard library are omitted.
using Trace = std::vector<Location>;

/// One step of an explanation.
struct Note {
  Trace Loc;
  std::string Message;
};

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_LOCATION_H
