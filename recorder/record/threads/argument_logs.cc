#include "recorder/record/threads/argument_logs.h"

#include <atomic>
#include <thread>

#include "model/decode/decode.h"
#include "model/state/call_notes.h"
#include "recorder/record/driver_queries.h"

namespace cltape {
namespace {

constexpr uint64_t kMostLoggedArguments = 1024;

constinit std::atomic<uint64_t> last_serial = 0;

void AddNamedObjects(const Value& value, const ObjectTable& objects, std::vector<ObjectPtr>& named) {
  for (const Value& item : value.items) AddNamedObjects(item, objects, named);
  if (value.object) named.push_back(objects.Find(value.object));
}

// The driver may know more about such a value than its bytes say.
bool NeedsQuestions(const Value& value) { return value.type == Value::Type::kPointer || MayBeHandle(value.bytes); }

}  // namespace

struct alignas(64) ArgumentLogs::Log {
  // While it is kWriting, all else here is its thread's; while it is kClosed, that of whoever has the lock.
  enum class State : uint8_t { kClosed, kIdle, kWriting, kInDriver };

  struct Argument {
    uint64_t call = 0;  // Counts from 1 in the backlog; 0 if it has not been set there.
    uint64_t size = 0;
    Value value;
  };

  explicit Log(trace::Stream& own) : stream(own) {}

  // False if somebody has caught up with it.
  bool BeginWriting(State from) {
    ++*sections;
    if (state.compare_exchange_strong(from, State::kWriting, std::memory_order_acquire)) return true;
    --*sections;
    return false;
  }
  void EndWriting(State to) {
    state.store(to, std::memory_order_release);
    --*sections;
  }

  trace::Stream& stream;
  int* sections = nullptr;  // Of its thread.
  std::atomic<State> state = State::kClosed;
  bool listed = false;
  const void* handle = nullptr;  // Of the kernel. Only its thread changes it, with the lock.
  KernelObject* kernel = nullptr;
  uint64_t calls = 0;
  std::vector<Argument> arguments;
  std::vector<uint32_t> changed;
  TracedCall current;  // It gets its number if somebody catches up while the driver has it.
};

ArgumentLogs::ArgumentLogs(RecordingMutex& mutex, Model& model, uint64_t& last_call, TraceWriter& writer,
                           const void* layer)
    : mutex_(mutex), model_(model), last_call_(last_call), writer_(writer), layer_(layer), serial_(++last_serial) {}

ArgumentLogs::~ArgumentLogs() = default;

ArgumentLogs::Log* ArgumentLogs::OwnLog() {
  constinit thread_local std::pair<uint64_t, Log*> latest = {};  // With the serial number of its owner.
  trace::Stream* stream = writer_.OwnStream();
  if (stream == nullptr) return nullptr;
  auto& [serial, log] = latest;
  if (serial == serial_) return log;
  const RecordingLock lock = mutex_.LockWithoutCatchingUp();
  std::unique_ptr<Log>& own = logs_[stream];
  if (!own) own = std::make_unique<Log>(*stream);
  serial = serial_;
  return log = own.get();
}

bool ArgumentLogs::Record(Call& call, Backend& driver) {
  // A call from a callback must nest in the one that is under way.
  Log* log = CallNotes::IsInCallOf(layer_) || call.Get(Param::kArgIndex) >= kMostLoggedArguments ? nullptr : OwnLog();
  if (log == nullptr || !Enter(*log, call)) return false;
  {
    const auto number_now = [this, log] {
      if (!RecordingMutex::HeldHere()) const RecordingLock catches_up(mutex_);
      return log->current.number;
    };
    const CallNotes notes(number_now, layer_);
    Invoke(driver, call);
  }
  log->current.status = call.status();
  Leave(*log);
  return true;
}

bool ArgumentLogs::Enter(Log& log, const Call& call) {
  using enum Log::State;
  const void* kernel = call.Get<void*>(Param::kKernel);
  log.sections = &RecordingMutex::SectionsOfThisThread();
  for (bool made_room = false;; made_room = true) {
    while (log.handle != kernel || !log.BeginWriting(kIdle)) {
      if (!Open(log, kernel)) return false;
    }
    DecodeEntry(call, model_.objects(), log.current);
    const bool plain = !NeedsQuestions(log.current[Role::kArgument]);
    const bool added = plain && writer_.AddEntryToBacklog(log.stream, log.current);
    log.calls += added ? 1 : 0;
    log.EndWriting(added ? kInDriver : kIdle);
    if (added || !plain || made_room) return added;
    // The backlog or the journal is full. Open() numbers the backlog, and the journal is then sealed without the lock.
    if (!Open(log, kernel)) return false;
    writer_.MakeRoom(log.stream);
  }
}

bool ArgumentLogs::Open(Log& log, const void* kernel) {
  const RecordingLock lock = mutex_.LockWithoutCatchingUp();
  auto* object = As<KernelObject>(model_.objects().FindHandle(kernel));
  if (closed_ || object == nullptr) return false;
  // The calls of two logs get their numbers in either order, so they must be for different kernels.
  if (std::ranges::any_of(listed_, [&](const Log* other) { return other != &log && other->handle == kernel; }))
    CatchUpWithAll();
  CatchUp(log);
  if (!std::exchange(log.listed, true)) listed_.push_back(&log);
  mutex_.CatchUpAtNextLock([this] { CatchUpWithAll(); });
  log.handle = kernel;
  log.kernel = object;
  log.state.store(Log::State::kIdle, std::memory_order_release);
  return true;
}

void ArgumentLogs::Leave(Log& log) {
  TracedCall& record = log.current;
  record.returned = true;
  if (!record.succeeded() || !log.BeginWriting(Log::State::kInDriver)) {
    const RecordingLock lock(mutex_);
    Step step = model_.Begin(record);
    model_.End(record, step);
    return writer_.WriteResult(record);
  }
  writer_.AddResultToBacklog(log.stream, record);
  const auto index = static_cast<uint32_t>(record[Param::kArgIndex].number);
  if (index >= log.arguments.size()) log.arguments.resize(index + 1);
  Log::Argument& argument = log.arguments[index];
  if (std::exchange(argument.call, log.calls) == 0) log.changed.push_back(index);
  argument.size = record[Param::kArgSize].number;
  argument.value = std::move(record.arguments[record.info().Position(Role::kArgument)]);
  log.EndWriting(Log::State::kIdle);
}

void ArgumentLogs::CatchUp(Log& log) {
  using enum Log::State;
  for (Log::State state = log.state.load(std::memory_order_relaxed); state != kClosed;
       state = log.state.load(std::memory_order_relaxed)) {
    if (state != kWriting && log.state.compare_exchange_strong(state, kClosed, std::memory_order_acquire)) break;
    std::this_thread::yield();
  }
  if (log.calls == 0) return;
  writer_.NumberBacklog(log.stream, last_call_ + 1);
  for (const uint32_t index : log.changed) {
    Log::Argument& logged = log.arguments[index];
    KernelArgument& argument = log.kernel->settings.arguments[index];
    argument.call = last_call_ + std::exchange(logged.call, 0);
    argument.size = logged.size;
    argument.value = std::move(logged.value);
    argument.objects.clear();
    AddNamedObjects(argument.value, model_.objects(), argument.objects);
    argument.plain_memory = false;
  }
  log.changed.clear();
  log.current.number = last_call_ += std::exchange(log.calls, 0);
}

void ArgumentLogs::CatchUpWithAll() {
  for (Log* log : listed_) {
    CatchUp(*log);
    log->listed = false;
  }
  listed_.clear();
}

}  // namespace cltape
