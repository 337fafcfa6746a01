//===- Sarif.cpp - Findings as SARIF 2.1.0 --------------------------------===//

#include "smemfold/Lint/Lint.h"
#include "smemfold/Report/Format.h"
#include "smemfold/Support/Paths.h"
#include "smemfold/Support/Text.h"

using namespace llvm;

namespace smemfold {
namespace {

constexpr StringLiteral RootId = "SRCROOT";

std::string encodeUri(StringRef Path) {
  std::string Uri;
  for (char C : Path)
    Uri += isAlnum(C) || StringRef("/-._~").contains(C)
               ? std::string(1, C)
               : "%" + toHex(StringRef(&C, 1));
  return Uri;
}

/// In SARIF, "[text](target)" is a link.
json::Object makeMessage(StringRef Text) {
  StringRef SpecialChars = Text.contains("](") ? "[]" : "";
  return json::Object{{"text", escapeChars(makePrintable(Text), SpecialChars)}};
}

struct SarifWriter {
  std::string RootDirectory;
  SourceLines &Sources;

  json::Object makeArtifact(StringRef File) const {
    std::string Path = stripDirectory(getAbsolutePath(File), RootDirectory);
    if (Path.starts_with('/'))
      return json::Object{{"uri", "file://" + encodeUri(Path)}};
    return json::Object{{"uri", encodeUri(Path)}, {"uriBaseId", RootId}};
  }

  json::Object makeRegion(const Location &Loc) const {
    json::Object Region{{"startLine", std::max(Loc.Line, 1U)}};
    if (Loc.Column)
      Region["startColumn"] = Sources.getCharacterColumn(Loc);
    return Region;
  }

  json::Object makeLocation(const Location &Loc) const {
    return json::Object{
        {"physicalLocation",
         json::Object{{"artifactLocation", makeArtifact(Loc.File)},
                      {"region", makeRegion(Loc)}}}};
  }

  json::Object makeFix(const Finding &Warning) const {
    json::Object Region = makeRegion(Warning.Loc);
    Region["endColumn"] = Sources.getCharacterColumn(Warning.Loc);
    json::Object Replacement{
        {"deletedRegion", std::move(Region)},
        {"insertedContent", json::Object{{"text", Warning.Insertion}}}};
    json::Object Change{{"artifactLocation", makeArtifact(Warning.Loc.File)},
                        {"replacements", json::Array{std::move(Replacement)}}};
    return json::Object{
        {"description",
         makeMessage("Insert " + StringRef(Warning.Insertion).trim().str())},
        {"artifactChanges", json::Array{std::move(Change)}}};
  }

  json::Object makeResult(const Finding &Warning) const {
    json::Array RelatedLocations;
    for (const Finding::Remark &Remark : Warning.Notes) {
      json::Object Entry = makeLocation(Remark.Loc);
      Entry["id"] = RelatedLocations.size();
      Entry["message"] = makeMessage(Remark.Message);
      RelatedLocations.push_back(std::move(Entry));
    }
    json::Object Result{{"ruleId", "smemfold-" + Warning.Check},
                        {"level", "warning"},
                        {"message", makeMessage(Warning.Message)},
                        {"locations", json::Array{makeLocation(Warning.Loc)}},
                        {"relatedLocations", std::move(RelatedLocations)}};
    if (!Warning.Insertion.empty())
      Result["fixes"] = json::Array{makeFix(Warning)};
    return Result;
  }

  json::Object makeInvocation(ArrayRef<FileError> Errors) const {
    json::Array Notifications;
    for (const FileError &Failure : Errors)
      Notifications.push_back(json::Object{
          {"level", "error"},
          {"message", makeMessage(Failure.Message)},
          {"locations", json::Array{makeLocation({Failure.File})}}});
    return json::Object{
        {"executionSuccessful", Errors.empty()},
        {"toolExecutionNotifications", std::move(Notifications)}};
  }
};

} // namespace

json::Object createSarifLog(ArrayRef<Finding> Findings,
                            ArrayRef<FileError> Errors, StringRef RootDirectory,
                            StringRef ToolVersion, SourceLines &Sources) {
  SarifWriter Writer{getAbsolutePath(RootDirectory), Sources};
  json::Array Results;
  for (const Finding &Warning : Findings)
    Results.push_back(Writer.makeResult(Warning));
  json::Array Rules;
  for (const CheckInfo &Check : getAllChecks())
    Rules.push_back(
        json::Object{{"id", "smemfold-" + Check.Name.str()},
                     {"shortDescription", makeMessage(Check.Summary)}});
  json::Object Driver{{"name", "smemfold"},
                      {"version", ToolVersion.str()},
                      {"rules", std::move(Rules)}};
  json::Object BaseUri{
      {"uri", "file://" +
                  encodeUri(StringRef(Writer.RootDirectory).rtrim('/')) + "/"}};
  json::Object Run{
      {"tool", json::Object{{"driver", std::move(Driver)}}},
      {"columnKind", "unicodeCodePoints"},
      {"originalUriBaseIds", json::Object{{RootId, std::move(BaseUri)}}},
      {"invocations", json::Array{Writer.makeInvocation(Errors)}},
      {"results", std::move(Results)}};
  return json::Object{{"version", "2.1.0"},
                      {"runs", json::Array{std::move(Run)}}};
}

} // namespace smemfold
