//===- SharedMemory.h - Simulated shared memory -----------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_EVALUATOR_SHAREDMEMORY_H
#define SMEMFOLD_LIB_EVALUATOR_SHAREDMEMORY_H

#include "smemfold/Evaluator/ConcreteValue.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include <algorithm>
#include <vector>

namespace smemfold {

/// The contents of the shared variables that a slice tracks. A store is visible
/// to other threads after the next barrier.
class SharedMemory {
public:
  struct Cell {
    unsigned Id, Thread;
    uint64_t Address, Size;
    ConcreteValue Value;

    bool overlaps(const Cell &Other) const {
      return Address < Other.Address + Other.Size &&
             Other.Address < Address + Size;
    }
  };

  ConcreteValue loadCell(const Cell &Query) const {
    if (InvalidatedIds.contains(Query.Id))
      return {};
    // The thread's own stores come last, since threads run one at a time.
    auto OwnStores = std::ranges::lower_bound(UncommittedCells, Query.Thread,
                                              {}, &Cell::Thread);
    for (llvm::ArrayRef<Cell> Cells :
         {llvm::ArrayRef(UncommittedCells)
              .drop_front(OwnStores - UncommittedCells.begin()),
          llvm::ArrayRef(CommittedCells)})
      for (const Cell &C : llvm::reverse(Cells))
        if (C.overlaps(Query))
          return C.Address == Query.Address && C.Size == Query.Size
                     ? C.Value
                     : ConcreteValue();
    return {};
  }

  void storeCell(const Cell &NewCell) { UncommittedCells.push_back(NewCell); }

  /// Records a write to variable \p Id with an unknown address or order.
  void invalidateVariable(unsigned Id) { InvalidatedIds.insert(Id); }

  void commitStores() {
    for (Cell &NewCell : UncommittedCells) {
      llvm::erase_if(CommittedCells, [&](const Cell &OldCell) {
        return OldCell.overlaps(NewCell);
      });
      NewCell.Value.Traits &= ~ConcreteValue::PerThread;
      CommittedCells.push_back(NewCell);
    }
    llvm::erase_if(CommittedCells, [&](const Cell &OldCell) {
      return InvalidatedIds.contains(OldCell.Id);
    });
    UncommittedCells.clear();
    InvalidatedIds.clear();
  }

private:
  std::vector<Cell> CommittedCells, UncommittedCells;
  llvm::DenseSet<unsigned> InvalidatedIds;
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_EVALUATOR_SHAREDMEMORY_H
