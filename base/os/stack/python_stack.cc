#include "base/os/stack/python_stack.h"

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <thread>
#include <unordered_map>
#include <utility>

#include "base/os/forks.h"
#include "base/os/memory/reachable.h"
#include "base/os/shared_library.h"

namespace cltape {
namespace {

using PyObject = void;
using PyThreadState = void;

template <typename Signature>
Signature* PythonFunction(const char* name) {
  return reinterpret_cast<Signature*>(FindGlobalSymbol(name));
}

// cltape is not linked with Python. It calls the one that the process has.
struct Python {
  int (*is_initialized)() = PythonFunction<int()>("Py_IsInitialized");
  PyThreadState* (*this_thread)() = PythonFunction<PyThreadState*()>("PyGILState_GetThisThreadState");
  int (*holds_lock)() = PythonFunction<int()>("PyGILState_Check");
  int (*lock)() = PythonFunction<int()>("PyGILState_Ensure");
  void (*unlock)(int) = PythonFunction<void(int)>("PyGILState_Release");
  void* (*interpreter_of)(PyThreadState*) = PythonFunction<void*(PyThreadState*)>("PyThreadState_GetInterpreter");
  PyThreadState* (*first_thread)(void*) = PythonFunction<PyThreadState*(void*)>("PyInterpreterState_ThreadHead");
  PyThreadState* (*next_thread)(PyThreadState*) = PythonFunction<PyThreadState*(PyThreadState*)>("PyThreadState_Next");
  PyObject* (*frame_of)(PyThreadState*) = PythonFunction<PyObject*(PyThreadState*)>("PyThreadState_GetFrame");
  PyObject* (*caller_of)(PyObject*) = PythonFunction<PyObject*(PyObject*)>("PyFrame_GetBack");
  PyObject* (*code_of)(PyObject*) = PythonFunction<PyObject*(PyObject*)>("PyFrame_GetCode");
  int (*line_of)(PyObject*) = PythonFunction<int(PyObject*)>("PyFrame_GetLineNumber");
  PyObject* (*attribute)(PyObject*,
                         const char*) = PythonFunction<PyObject*(PyObject*, const char*)>("PyObject_GetAttrString");
  PyObject* (*encode)(PyObject*) = PythonFunction<PyObject*(PyObject*)>("PyUnicode_EncodeFSDefault");
  char* (*bytes_of)(PyObject*) = PythonFunction<char*(PyObject*)>("PyBytes_AsString");
  void (*release)(PyObject*) = PythonFunction<void(PyObject*)>("Py_DecRef");
  void (*take_error)(PyObject**, PyObject**,
                     PyObject**) = PythonFunction<void(PyObject**, PyObject**, PyObject**)>("PyErr_Fetch");
  void (*set_error)(PyObject*, PyObject*,
                    PyObject*) = PythonFunction<void(PyObject*, PyObject*, PyObject*)>("PyErr_Restore");
  int (*stop_collector)() = PythonFunction<int()>("PyGC_Disable");  // These two are new in 3.10.
  int (*start_collector)() = PythonFunction<int()>("PyGC_Enable");
};

const Python& ThePython() {
  static const Python python;
  return python;
}

struct Code {
  std::string file;
  std::string name;
  bool wanted = false;
};

struct KnownPythonStacks {
  GlobalMutex mutex;
  std::unordered_map<PyObject*, Code> codes;  // Each keeps a reference, so that its address is not used again.
  std::map<std::vector<std::pair<const Code*, int>>, PythonStack> stacks;
};

KnownPythonStacks& Known() {
  static auto& known = NewUnscanned<KnownPythonStacks>();
  return known;
}

std::string TextOfAttribute(PyObject* object, const char* name) {
  const Python& python = ThePython();
  PyObject* value = python.attribute(object, name);
  PyObject* bytes = value != nullptr ? python.encode(value) : nullptr;
  std::string text = bytes != nullptr ? python.bytes_of(bytes) : "";
  python.release(bytes);
  python.release(value);
  return text;
}

struct Choice {
  bool (*wanted)(std::string_view file);
  size_t most;
};

const Code& CodeOfFrame(PyObject* frame, const Choice& choice) {
  PyObject* object = ThePython().code_of(frame);
  std::unique_lock lock(Known().mutex);
  if (const auto known = Known().codes.find(object); known != Known().codes.end()) {
    ThePython().release(object);
    return known->second;
  }
  lock.unlock();
  Code code{TextOfAttribute(object, "co_filename"), TextOfAttribute(object, "co_name")};
  code.wanted = choice.wanted(code.file);
  lock.lock();
  return Known().codes.emplace(object, std::move(code)).first->second;
}

// Needs the interpreter's lock. The program's finalizers don't run meanwhile, and an exception that is under way stays.
const PythonStack* StackOf(PyThreadState* thread, const Choice& choice) {
  const Python& python = ThePython();
  const bool collected = python.stop_collector != nullptr && python.stop_collector() != 0;
  PyObject* error[3] = {};
  python.take_error(&error[0], &error[1], &error[2]);
  std::vector<std::pair<const Code*, int>> places;
  PyObject* frame = python.frame_of(thread);
  while (frame != nullptr && places.size() < choice.most) {
    const Code& code = CodeOfFrame(frame, choice);
    if (!code.wanted && !places.empty()) break;
    if (code.wanted) places.emplace_back(&code, python.line_of(frame));
    python.release(std::exchange(frame, python.caller_of(frame)));
  }
  python.release(frame);
  python.set_error(error[0], error[1], error[2]);
  if (collected) python.start_collector();
  if (places.empty()) return nullptr;

  const std::lock_guard lock(Known().mutex);
  const auto [entry, is_new] = Known().stacks.try_emplace(places);
  for (size_t i = 0; is_new && i < places.size(); ++i)
    entry->second.push_back({places[i].first->name, places[i].first->file, static_cast<uint32_t>(places[i].second)});
  return &entry->second;
}

// The thread that has the interpreter's lock may be waiting for a lock of the library that is calling OpenCL. So
// another thread waits for it, and this one can give up.
const PythonStack* StackThroughOtherThread(PyThreadState* thread, const Choice& choice) {
  constexpr std::chrono::milliseconds kPatience(200);
  struct Request {
    std::mutex mutex;
    std::condition_variable answered;
    bool over = false;
    const PythonStack* stack = nullptr;
  };
  const auto request = std::make_shared<Request>();
  std::thread([=] {
    const int state = ThePython().lock();
    std::unique_lock lock(request->mutex);
    if (!std::exchange(request->over, true)) request->stack = StackOf(thread, choice);
    ThePython().unlock(state);
    request->answered.notify_one();
  }).detach();
  std::unique_lock lock(request->mutex);
  request->answered.wait_for(lock, kPatience, [&] { return request->over; });
  request->over = true;
  return request->stack;
}

}  // namespace

const void* PythonInterpreter() { return reinterpret_cast<const void*>(ThePython().frame_of); }

const PythonStack* CapturePythonStack(bool (*wanted)(std::string_view file), size_t most) {
  const Python& python = ThePython();
  if (python.frame_of == nullptr || python.is_initialized() == 0) return nullptr;
  PyThreadState* thread = python.this_thread();
  if (thread == nullptr) return nullptr;
  if (python.holds_lock() != 0) return StackOf(thread, {wanted, most});
  if (python.first_thread(python.interpreter_of(thread)) != thread || python.next_thread(thread) != nullptr)
    return StackThroughOtherThread(thread, {wanted, most});
  const int state = python.lock();
  const PythonStack* stack = StackOf(thread, {wanted, most});
  python.unlock(state);
  return stack;
}

}  // namespace cltape
