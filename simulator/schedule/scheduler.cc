#include "simulator/schedule/scheduler.h"

#include <algorithm>
#include <unordered_set>

#include "cltape/own_calls.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/host_memory.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/event.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/schedule/notifier.h"

namespace cltape::sim {
namespace {

// Simulated time, in nanoseconds. A command takes kCommandTime, plus one for each 64 bytes or work-items.
constexpr uint64_t kCallTime = 1000;
constexpr uint64_t kCommandTime = 5000;
constexpr uint64_t kAmountPerNanosecond = 64;

// Only after so many polls of one event do we suspect an endless loop.
constexpr uint32_t kPollsOfALoop = 10;

bool WaitsForAnError(const Command& command) {
  return std::ranges::any_of(std::span(command.before).first(command.wait_list_size),
                             [](const CommandPtr& earlier) { return earlier->status < 0 || earlier->doomed; });
}

void RunWork(Execution& run) {
  const Work& work = run.command->work;
  for (const MemoryPtr& memory : work.memory) {
    if (memory->storage->import) memory->storage->import->BeforeCommand(run, *memory);
  }
  work.run(run);
  for (const MemoryPtr& memory : work.memory) {
    if (memory->storage->import) memory->storage->import->AfterCommand(*memory->storage);
  }
}

bool IsFlushed(const Command& command) { return command.queue && command.serial <= command.queue->flushed; }

bool TellsItsEnd(const CommandPtr& command) {
  return std::ranges::count(command->listeners, CL_COMPLETE, &EventListener::trigger) != 0;
}

bool AwaitsSignal(const Command& gate) { return gate.site.function == Function::kEnqueueWaitSemaphoresKHR; }

// One of the unset user events that the command waits for, directly or through other commands.
CommandPtr GateOf(CommandPtr command) {
  while (!command->is_user_event()) command = *std::ranges::find_if(command->before, &Command::gated);
  return command;
}

}  // namespace

Scheduler::Scheduler(State& state) : state_(state), random_(state.options.seed) {}

// Pending commands, their queues and their events point to each other, so break those cycles.
Scheduler::~Scheduler() {
  for (const auto& [serial, command] : pending_) {
    command->before.clear();
    command->listeners.clear();
    command->work = {};
    command->queue = nullptr;
  }
}

void Scheduler::Add(const CommandPtr& command, bool blocking) {
  command->serial = ++now_;
  command->times[0] = state_.clock += kCallTime;
  command->wait_list_size = command->before.size();
  command->queue->Append(command);
  std::vector<Order*> orders;
  for (const CommandPtr& earlier : command->before) {
    if (!earlier->is_user_event()) orders.push_back(&earlier->order);
    if (!earlier->gated()) continue;
    ++command->gates;
    earlier->held_back.push_back(command.get());
  }
  command->order.Set(command->queue.get(), orders, now_);
  pending_.emplace_hint(pending_.end(), command->serial, command);
  for (const MemoryPtr& memory : command->work.memory) memory->storage->history.Expect(command);
  if (!command->gated()) Free(command, blocking);

  if (pending_.size() % kMaxPending == 0) RunAll();
  if (state_.options.seed != 0 && random_() % 4 == 0) {
    constexpr uint64_t kLatest = 8;
    const auto back = static_cast<ptrdiff_t>(random_() % kLatest);
    if (back < std::ssize(pending_)) RunThrough({std::next(pending_.rbegin(), back)->second}, false);
  }
}

// No user event holds the command back any more. A driver could start it, so the host must leave its memory alone.
void Scheduler::Free(const CommandPtr& command, bool blocking) {
  command->order.free_at = now_;
  command->doomed = WaitsForAnError(*command);
  if (command->work.observed) Observe(command);
  if (!command->doomed) state_.host->Claim(command, blocking);
}

CommandPtr Scheduler::NewUserEvent(CallSite site) {
  auto event = std::make_shared<Command>();
  event->site = site;
  event->serial = ++now_;
  event->status = CL_SUBMITTED;
  event->work.type = CL_COMMAND_USER;
  event->gates = 1;
  pending_.emplace(event->serial, event);
  return event;
}

void Scheduler::SetUserEvent(const CommandPtr& event, cl_int status) {
  ++now_;
  event->status = status;
  event->gates = 0;
  pending_.erase(event->serial);
  Notify(event);
  // Free the commands in the order of their enqueues, so that each comes after those that it waits for.
  std::map<uint64_t, Command*> freed = {{event->serial, event.get()}};
  std::vector<CommandPtr> signals;
  while (!freed.empty()) {
    Command* command = freed.extract(freed.begin()).mapped();
    if (command != event.get()) Free(pending_.at(command->serial), false);
    if (late_signals_.contains(command->serial)) signals.push_back(pending_.at(command->serial));
    for (Command* later : std::exchange(command->held_back, {})) {
      if (--later->gates == 0) freed.emplace(later->serial, later);
    }
  }
  for (const CommandPtr& signal : signals) {
    while (const auto gate = late_signals_.extract(signal->serial)) OpenAfter(gate.mapped(), signal);
  }
  gate_opened_.notify_all();
  RunObserved();
}

// A vector clock can't gain a command that came later, so the order goes through what is known to have ended.
void Scheduler::OpenAfter(const CommandPtr& gate, const CommandPtr& signal) {
  if (signal->gated()) return void(late_signals_.emplace(signal->serial, gate));
  RunThrough({signal}, false);
  Learn(*signal);
  if (!gate->ended()) SetUserEvent(gate, signal->status);
}

void Scheduler::Listen(const CommandPtr& command, EventListener listener) {
  state_.notifier->Start();
  command->listeners.push_back(std::move(listener));
  if (!command->ended() && !command->is_user_event()) Observe(command);
  Notify(command);
  if (IsFlushed(*command)) RunThrough({command}, TellsItsEnd(command));
}

// Posts the event callbacks whose status has been reached, in the order submitted, running, complete.
void Scheduler::Notify(const CommandPtr& command) {
  if (command->listeners.empty()) return;
  std::vector<EventListener> listeners = std::exchange(command->listeners, {});
  std::ranges::stable_sort(listeners, std::greater(), &EventListener::trigger);
  for (EventListener& listener : listeners) {
    if (command->status > listener.trigger) {
      command->listeners.push_back(std::move(listener));
      continue;
    }
    if (listener.trigger == CL_COMPLETE) Learn(*command);
    const cl_int status = command->status < 0 ? command->status : listener.trigger;
    void* handle = listener.event->Reveal();
    state_.notifier->Post(
        [listener = std::move(listener), handle, status] { listener.callback({.handle = handle, .status = status}); });
  }
}

void Scheduler::Observe(const CommandPtr& command) {
  command->work.observed = true;
  if (!command->gated()) observed_.emplace(command->serial, command);
}

void Scheduler::Flush(Queue& queue) {
  if (OwnCalls::active()) return;  // A layer's own flush must not hide one that the program forgot.
  queue.flushed = now_;
  RunObserved();
}

void Scheduler::RunObserved(bool flushed_only) {
  std::vector<CommandPtr> due;
  for (const auto& [serial, command] : observed_) {
    if (!flushed_only || IsFlushed(*command)) due.push_back(command);
  }
  const bool awaited = std::ranges::all_of(due, TellsItsEnd);
  if (!due.empty()) RunThrough(std::move(due), awaited);
}

void Scheduler::RunQueue(Queue& queue) {
  Flush(queue);
  RunThrough(queue.last, false);
}

void Scheduler::RunAll() {
  std::vector<CommandPtr> all;
  all.reserve(pending_.size());
  for (const auto& [serial, command] : pending_) all.push_back(command);
  RunThrough(std::move(all), false);
  released_bytes_ = 0;
}

void Scheduler::RunLeftovers() {
  for (const auto& [serial, command] : std::map(pending_)) {
    const bool ready = !command->gated() && std::ranges::all_of(command->before, &Command::ended);
    if (ready && std::ranges::none_of(command->work.host, &HostUse::writes)) Execute(command, false);
  }
  contested_.clear();
}

void Scheduler::NoteRelease(const Memory& memory) {
  const auto& users = memory.storage->history.pending();
  if (users.empty()) return;
  if (!memory.destructor_callbacks.empty()) {
    for (const uint64_t serial : users) Observe(pending_.at(serial));
    state_.notifier->Start();
    RunObserved();
  }
  released_bytes_ += memory.size;
  if (released_bytes_ > kMaxReleasedBytes) RunAll();
}

const Command* Scheduler::PendingUser(const Storage& storage) const {
  for (const uint64_t serial : storage.history.pending()) {
    const Command& user = *pending_.at(serial);
    if (user.work.type != CL_COMMAND_SVM_UNMAP && user.work.type != CL_COMMAND_UNMAP_MEM_OBJECT) return &user;
  }
  return nullptr;
}

void Scheduler::Wait(Request& request, const std::vector<CommandPtr>& commands) {
  for (const CommandPtr& command : commands) {
    if (command->queue) command->queue->flushed = now_;
  }
  for (const CommandPtr& command : commands) AwaitGates(request, command);
  const Command* own =
      commands.size() == 1 && commands[0]->site.number == request.site.number ? commands[0].get() : nullptr;
  if (own != nullptr && own->outlasts_call) {
    RunThrough(commands, false);
    state_.host->ReturnThrough(*own, request.site);
  } else {
    RunThrough(commands, true);
    for (const CommandPtr& command : commands) Learn(*command);
  }
  RunObserved();
}

void Scheduler::WaitForUsers(Request& request, const Storage& storage) {
  std::vector<CommandPtr> users;
  for (const uint64_t serial : storage.history.pending()) users.push_back(pending_.at(serial));
  Wait(request, users);
}

void Scheduler::AwaitGates(Request& request, const CommandPtr& command) {
  if (!command->gated()) return;
  RunObserved();
  for (Stall stall; command->gated();) {
    const CommandPtr closed = GateOf(command);
    const Event* gate = closed->event;
    const bool settable =
        AwaitsSignal(*closed) || (gate != nullptr && (gate->references > 0 || !closed->listeners.empty()));
    const bool endless = !settable || stall.Reached(state_.activity, state_.options.stall_time);
    if (endless && state_.reporter->Wants(HazardKind::kEndlessWait)) {
      BreakGate(request, command);
    } else {
      gate_opened_.wait_for(request.lock, std::chrono::milliseconds(20));
    }
  }
}

// Reports an endless wait, and sets the user event to an error so that the program can go on.
void Scheduler::BreakGate(const Request& request, const CommandPtr& command) {
  const CommandPtr gate = GateOf(command);
  if (AwaitsSignal(*gate)) {
    state_.reporter->Report(HazardKind::kEndlessWait,
                            "{} waits for {}, whose semaphore no thread has signaled within {} ms. Enqueue the signal "
                            "first, or on another queue. If a thread needs longer, raise --stall (stall_time).",
                            request.site, gate->site, state_.options.stall_time.count());
    return SetUserEvent(gate, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  }
  const bool released = gate->event == nullptr || gate->event->references == 0;
  const std::string cause = released
                                ? "which was released before it was set"
                                : Format("which no thread has set within {} ms", state_.options.stall_time.count());
  state_.reporter->Report(HazardKind::kEndlessWait,
                          "{} waits for the user event {}of {}, {}. Call clSetUserEventStatus before the wait, or on "
                          "another thread. If one needs longer, raise --stall (stall_time).",
                          request.site, gate->event != nullptr ? gate->event->Label() + " " : "", gate->site, cause);
  SetUserEvent(gate, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

cl_int Scheduler::Poll(Request& request, const CommandPtr& command) {
  if (OwnCalls::active()) {  // A layer's own poll must not hide a wait that the program forgot.
    RunThrough({command}, false);
    return command->status;
  }
  const bool reports = state_.reporter->Wants(HazardKind::kEndlessWait);
  if (command->queue && (polls_flush_ || !reports) && !IsFlushed(*command)) Flush(*command->queue);
  const bool can_run = IsFlushed(*command) && !command->gated();
  if (command->ended() || (can_run && command->polls != 0)) {
    Wait(request, {command});
    return command->status;
  }
  if (++command->polls < kPollsOfALoop || !reports || !polling_.Reached(state_.activity, state_.options.stall_time)) {
    return IsFlushed(*command) ? CL_SUBMITTED : command->status;
  }
  polling_ = {};
  if (command->gated()) {
    BreakGate(request, command);
  } else {
    state_.reporter->Report(HazardKind::kEndlessWait,
                            "{} keeps polling for {}, but nothing has flushed {}, so the command need never start. "
                            "Call clFlush first.",
                            request.site, command->site, *command->queue);
    polls_flush_ = true;
  }
  return CL_SUBMITTED;
}

// Runs the commands that no user event holds back, each after all that it waits for. Where there is a choice, the one
// that was enqueued last goes first, which exposes a missing dependency.
void Scheduler::RunThrough(std::vector<CommandPtr> commands, bool awaited) {
  const auto arrange = [&](size_t from) {
    const std::span part = std::span(commands).subspan(from);
    std::ranges::sort(part, {}, &Command::serial);
    for (size_t i = 1; i < part.size() && state_.options.seed != 0; ++i) std::swap(part[i], part[random_() % (i + 1)]);
  };
  std::erase_if(commands, [](const CommandPtr& command) { return command->gated(); });
  arrange(0);
  while (!commands.empty()) {
    const CommandPtr command = commands.back();
    const size_t size = commands.size();
    for (const CommandPtr& earlier : command->before) {
      if (!earlier->ended()) commands.push_back(earlier);
    }
    if (commands.size() > size) {
      arrange(size);
      continue;
    }
    commands.pop_back();
    if (!command->ended()) Execute(command, awaited);
  }
  RunRivals();
}

// Runs the pending commands that could race with one that has run. The program may never wait for them.
void Scheduler::RunRivals() {
  if (contested_.empty()) return;
  std::vector<CommandPtr> rivals;
  std::unordered_set<const Storage*> seen;
  const auto contested = std::exchange(contested_, {});
  for (auto last = contested.rbegin(); last != contested.rend(); ++last) {
    if (!seen.insert(last->first.get()).second) continue;
    for (const uint64_t serial : last->first->history.pending()) {
      const CommandPtr& other = pending_.at(serial);
      if (!last->second->order.Precedes(other->order)) rivals.push_back(other);
    }
  }
  if (!rivals.empty()) RunThrough(std::move(rivals), false);
}

void Scheduler::Execute(const CommandPtr& command, bool awaited) {
  command->times[1] = state_.clock += kCallTime;
  command->times[2] = state_.clock += kCallTime;
  command->times[3] = state_.clock += kCommandTime + command->work.amount / kAmountPerNanosecond;
  command->status = WaitsForAnError(*command) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
  running_on_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  try {
    Execution execution{state_, command, awaited};
    if (command->status == CL_COMPLETE) state_.host->CheckClaims(execution);
    if (command->status == CL_COMPLETE && command->work.run) RunWork(execution);
  } catch (const Refusal& refusal) {
    command->status = refusal.status;
    if (refusal.kind == Refusal::Kind::kNotSimulated) state_.reporter->NotSimulated(refusal.rule);
  } catch (const std::bad_alloc&) {
    command->status = CL_OUT_OF_HOST_MEMORY;
  }
  running_on_.store({}, std::memory_order_relaxed);

  for (const MemoryPtr& memory : command->work.memory) {
    AccessHistory& history = memory->storage->history;
    history.Ran(*command);
    if (history.contested()) contested_.emplace_back(memory->storage, command);
  }
  const Place& place = command->order.place;
  if (command->remembered || !command->work.host.empty()) unknown_[{place.lane->id, place.number}] = command;
  pending_.erase(command->serial);
  observed_.erase(command->serial);
  command->work = {.type = command->work.type};
  command->before = {};
  command->queue = nullptr;
  Notify(command);
}

void Scheduler::Learn(const Command& command) {
  if (command.is_user_event() || command.order.place.known()) return;
  ++now_;
  const auto learn = [&](const Place& place) {
    if (place.known()) return;
    place.lane->known = place.number;
    auto next = unknown_.lower_bound({place.lane->id, 0});
    for (; next != unknown_.end() && next->first <= std::pair(place.lane->id, place.number);) {
      next->second->order.known_at = now_;
      state_.host->Return(*next->second, state_.latest);
      next = unknown_.erase(next);
    }
  };
  for (const Place& place : command.order.TakeUnknown()) learn(place);
  learn(command.order.place);
}

}  // namespace cltape::sim
