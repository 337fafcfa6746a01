//===- InstructionTable.h - Semantics of PTX opcodes ------------*- C++ -*-===//

#ifndef SMEMFOLD_PTX_INSTRUCTIONTABLE_H
#define SMEMFOLD_PTX_INSTRUCTIONTABLE_H

#include "smemfold/PTX/Syntax.h"

namespace smemfold::ptx {

enum class InstructionClass : uint8_t {
  Unknown,

  // The first operand is the destination, unless it is an address.
  Arithmetic, ///< A pure function of the other operands.
  Compare,    ///< Pure, and exposes the order of its operands.
  Stateful,   ///< Also depends on the carry flag or on other lanes.
  Exchange,   ///< Passes its operands to other lanes.
  Query,      ///< The result is independent of address offsets.
  MapAddress, ///< Returns an address in another block of the cluster.
  Memory,     ///< Accesses its address operands per OpcodeInfo::Roles.
  Descriptor, ///< Reads shared memory through matrix descriptors.
  Opaque,     ///< May access or capture any address operand.
  BarrierReduce,

  // No destination.
  NoEffect,
  Barrier, ///< Block-wide, unless it has a thread count.
  BarrierArrive,
  ClusterArrive,
  RelaxedClusterArrive,
  ClusterWait,
  WarpBarrier,
  AsyncProxyFence,
  Commit,
  WaitGroup,
  WaitAll,
  Branch,
  Call,
  Return,
  Exit,
  Trap,
};

/// The operation that completes an asynchronous access.
enum class CompletionKind : uint8_t {
  None,
  Copy,     ///< cp.async.wait_group
  Bulk,     ///< cp.async.bulk.wait_group
  Matrix,   ///< wgmma.wait_group
  Signal,   ///< A successful wait on the copy's mbarrier
  Mbarrier, ///< mbarrier.inval
};

/// How an instruction waits for other threads, apart from block barriers.
enum class WaitKind : uint8_t {
  None,
  AlignedWarp,   ///< All lanes execute the same instruction.
  UnalignedWarp, ///< Lanes can synchronise at different instructions.
  OtherWarps,
};

struct OpcodeInfo {
  /// The mnemonic, then the modifiers that select this entry, in any order.
  llvm::StringLiteral Pattern;
  InstructionClass Class;
  /// The additional modifiers allowed, besides types. "*" allows any, for an
  /// instruction whose effects are independent of its modifiers.
  llvm::StringLiteral Allowed = "";
  /// One letter for each address operand: read, write, exchange, or mbarrier.
  llvm::StringLiteral Roles = "";
  CompletionKind Completion = CompletionKind::None;
  /// The required alignment of shared addresses; 0 for natural alignment.
  unsigned Align = 0;
  WaitKind Wait = WaitKind::None;

  bool hasDestination(const Instruction &I) const {
    return Class >= InstructionClass::Arithmetic &&
           Class <= InstructionClass::BarrierReduce && !I.Operands.empty() &&
           I.Operands.front().Tag != Operand::Address;
  }
};

/// Returns the entry with the longest pattern that \p Code matches. Its class
/// is Unknown if no entry matches or a modifier of \p Code is not allowed.
const OpcodeInfo &getOpcodeInfo(const Opcode &Code);

/// Like getOpcodeInfo(), but ignores OpcodeInfo::Allowed. For intrinsic names.
const OpcodeInfo &getOpcodeFamily(const Opcode &Code);

llvm::ArrayRef<OpcodeInfo> getOpcodeTable();

} // namespace smemfold::ptx

#endif // SMEMFOLD_PTX_INSTRUCTIONTABLE_H
