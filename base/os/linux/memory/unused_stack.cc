#include "base/os/memory/unused_stack.h"

#include <cstdint>

#include "base/os/threads.h"

namespace cltape {

size_t RoomOnStack(size_t depth) {
  constexpr uint64_t kForSignals = uint64_t{16} << 10;
  constexpr uint64_t kAlignment = 16;
  const Range stack = OwnStack();
  const uint64_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.offset;
  return room < stack.size && room > kForSignals ? std::min(depth, room - kForSignals) / kAlignment * kAlignment : 0;
}

}  // namespace cltape

// A function in C++ can't fill its own frame, and that is where the next function's small variables lie.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl CltapeFillStackReturningInt, CltapeFillStackReturningPointer
  .hidden CltapeFillStackReturningInt, CltapeFillStackReturningPointer
CltapeFillStackReturningInt:
CltapeFillStackReturningPointer:
  .cfi_startproc
  mov %rdi, %r8
  mov %rsp, %r9
  .cfi_def_cfa_register %r9
  sub %rsi, %rsp
  mov %rsp, %rdi
  mov %rsi, %rcx
  mov %edx, %eax
  rep stosb
  mov %r9, %rsp
  mov %r8, %rax
  ret
  .cfi_endproc
  .popsection
)");
#else
namespace {

template <typename Result>
Result FillStack(Result result, size_t depth, int byte) {
  auto* unused = static_cast<volatile uint64_t*>(__builtin_alloca(depth));
  for (size_t i = 0; i < depth / sizeof(uint64_t); ++i) unused[i] = byte * (UINT64_MAX / UINT8_MAX);
  return result;
}

}  // namespace

int CltapeFillStackReturningInt(int result, size_t depth, int byte) { return FillStack(result, depth, byte); }
void* CltapeFillStackReturningPointer(void* result, size_t depth, int byte) { return FillStack(result, depth, byte); }
#endif
