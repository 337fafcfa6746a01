//===- PtxParserTest.cpp - The grammar, and malformed text ----------------===//

#include "smemfold/PTX/CallGraph.h"
#include "smemfold/PTX/Lifter.h"
#include "smemfold/PTX/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Process.h"
#include "gmock/gmock.h"
#include <random>

namespace smemfold::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> parseOpcodes(llvm::StringRef Text) {
  llvm::Expected<Fragment> Code = parseFragment(Text);
  if (!Code)
    return {toString(Code.takeError())};
  std::vector<std::string> Opcodes;
  for (const Instruction &I : Code->Body)
    Opcodes.push_back(I.str());
  return Opcodes;
}

TEST(PtxParser, ParsesInstructionsAfterDirectives) {
  EXPECT_THAT(parseOpcodes(".loc 1 2 3 ld.shared.u32 a, [b];"),
              ElementsAre("ld.shared.u32"));
  EXPECT_THAT(parseOpcodes(".file 1 \"a;b//c\"\n.loc 1 2 3, function_name s+4, "
                           "inlined_at 1 5 6 L: @!p bar .sync/*;*/0;"),
              ElementsAre("bar.sync"));
  EXPECT_THAT(parseOpcodes(".unknown 1\n ld.shared.u32 a, [b];"),
              ElementsAre(HasSubstr("expected a declaration")));
}

TEST(PtxParser, FoldsAddressOffsets) {
  Fragment Code =
      cantFail(parseFragment("st.u32 [4 + base + (2*8 << 1) + -4], 0;"));
  const Operand &Base = Code.Body[0].Operands[0].Elements[0];
  EXPECT_EQ(Base.Name, "base");
  EXPECT_EQ(Base.Value, 32);
}

TEST(PtxParser, ResolvesNamesByScope) {
  Fragment Code = cantFail(parseFragment(
      ".reg .b32 r<3>; { mov.b32 r1, 0; .reg .b64 r1; mov.b64 r1, 0; } exit;"));
  EXPECT_EQ(Code.findVariable("r1", 0), VariableId(0, 1));
  EXPECT_EQ(Code.findVariable("r1", 1), VariableId(1, 0));
  EXPECT_EQ(Code.findVariable("r1", 2), VariableId(0, 1));
  EXPECT_EQ(Code.findVariable("r3", 2), std::nullopt);
}

TEST(PtxParser, RejectsDeepNestingAndAcceptsLongInput) {
  constexpr size_t Count = 200'000;
  for (const std::string &Text :
       {std::string(Count, '{'), "mov.b32 a, " + std::string(Count, '('),
        "mov.b32 a, " + std::string(Count, '~'),
        "mov.b32 a, " + std::string(Count, '[')})
    EXPECT_THAT(parseOpcodes(Text), ElementsAre(HasSubstr("over 256 deep")));
  EXPECT_THAT(parseOpcodes(".shared .b64 a[99999999999][99999999999];"),
              ElementsAre(HasSubstr("invalid array extent")));
  std::string Sum = "mov.b32 a, b", Statements;
  for (size_t I = 0; I < Count; ++I) {
    Sum += "*b";
    Statements += "exit;";
  }
  EXPECT_THAT(parseOpcodes(Sum + ";"), ElementsAre("mov.b32"));
  EXPECT_EQ(parseOpcodes(Statements).size(), Count);
}

/// Tokens are separated by spaces. Each @ACCESS is one shared load or store.
constexpr llvm::StringLiteral SampleHeader = R"(.version 9.0 .target sm_90
.file 1 "a.cu" .extern .shared .align 16 .b8 dynamic [ ] ;
.func ( .param .b32 result ) helper ( .param .align 8 .b8 pair [ 16 ] ) { ret ; }
.global .u64 table [ 1 ] = { helper } ;
.visible .entry kernel ( .param .u64 input ) .maxntid 256 , 1 , 1 {
.local .align 8 .b8 __local_depot0 [ 32 ] ; .reg .b64 %SP ; .reg .b64 %SPL ;
.shared .align 4 .b8 tile [ 1024 ] ; .reg .b32 %r < 4 > ; .reg .b64 %rd < 2 > ;
.reg .pred %p ; .reg .b16 %h ; mov .u64 %SPL , __local_depot0 ; again : )";

constexpr llvm::StringLiteral SampleAccesses[] = {
    "ld .volatile .shared .u32 %r1 , [ tile + 4 ] ;",
    "@ ! %p st .shared::cta .volatile .b32 [ %r2 + -8 ] , 0x10 ;"};

