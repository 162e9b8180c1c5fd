// Every variable here is constant-initialised and never destroyed: the library is preloaded into
// programs that never call it, and called by exit handlers.
#include "dropin/library/router.h"

#include <cstdio>
#include <exception>
#include <mutex>
#include <new>

#include "api/call/unset_fill.h"
#include "backends/real/dropin_hook.h"
#include "base/os/forks.h"
#include "base/os/memory/unused_stack.h"
#include "base/os/memory/zeroed_heap.h"
#include "cltape/function.h"
#include "cltape/real_backend.h"
#include "dropin/library/icd_entry.h"
#include "dropin/library/own_driver.h"
#include "dropin/library/stack.h"

namespace cltape::dropin {

constinit std::array<std::atomic<void*>, kFunctionCount + 1> direct_entries{};

namespace {

struct Scope {
  Backend* backend;
  Scope* outer;
};

struct DriverCode {
  Backend* driver;
  uintptr_t begin;
  uintptr_t end;
  const DriverCode* next;
};

constinit GlobalMutex routes_mutex;
constinit Scope* innermost_scope = nullptr;
constinit Backend* gate = nullptr;
constinit const RealBackend* bare_backend = nullptr;
constinit std::atomic<Backend*> scoped_backend = nullptr;
constinit std::atomic<Stack*> built_stack = nullptr;
constinit std::atomic<const DriverCode*> driver_code = nullptr;
constinit thread_local Backend* thread_driver = nullptr;

// Needs the lock.
void PublishRoutes() {
  scoped_backend = innermost_scope != nullptr ? innermost_scope->backend : gate;
  if (bare_backend == nullptr) return;
  for (const FunctionInfo& info : kFunctions) {
    const bool direct = scoped_backend == nullptr && info.returns != Returns::kFunction;
    direct_entries[static_cast<size_t>(info.id)] = direct ? bare_backend->NativeEntry(info.id) : nullptr;
  }
}

bool AddScope(Backend* backend) {
  const std::lock_guard lock(routes_mutex);
  auto* scope = new (std::nothrow) Scope{backend, innermost_scope};
  if (scope == nullptr) return false;
  innermost_scope = scope;
  PublishRoutes();
  return true;
}

void RemoveScope(Backend* backend) {
  const std::lock_guard lock(routes_mutex);
  Scope** link = &innermost_scope;
  while (*link != nullptr && (*link)->backend != backend) link = &(*link)->outer;
  if (Scope* scope = *link) {
    *link = scope->outer;
    delete scope;
  }
  PublishRoutes();
}

void SetGate(Backend* backend) {
  const std::lock_guard lock(routes_mutex);
  gate = backend;
  PublishRoutes();
}

Backend** ThreadDriver() {
  // When a driver calls exit(), the handlers that follow are the program's. This runs before any of them.
  struct LeaveAtExit {
    ~LeaveAtExit() { thread_driver = nullptr; }
  };
  [[maybe_unused]] thread_local const LeaveAtExit leave;
  return &thread_driver;
}

Backend* OwnerOfCode(uintptr_t address) {
  for (const DriverCode* code = driver_code.load(std::memory_order_acquire); code != nullptr; code = code->next) {
    if (address >= code->begin && address < code->end) return code->driver;
  }
  return nullptr;
}

bool AddDriverCode(Backend* driver, uintptr_t begin, uintptr_t end) {
  const std::lock_guard lock(routes_mutex);
  if (OwnerOfCode(begin) != nullptr) return false;
  const auto* code = new (std::nothrow) DriverCode{driver, begin, end, driver_code};
  if (code != nullptr) driver_code = code;
  return code != nullptr;
}

void BuildStack() {
  Stack* stack = &Stack::Build();
  const std::lock_guard lock(routes_mutex);
  bare_backend = stack->bare();
  built_stack = stack;
  PublishRoutes();
}

constexpr internal::DropInHook kHook = {internal::DropInHook::kVersion,
                                        AddScope,
                                        RemoveScope,
                                        ThreadDriver,
                                        AddDriverCode,
                                        SetGate,
                                        DefaultBackend,
                                        IcdFunction,
                                        LayerTable,
                                        LibraryInstead};

}  // namespace

Backend* CallingDriver(const void* caller) {
  // After a tail call the return address is not the driver's, and on the driver's own threads only the address tells.
  Backend* driver = thread_driver;
  return driver != nullptr ? driver : OwnerOfCode(reinterpret_cast<uintptr_t>(caller));
}

Stack& BuiltStack() {
  if (built_stack.load(std::memory_order_acquire) == nullptr) [[unlikely]] {
    // Unlike the guard of a static variable, this starts afresh in a child that was forked meanwhile.
    static constinit std::once_flag once;
    std::call_once(once, BuildStack);
  }
  return *built_stack.load(std::memory_order_acquire);
}

Backend* DefaultBackend() { return &BuiltStack().Enter(); }

Backend& CurrentBackend() {
  if (Backend* scoped = scoped_backend.load(std::memory_order_acquire)) return *scoped;
  return *DefaultBackend();
}

StackFill FillAfterCall(Function function) {
  constexpr size_t kZeroDepth = size_t{16} << 10;  // Each call of each recording and replay pays for it.
  constexpr size_t kDeepDepth = size_t{256} << 10;
  const Stack* stack = built_stack.load(std::memory_order_acquire);
  if (stack != nullptr && stack->poisons()) return {RoomOnStack(kDeepDepth), kPoison};
  if (!HeapIsZeroed()) return {};
  // These start a driver or its compiler, which use far more stack, and take far longer than the fill.
  const FunctionInfo& info = Info(function);
  const bool deep = function == Function::kGetPlatformIDs || function == Function::kGetDeviceIDs ||
                    info.result_kind == ObjectKind::kContext || info.category == Category::kBuild;
  return {RoomOnStack(deep ? kDeepDepth : kZeroDepth)};
}

cl_int ReportException(Function function) noexcept {
  const auto report = [&](const char* what, cl_int status) {
    const std::string_view name = Info(function).name;
    std::fprintf(stderr, "cltape: %.*s failed: %s\n", static_cast<int>(name.size()), name.data(), what);
    return status;
  };
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return report("out of memory", CL_OUT_OF_HOST_MEMORY);
  } catch (const std::exception& error) {
    return report(error.what(), CL_OUT_OF_RESOURCES);
  } catch (...) {
    return report("its backend threw an exception", CL_OUT_OF_RESOURCES);
  }
}

}  // namespace cltape::dropin

const cltape::internal::DropInHook* CltapeDropInHook() { return &cltape::dropin::kHook; }
