#include "base/os/stack/native_stack.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <unordered_map>

#include "base/os/children.h"
#include "base/os/file.h"
#include "base/os/forks.h"
#include "base/os/memory/reachable.h"
#include "base/os/shared_library.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include CLTAPE_BACKTRACE_HEADER

namespace cltape {
namespace {

constexpr size_t kMostFrames = 96;
constexpr size_t kMostStacks = 100'000;
constexpr size_t kMostAtOneDepth = 256;

// Unwinding takes microseconds. But a stack of the same depth is the same stack if each return address is where it was.
struct Unwound {
  std::vector<const uintptr_t*> slots;
  const NativeStack* stack;

  // From the innermost frame on, so that no slot is read whose frame does not exist.
  [[gnu::no_sanitize("address", "thread")]] bool IsPresent() const {
    const uintptr_t* address = stack->data();
    for (const uintptr_t* slot : slots) {
      if (*slot != *address++) return false;
    }
    return true;
  }
};

struct KnownStacks {
  GlobalMutex mutex;
  std::set<NativeStack> stacks;
  std::unordered_map<uint64_t, std::vector<Unwound>> by_depth;
};

struct Unwinding {
  NativeStack stack;
  std::vector<const uintptr_t*> slots;
  bool in_slots = true;
};

// x86 keeps a return address just below the caller's frame. Where it is elsewhere, each call is unwound.
[[gnu::no_sanitize("address", "thread")]] _Unwind_Reason_Code AddFrame(_Unwind_Context* context, void* data) {
  auto& unwinding = *static_cast<Unwinding*>(data);
  const uintptr_t address = _Unwind_GetIP(context);
  if (address == 0) return _URC_END_OF_STACK;
  const uintptr_t* slot = reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1;
  unwinding.in_slots &= unwinding.stack.empty() || *slot == address;
  unwinding.stack.push_back(address);
  unwinding.slots.push_back(slot);
  return unwinding.stack.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void IgnoreError(void* /*data*/, const char* /*message*/, int /*code*/) {}

// libbacktrace reads the files that are loaded when it is first asked, and no later ones.
backtrace_state* DebugInformation() {
  static constinit std::atomic<backtrace_state*> state = nullptr;
  static constinit std::atomic<size_t> files = 0;
  const size_t loaded = LoadedModules().size();
  if (files != loaded) {
    state = backtrace_create_state(nullptr, 1, IgnoreError, nullptr);
    files = loaded;
  }
  return state;
}

std::string Demangled(const char* name) {
  if (name == nullptr) return {};
  const bool is_mangled = std::string_view(name).starts_with("_Z");
  const std::unique_ptr<char, void (*)(void*)> text(
      is_mangled ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr, std::free);
  return text ? text.get() : name;
}

// Empty if addr2line is missing or too slow: on a large program from Clang, each question takes it ten seconds and
// more. It is then not asked about that file again.
std::string Addr2lineAnswer(const std::string& file, uintptr_t offset) {
  struct Answers {
    GlobalMutex mutex;
    std::map<std::pair<std::string, uintptr_t>, std::string> texts;
    std::set<std::string> unanswered;
  };
  static auto& known = NewUnscanned<Answers>();
  std::unique_lock lock(known.mutex);
  if (const auto found = known.texts.find({file, offset}); found != known.texts.end()) return found->second;
  if (known.unanswered.contains(file)) return {};
  lock.unlock();
  const File output = File::InMemory("frames");
  RunFilter({"/usr/bin/timeout", "--foreground", "3", "/usr/bin/addr2line", "-Cfie", file, Format("{:x}", offset)}, {},
            File::InMemory("nothing"), output, File::InMemory("errors"));
  lock.lock();
  if (output.Size() == 0) known.unanswered.insert(file);
  return known.texts[{file, offset}] = output.ReadAll();
}

// GCC 12's libbacktrace loses the addresses that lie between inline functions which several files have,
// after GNU ld has given each file's debug information the one copy. Without binutils, those have only a symbol.
std::vector<Frame> AskAddr2line(uintptr_t address) try {
  Dl_info symbol = {};
  link_map* module = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0)
    return {};
  const std::string file = *module->l_name != '\0' ? module->l_name : ExecutablePath().string();
  std::vector<Frame> frames;
  std::istringstream lines(Addr2lineAnswer(file, address - module->l_addr));
  for (std::string function, place; std::getline(lines, function) && std::getline(lines, place);) {
    const size_t colon = place.rfind(':');
    const auto line = static_cast<uint32_t>(std::strtoul(place.c_str() + (colon + 1), nullptr, 10));
    if (line != 0) frames.push_back({function, place.substr(0, colon), line});
  }
  return frames;
} catch (const Error&) {
  return {};
}

}  // namespace

[[gnu::noinline]] const NativeStack* CaptureNativeStack(uint32_t hint) {
  static auto& known = NewUnscanned<KnownStacks>();
  const auto* frame = static_cast<const uintptr_t*>(__builtin_frame_address(0));
  const uint64_t depth = reinterpret_cast<uintptr_t>(frame) ^ uint64_t { hint } << 48;
  {
    const std::lock_guard lock(known.mutex);
    if (const auto alike = known.by_depth.find(depth); alike != known.by_depth.end()) {
      const auto found = std::ranges::find_if(alike->second, &Unwound::IsPresent);
      if (found != alike->second.end()) return found->stack;
    }
  }
  Unwinding unwinding;
  _Unwind_Backtrace(AddFrame, &unwinding);
  // The slots of this function's own calls are not kept from one run of it to the next.
  const auto inner = std::ranges::find_if(unwinding.slots, [&](const uintptr_t* slot) { return slot > frame; });
  unwinding.stack.erase(unwinding.stack.begin(), unwinding.stack.begin() + (inner - unwinding.slots.begin()));
  unwinding.slots.erase(unwinding.slots.begin(), inner);

  const std::lock_guard lock(known.mutex);
  if (known.stacks.size() >= kMostStacks && !known.stacks.contains(unwinding.stack)) return nullptr;
  const NativeStack* stack = &*known.stacks.insert(std::move(unwinding.stack)).first;
  if (!unwinding.in_slots || stack->empty()) return stack;
  if (known.by_depth.size() >= kMostStacks) known.by_depth.clear();
  std::vector<Unwound>& alike = known.by_depth[depth];
  if (alike.size() == kMostAtOneDepth) alike.clear();
  alike.push_back({std::move(unwinding.slots), stack});
  return stack;
}

// The instruction after a call may be of another line, or of another function.
std::string SymbolAt(uintptr_t return_address) {
  std::string symbol;
  const auto take = [](void* to, uintptr_t, const char* name, uintptr_t, uintptr_t) {
    *static_cast<std::string*>(to) = Demangled(name);
  };
  if (backtrace_state* state = DebugInformation())
    backtrace_syminfo(state, return_address - 1, take, IgnoreError, &symbol);
  return symbol;
}

std::vector<Frame> SourceFramesAt(uintptr_t return_address) {
  std::vector<Frame> frames;
  const auto add = [](void* to, uintptr_t, const char* file, int line, const char* function) {
    if (file != nullptr && line > 0)
      static_cast<std::vector<Frame>*>(to)->push_back({Demangled(function), file, static_cast<uint32_t>(line)});
    return 0;
  };
  if (backtrace_state* state = DebugInformation())
    backtrace_pcinfo(state, return_address - 1, add, IgnoreError, &frames);
  return frames.empty() ? AskAddr2line(return_address - 1) : frames;
}

}  // namespace cltape
