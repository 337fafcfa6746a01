// library.h has a -Wsign-compare warning, which is suppressed because it is a system header. The
// rewritten file must compile with the same flags.
// FLAGS -isystem include -Xcompiler -Wall,-Werror
// BEFORE inlined_system_header = 2048
#include <library.h>

#include "case.h"

__global__ void inlined_system_header(const int* in, int* out) { out[gid()] = step(in[gid()]); }

int main() {
  RUN(inlined_system_header, 4, 256);
  return is_less(2, 1);
}
