//===- TokenCheck.cpp - Comparing the tokens of a rewrite -----------------===//

#include "smemfold/Rewrite/TokenCheck.h"
#include "smemfold/Nvcc/Preprocess.h"
#include "smemfold/Scan/RawTokens.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "llvm/Support/Path.h"
#include <future>
#include <ranges>

using namespace llvm;

namespace smemfold {

struct PreprocessedToken {
  StringRef Text;
  const LineMarker &Marker;
  StringRef TextAfterMarker; ///< From the line after Marker up to the token.

  std::string formatLocation() const {
    return formatv("{0}:{1}", Marker.File,
                   Marker.Line + TextAfterMarker.count('\n'));
  }
};

/// Yields the tokens of \p Text, with pragmas and without line markers, and
/// then one empty token.
static std::generator<PreprocessedToken> readTokens(const std::string &Text) {
  StringRef Buffer = Text;
  LineMarker Marker;
  unsigned MarkerEnd = 0, TokenBegin = 0;
  for (ArrayRef<RawToken> Line : readLines(Text))
    if (auto NextMarker = parseLineMarker(
            Buffer.slice(Line.front().Begin, Line.back().end()))) {
      Marker = std::move(*NextMarker);
      MarkerEnd = Line.back().end();
    } else {
      for (const RawToken &Token : Line) {
        TokenBegin = Token.Begin;
        co_yield {Token.Text, Marker, Buffer.slice(MarkerEnd + 1, TokenBegin)};
      }
    }
  co_yield {"", Marker, Buffer.slice(MarkerEnd + 1, TokenBegin)};
}

/// Fails at the first token of two outputs of the preprocessor that differs in
/// its spelling or in whether it is in a system header. The text of an
/// assertion's message may differ.
static Error compareTokens(const std::string &Original,
                           const std::string &Rewritten) {
  bool InAssertionMessage = false;
  for (auto [Old, New] :
       std::views::zip(readTokens(Original), readTokens(Rewritten))) {
    InAssertionMessage =
        Old.Text == "__assert_fail" || (InAssertionMessage && Old.Text != ")");
    if (InAssertionMessage && Old.Text.starts_with('"') &&
        New.Text.starts_with('"'))
      continue;
    if (Old.Text != New.Text)
      return makeError("{0}: '{1}' would become '{2}'", Old.formatLocation(),
                       Old.Text, New.Text);
    if (!Old.Text.empty() &&
        Old.Marker.IsSystemHeader != New.Marker.IsSystemHeader)
      return makeError("{0}: '{1}' would change its system-header status",
                       Old.formatLocation(), Old.Text);
  }
  return Error::success();
}

TokenCheck::TokenCheck(ArrayRef<DevicePass> DevicePasses,
                       const IncludeTree &Project)
    : Passes(DevicePasses), Project(Project) {
  Passes.push_back(makeHostPass(DevicePasses.back()));
}

static Error checkPass(const DevicePass &Pass,
                       const std::string &RewrittenPath) {
  std::string Original, Rewritten;
  std::future<Error> OriginalError = std::async(std::launch::async, [&] {
    return runPreprocessor(Pass, {Pass.Source}).moveInto(Original);
  });
  Error RewrittenError =
      runPreprocessor(Pass, {RewrittenPath}).moveInto(Rewritten);
  if (Error E = OriginalError.get()) {
    if (!errorToBool(std::move(RewrittenError)))
      return E;
    // Both files are invalid in this pass; nvcc reports the error.
    consumeError(std::move(E));
    return Error::success();
  }
  if (RewrittenError)
    return RewrittenError;
  return compareTokens(Original, Rewritten);
}

Error TokenCheck::verifyEdits(const Edits &Changes) {
  StringRef Source = Passes.front().Source;
  Expected<std::string> Text =
      assembleFile(Project, Source, makeIdentityEdits(Changes));
  if (!Text)
    return Text.takeError();
  if (*Text == LastAcceptedText)
    return Error::success();
  auto File = TempFile::create(sys::path::filename(Source), *Text);
  if (!File)
    return File.takeError();
  for (const DevicePass &Pass : Passes)
    if (Error E = checkPass(Pass, File->Path))
      return makeError(
          "the rewrite preprocesses differently in the {0} pass: {1}",
          Pass.VirtualArch, toString(std::move(E)));
  LastAcceptedText = std::move(*Text);
  return Error::success();
}

} // namespace smemfold
