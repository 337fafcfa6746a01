//===- Conditions.cpp - Conditions that select an instantiation -----------===//

#include "Conditions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace smemfold {

using StringList = std::vector<StringRef>;

static const Discriminator *findByName(const Instance &Entry, StringRef Name) {
  auto It = find_if(Entry.Discriminators,
                    [&](const Discriminator &Key) { return Key.Name == Name; });
  return It == Entry.Discriminators.end() ? nullptr : &*It;
}

/// Calls \p VisitPair for enough pairs of \p Instances that agree on all their
/// common discriminators among \p Names to connect all such pairs.
static void
forEachMatch(ArrayRef<Instance> Instances, const StringList &Names,
             function_ref<void(const Instance &, const Instance &)> VisitPair) {
  std::map<StringList, std::map<StringList, const Instance *>> InstanceGroups;
  for (const Instance &Entry : Instances) {
    StringList PresentNames, Values;
    for (StringRef Name : Names)
      if (const Discriminator *Key = findByName(Entry, Name)) {
        PresentNames.push_back(Name);
        Values.emplace_back(Key->Value);
      }
    VisitPair(Entry, *InstanceGroups[PresentNames]
                          .try_emplace(Values, &Entry)
                          .first->second);
  }
  for (const auto &[PresentNames, Group] : InstanceGroups)
    for (const auto &[OtherNames, OtherGroup] : InstanceGroups) {
      if (PresentNames >= OtherNames)
        continue;
      for (const Instance *A : make_second_range(Group))
        for (const Instance *B : make_second_range(OtherGroup))
          if (all_of(PresentNames, [&](StringRef Name) {
                const Discriminator *Other = findByName(*B, Name);
                return !Other || Other->Value == findByName(*A, Name)->Value;
              }))
            VisitPair(*A, *B);
    }
}

static StringList collectNames(ArrayRef<Instance> Instances) {
  SetVector<StringRef, StringList> Names;
  for (const Instance &Entry : Instances)
    for (const Discriminator &Key : Entry.Discriminators)
      Names.insert(Key.Name);
  return Names.takeVector();
}

void joinIndistinguishable(ArrayRef<Instance> Instances,
                           IntEqClasses &Classes) {
  forEachMatch(
      Instances, collectNames(Instances),
      [&](const Instance &A, const Instance &B) { Classes.join(A.Id, B.Id); });
}

std::set<unsigned> findAmbiguousIds(std::vector<Instance> Instances,
                                    function_ref<unsigned(unsigned)> GetValue) {
  std::vector<unsigned> Ids;
  for (Instance &Entry : Instances)
    Ids.push_back(std::exchange(Entry.Id, Ids.size()));
  IntEqClasses Classes(Ids.size());
  joinIndistinguishable(Instances, Classes);
  std::map<unsigned, std::set<unsigned>> ClassValues;
  for (auto [Index, Id] : enumerate(Ids))
    ClassValues[Classes.findLeader(Index)].insert(GetValue(Id));
  std::set<unsigned> AmbiguousIds;
  for (auto [Index, Id] : enumerate(Ids))
    if (ClassValues[Classes.findLeader(Index)].size() > 1)
      AmbiguousIds.insert(Id);
  return AmbiguousIds;
}

namespace {

/// A discriminator as an integer expression.
struct Numbering {
  std::string Expression;
  std::map<std::string, std::string> ValueByTest;
};

} // namespace

/// Returns the numbering of discriminator \p Name, or nullopt if an instance
/// lacks it. Non-numeric tests are numbered from 1; 0 means that none is true.
static std::optional<Numbering> createNumbering(ArrayRef<Instance> Instances,
                                                StringRef Name) {
  Numbering Result;
  bool IsNumber = true;
  for (const Instance &Entry : Instances) {
    const Discriminator *Key = findByName(Entry, Name);
    if (!Key)
      return std::nullopt;
    if (&Entry == Instances.begin())
      Result.Expression = StringRef(Key->Test).rsplit(" == ").first;
    IsNumber &= Key->Test == Result.Expression + " == " + Key->Value;
    Result.ValueByTest[Key->Test] = Key->Value;
  }
  if (IsNumber)
    return Result;
  Result.Expression.clear();
  unsigned TestCount = 0;
  for (auto &[Test, Value] : Result.ValueByTest) {
    Value = std::to_string(Test.empty() ? 0 : ++TestCount);
    if (!Test.empty())
      Result.Expression += Test + " ? " + Value + " : ";
  }
  Result.Expression += "0";
  return Result;
}

Choices createChoices(ArrayRef<Instance> Instances,
                      function_ref<unsigned(unsigned)> GetValue) {
  // The first discriminators are the cheapest, so try to remove the last first.
  StringList Names = collectNames(Instances);
  for (size_t I = Names.size(); I-- > 0;) {
    StringList ReducedNames = Names;
    ReducedNames.erase(ReducedNames.begin() + static_cast<ptrdiff_t>(I));
    bool IsRequired = any_of(Instances, [&](const Instance &Entry) {
      const Discriminator *Key = findByName(Entry, Names[I]);
      return Key && Key->IsRequired;
    });
    if (!IsRequired)
      forEachMatch(Instances, ReducedNames,
                   [&](const Instance &A, const Instance &B) {
                     IsRequired |= GetValue(A.Id) != GetValue(B.Id);
                   });
    if (!IsRequired)
      Names = std::move(ReducedNames);
  }

  std::vector<Numbering> Numberings;
  for (StringRef Name : Names)
    if (std::optional<Numbering> KeyNumbering =
            createNumbering(Instances, Name))
      Numberings.push_back(std::move(*KeyNumbering));

  std::set<Choice> Result;
  for (const Instance &Entry : Instances) {
    if (GetValue(Entry.Id) == 0)
      continue;
    SetVector<std::string, std::vector<std::string>, std::set<std::string>>
        Tests;
    for (StringRef Name : Names) {
      const Discriminator *EntryKey = findByName(Entry, Name);
      if (EntryKey && !EntryKey->Test.empty())
        Tests.insert(EntryKey->Test);
      if (!EntryKey || !EntryKey->Test.empty())
        continue;
      // Select a value that has no test by negating all the other tests.
      for (const Instance &Other : Instances)
        if (const Discriminator *Key = findByName(Other, Name);
            Key && !Key->Test.empty())
          Tests.insert("!" + Key->Test);
    }
    Choice Option{join(Tests, " && "), GetValue(Entry.Id)};
    if (Numberings.size() == Names.size())
      for (auto [Name, KeyNumbering] : zip(Names, Numberings))
        Option.Equations.emplace_back(
            KeyNumbering.Expression,
            KeyNumbering.ValueByTest[findByName(Entry, Name)->Test]);
    Result.insert(std::move(Option));
  }
  return {Result.begin(), Result.end()};
}

} // namespace smemfold