constexpr llvm::StringLiteral SampleStatements[] = {
    ".loc 1 7 3",
    ".loc 1 7 3 , function_name name , inlined_at 1 2 3",
    ".pragma \"nounroll\" ;",
    "@ %p bra again ;",
    "bar .sync 0 ;",
    "add .u64 %rd1 , %SP , 16 ; st .v2 .u32 [ %SP + 8 ] , { %r1 , %r2 } ;",
    "mad .wide .s32 %rd0 , %tid .x , 4 , %rd1 ;",
    "setp .lt .f32 %p | _ , %r1 , 0f3F800000 ;",
    "mov .b32 { %h , _ } , %r1 ; shr .u16 %h , %h , %r2 ;",
    "shfl .sync .bfly .b32 %r1 | %p , %r2 , 1 , 31 , -1 ;",
    ("{ .param .align 8 .b8 a [ 16 ] ; .param .b32 b ; call ( b ) , helper , ( "
     "a ) ; }"),
    "{ t : .branchtargets next , next ; brx .idx %r1 , t ; next : }"};

struct Sample {
  std::vector<std::string> Tokens;
  size_t AccessCount = 0;
};

Sample generateSample(std::mt19937 &Generator) {
  Sample Result;
  std::string Text = SampleHeader.str();
  for (unsigned Count = 1 + Generator() % 12; Count > 0; --Count) {
    bool IsAccess = Generator() % 3 == 0;
    llvm::ArrayRef<llvm::StringLiteral> Choices =
        IsAccess ? llvm::ArrayRef(SampleAccesses) : SampleStatements;
    Text += " " + Choices[Generator() % Choices.size()].str();
    Result.AccessCount += IsAccess;
  }
  Text += " }";
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Text, Words);
  Result.Tokens.assign(Words.begin(), Words.end());
  return Result;
}

/// Returns nullopt if \p Text cannot be parsed or lifted.
std::optional<size_t> countLiftedAccesses(const std::string &Text) {
  std::optional<Module> Source = expectedToOptional(parseModule(Text));
  if (!Source)
    return std::nullopt;
  CallGraph Calls(*Source);
  std::vector<const Function *> Roots;
  for (const Function &F : Source->Functions)
    llvm::append_range(Roots, Calls.getFunctions(F));
  llvm::LLVMContext Context;
  LiftedModule LiftResult = liftModule(*Source, Roots, Context);
  EXPECT_FALSE(verifyModule(*LiftResult.Code, &llvm::errs())) << Text;
  size_t Count = 0;
  for (const llvm::Function &F : *LiftResult.Code)
    Count +=
        count_if(instructions(F), std::mem_fn(&llvm::Instruction::isVolatile));
  return LiftResult.UnknownOpcodes.empty() ? std::optional(Count)
                                           : std::nullopt;
}

TEST(PtxParser, WhitespaceAndCommentsChangeNoAccess) {
  constexpr const char *Separators[] = {" ", "\t", "\r\n", " /* ; } */ ",
                                        " // ;{\n"};
  for (unsigned Seed = 0; Seed < 300; ++Seed) {
    std::mt19937 Generator(Seed);
    Sample Program = generateSample(Generator);
    std::string Text;
    for (const std::string &Token : Program.Tokens)
      Text += Token + Separators[Generator() % std::size(Separators)];
    ASSERT_EQ(countLiftedAccesses(Text), Program.AccessCount) << Text;
  }
}

// SMEMFOLD_PTX_MUTANTS sets the number of mutants.
TEST(PtxParser, MutantsGiveAnErrorOrValidIR) {
  unsigned MutantCount = 3000, AcceptedCount = 0;
  llvm::to_integer(
      llvm::sys::Process::GetEnv("SMEMFOLD_PTX_MUTANTS").value_or(""),
      MutantCount);
  for (unsigned Seed = 0; Seed < MutantCount; ++Seed) {
    std::mt19937 Generator(Seed);
    std::vector<std::string> Tokens = generateSample(Generator).Tokens;
    for (unsigned EditCount = 1 + Generator() % 2; EditCount > 0; --EditCount) {
      std::string &Token = Tokens[Generator() % Tokens.size()];
      if (unsigned Kind = Generator() % 8; Kind == 0)
        Token.clear();
      else if (Kind == 1)
        Token.insert(Generator() % (Token.size() + 1), 1,
                     static_cast<char>(Generator()));
      else
        Token = Tokens[Generator() % Tokens.size()];
    }
    AcceptedCount += countLiftedAccesses(llvm::join(Tokens, " ")).has_value();
  }
  EXPECT_GT(AcceptedCount, MutantCount / 100);
  EXPECT_LT(AcceptedCount, MutantCount / 2);
}

} // namespace
} // namespace smemfold::ptx
