//===- Baseline.cpp - Findings that a project has accepted ----------------===//

#include "smemfold/Lint/Baseline.h"
#include "smemfold/Report/Format.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "smemfold/Support/Paths.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace smemfold {
namespace {

struct Entry {
  std::string File;
  std::string Check;
  std::string Subject;
  uint64_t Count = 0;
};

bool fromJSON(const json::Value &JsonValue, Entry &Result,
              json::Path JsonPath) {
  json::ObjectMapper Fields(JsonValue, JsonPath);
  return Fields && Fields.map("file", Result.File) &&
         Fields.map("check", Result.Check) &&
         Fields.map("subject", Result.Subject) &&
         Fields.map("count", Result.Count);
}

Expected<std::vector<Entry>> parseEntries(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Document = json::parse(Text);
  if (!Document)
    return Document.takeError();
  json::Path::Root Root("baseline");
  json::ObjectMapper Fields(*Document, Root);
  int Version = 0;
  if (!Fields || !Fields.map("version", Version))
    return Root.getError();
  if (Version != Baseline::Version)
    return makeError("it has version {0}, and this smemfold reads version {1}",
                     Version, Baseline::Version);
  std::vector<Entry> Entries;
  if (!Fields.map("findings", Entries))
    return Root.getError();
  return Entries;
}

} // namespace

Baseline::Baseline(ArrayRef<Finding> Findings, StringRef Path)
    : Directory(getAbsolutePath(".", sys::path::parent_path(Path))) {
  for (const Finding &Warning : Findings)
    ++Counts[getKey(Warning)];
}

Baseline::Key Baseline::getKey(const Finding &Warning) const {
  return {makePrintable(
              getRelativePath(getAbsolutePath(Warning.Loc.File), Directory)),
          Warning.Check, makePrintable(Warning.Subject)};
}

Expected<Baseline> Baseline::load(StringRef Path) {
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return makeError("{0}; --write-baseline creates a baseline",
                     toString(Text.takeError()));
  Expected<std::vector<Entry>> Entries = parseEntries(*Text);
  if (!Entries)
    return makeError("cannot use '{0}' as a baseline: {1}", Path,
                     toString(Entries.takeError()));
  Baseline Result({}, Path);
  for (const Entry &StoredEntry : *Entries)
    Result.Counts[{StoredEntry.File, StoredEntry.Check, StoredEntry.Subject}] +=
        StoredEntry.Count;
  return Result;
}

std::string Baseline::serialise() const {
  json::Array Entries;
  for (const auto &[Identity, Count] : Counts) {
    const auto &[File, Check, Subject] = Identity;
    Entries.push_back(json::Object{{"file", File},
                                   {"check", Check},
                                   {"subject", Subject},
                                   {"count", Count}});
  }
  return formatv("{0:2}\n",
                 json::Value(json::Object{{"version", Version},
                                          {"findings", std::move(Entries)}}));
}

size_t Baseline::removeAccepted(std::vector<Finding> &Findings) const {
  std::map<Key, uint64_t> RemainingCounts = Counts;
  return std::erase_if(Findings, [&](const Finding &Warning) {
    uint64_t &Count = RemainingCounts[getKey(Warning)];
    if (Count == 0)
      return false;
    --Count;
    return true;
  });
}

} // namespace smemfold
