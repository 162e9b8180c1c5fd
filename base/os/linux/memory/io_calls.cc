#include "base/os/memory/io_calls.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <atomic>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/os/imports.h"
#include "base/os/memory/readable.h"
#include "base/os/shared_library.h"

namespace cltape {
namespace {

struct IoFunction {
  enum class Shape : uint8_t {
    kBytes,    // (file, memory, size, ...)
    kVectors,  // (file, iovecs, count, ...)
    kMessage,  // (socket, msghdr, ...)
    kItems,    // (memory, size, count, stream)
  };
  const char* name;
  Shape shape;
  bool fills;
};

constexpr auto kIoFunctions = [] {
  using enum IoFunction::Shape;
  return std::to_array<IoFunction>(
      {{"write", kBytes, false},        {"read", kBytes, true},       {"pwrite", kBytes, false},
       {"pread", kBytes, true},         {"pwrite64", kBytes, false},  {"pread64", kBytes, true},
       {"send", kBytes, false},         {"recv", kBytes, true},       {"sendto", kBytes, false},
       {"recvfrom", kBytes, true},      {"writev", kVectors, false},  {"readv", kVectors, true},
       {"pwritev", kVectors, false},    {"preadv", kVectors, true},   {"pwritev64", kVectors, false},
       {"preadv64", kVectors, true},    {"sendmsg", kMessage, false}, {"recvmsg", kMessage, true},
       {"fwrite", kItems, false},       {"fread", kItems, true},      {"fwrite_unlocked", kItems, false},
       {"fread_unlocked", kItems, true}});
}();

// All their arguments and results are integers or pointers, and travel in registers.
using IoEntry = uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

constinit std::atomic<IoObserver> io_observer = nullptr;
constinit std::array<std::atomic<uintptr_t>, kIoFunctions.size()> io_originals{};

void ShowIoCall(const IoFunction& function, uintptr_t first, uintptr_t second, uintptr_t third) {
  const IoObserver observer = io_observer;
  if (function.shape == IoFunction::Shape::kBytes) return observer({second, third}, function.fills);
  if (function.shape == IoFunction::Shape::kItems) return observer({first, second * third}, function.fills);
  if (function.shape == IoFunction::Shape::kMessage) {
    const auto* message = reinterpret_cast<const msghdr*>(second);
    if (!IsReadable(message, sizeof *message)) return;
    second = reinterpret_cast<uintptr_t>(message->msg_iov);
    third = message->msg_iovlen;
  }
  const auto* vectors = reinterpret_cast<const iovec*>(second);
  const auto count = static_cast<unsigned>(third);
  if (count > UIO_MAXIOV || !IsReadable(vectors, count * sizeof(iovec))) return;
  for (const iovec& part : std::span(vectors, count)) {
    observer({reinterpret_cast<uintptr_t>(part.iov_base), part.iov_len}, function.fills);
  }
}

template <size_t kIndex>
uintptr_t ObservedIoCall(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f) {
  ShowIoCall(kIoFunctions[kIndex], a, b, c);
  return reinterpret_cast<IoEntry>(io_originals[kIndex].load())(a, b, c, d, e, f);
}

constexpr auto kObservedIoCalls = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::to_array<IoEntry>({ObservedIoCall<kIndex>...});
}(std::make_index_sequence<kIoFunctions.size()>());

}  // namespace

void ObserveIoCalls(IoObserver observer) {
  static constinit Redirector redirector;
  if (!redirector.IsDue()) return;
  io_observer = observer;
  std::vector<Redirection> redirections;
  for (size_t i = 0; i < kIoFunctions.size(); ++i) {
    const auto original = reinterpret_cast<uintptr_t>(FindGlobalSymbol(kIoFunctions[i].name));
    if (original == 0 || IsInProgramFile(original)) continue;  // It could lead back here.
    io_originals[i] = original;
    redirections.push_back({kIoFunctions[i].name, reinterpret_cast<uintptr_t>(kObservedIoCalls[i]), original});
  }
  Redirector::Redirect(redirections, [](const std::string&) { return true; });
}

}  // namespace cltape
