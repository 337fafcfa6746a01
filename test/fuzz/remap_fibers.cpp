// Runs one block on the host: each thread is a fiber that yields at a barrier.
// Compile this file without sanitizers, which do not expect a change of stack.

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <ucontext.h>

#include "remap_shim.h"

dim3 threadIdx, blockDim;
unsigned DynamicBytes;

// The linker defines dynamic_shared within this array, after a guard region.
alignas(1024) unsigned char DynamicStorage[1 << 16];
extern unsigned char DynamicShared[] asm("dynamic_shared");

namespace {

// Unlike swapcontext, __builtin_longjmp makes no system call.
using JumpBuffer = void *[5];

struct Fiber {
  JumpBuffer Context;
  bool IsCreated, IsFinished;
  alignas(16) char Stack[1 << 16];
};

Fiber Fibers[512], *Current;
JumpBuffer Scheduler;
KernelFunction CurrentKernel;
const unsigned *Input;
unsigned *Output;

[[gnu::noinline]] void restoreContext(JumpBuffer Context) {
  __builtin_longjmp(Context, 1);
}

void runFiber() {
  while (true) {
    CurrentKernel(Input, Output);
    Current->IsFinished = true;
    __syncthreads();
  }
}

[[gnu::noinline]] void resumeFiber(Fiber &Next) {
  Current = &Next;
  if (__builtin_setjmp(Scheduler))
    return;
  if (Next.IsCreated)
    restoreContext(Next.Context);
  Next.IsCreated = true;
  static ucontext_t Start;
  getcontext(&Start);
  Start.uc_stack = {Next.Stack, 0, sizeof Next.Stack};
  makecontext(&Start, runFiber, 0);
  setcontext(&Start);
}

// REVERSE_THREADS in the environment reverses the order, which exposes races.
void runBlock(const unsigned *In, unsigned *Out) {
  Input = In;
  Output = Out;
  const bool IsReversed = getenv("REVERSE_THREADS") != nullptr;
  const unsigned Count = blockDim.x * blockDim.y * blockDim.z;
  // All threads reach the same barriers, so they finish in the same interval.
  for (unsigned I = 0; I < Count; ++I)
    Fibers[I].IsFinished = false;
  while (!Fibers[0].IsFinished) {
    for (unsigned Step = 0; Step < Count; ++Step) {
      const unsigned I = IsReversed ? Count - 1 - Step : Step;
      threadIdx = dim3(I % blockDim.x, I / blockDim.x % blockDim.y,
                       I / blockDim.x / blockDim.y);
      resumeFiber(Fibers[I]);
    }
  }
}

} // namespace

void __syncthreads() {
  if (!__builtin_setjmp(Current->Context))
    restoreContext(Scheduler);
}

KernelFunction configureLaunch(KernelFunction Kernel, dim3, dim3 Block,
                               unsigned Bytes) {
  CurrentKernel = Kernel;
  blockDim = Block;
  DynamicBytes = Bytes;
  __asan_poison_memory_region(DynamicStorage, sizeof DynamicStorage);
  __asan_unpoison_memory_region(DynamicShared, Bytes);
  return runBlock;
}
