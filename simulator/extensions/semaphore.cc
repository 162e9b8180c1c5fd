// cl_khr_semaphore, whose one type is binary.
#include <deque>

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/commands/enqueue.h"
#include "simulator/hazards/reporter.h"
#include "simulator/schedule/scheduler.h"

namespace cltape::sim {
namespace {

struct Semaphore : Object {
  static constexpr ObjectKind kKind = ObjectKind::kSemaphore;

  ContextPtr context;
  Properties properties;
  std::deque<CommandPtr> signals;  // Those that no wait has taken.
  std::deque<CommandPtr> gates;    // Of the waits that no signal has come for.
};

void CreateSemaphore(Request& request) {
  auto semaphore = std::make_shared<Semaphore>();
  semaphore->context = request.Object<Context>(Param::kContext);
  semaphore->properties =
      request.ReadProperties({CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR}, CL_INVALID_PROPERTY);
  const std::optional<uint64_t> type = semaphore->properties.Find(CL_SEMAPHORE_TYPE_KHR);
  Require(type.has_value(), CL_INVALID_VALUE, "the properties have no CL_SEMAPHORE_TYPE_KHR");
  Require(type == CL_SEMAPHORE_TYPE_BINARY_KHR, CL_INVALID_PROPERTY, "the type is not CL_SEMAPHORE_TYPE_BINARY_KHR");
  request.Return(semaphore);
}

std::vector<std::shared_ptr<Semaphore>> SemaphoresOf(const Request& request, const Queue& queue) {
  auto semaphores = request.Objects<Semaphore>(Param::kSemaObjects);
  Require(!semaphores.empty(), CL_INVALID_VALUE, "the list of semaphores is empty");
  for (const auto& semaphore : semaphores) {
    Require(semaphore->context == queue.context, CL_INVALID_CONTEXT, "{} and {} are of two contexts", *semaphore,
            queue);
  }
  return semaphores;
}

void WaitForSemaphores(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const auto semaphores = SemaphoresOf(request, *queue);
  std::vector<CommandPtr> waits = WaitListOf(request, *queue);
  for (const auto& semaphore : semaphores) {
    if (semaphore->signals.empty()) {
      waits.push_back(semaphore->gates.emplace_back(request.state.scheduler->NewUserEvent(request.site)));
    } else {
      waits.push_back(semaphore->signals.front());
      semaphore->signals.pop_front();
    }
  }
  GiveEvent(request, queue, AddCommand(request, queue, {}, std::move(waits)));
}

void SignalSemaphores(Request& request) {
  const QueuePtr queue = QueueOf(request);
  const auto semaphores = SemaphoresOf(request, *queue);
  const CommandPtr command = AddCommand(request, queue, {}, WaitListOf(request, *queue));
  for (const auto& semaphore : semaphores) {
    if (!semaphore->gates.empty()) {
      const CommandPtr gate = std::move(semaphore->gates.front());
      semaphore->gates.pop_front();
      request.state.scheduler->OpenAfter(gate, command);
      continue;
    }
    // One that a user event holds back may yet come after a wait.
    if (!semaphore->signals.empty() && !command->gated()) {
      request.state.reporter->Report(HazardKind::kRace,
                                     "{} signals {}, and nothing has waited for the signal of {}. A binary semaphore "
                                     "needs a wait between two signals.",
                                     request.site, *semaphore, semaphore->signals.back()->site);
    }
    semaphore->signals.push_back(command);
  }
  GiveEvent(request, queue, command);
}

void GetSemaphoreInfo(Request& request) {
  const auto semaphore = request.Object<Semaphore>(Param::kSemaObject);
  const uint64_t listed = semaphore->properties.Find(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR).value_or(0);
  const bool signaled = !semaphore->signals.empty() && semaphore->signals.front()->ended();
  request.ReplyFrom({{CL_SEMAPHORE_CONTEXT_KHR, semaphore->context},
                     {CL_SEMAPHORE_REFERENCE_COUNT_KHR, semaphore->ReferenceCount()},
                     {CL_SEMAPHORE_PROPERTIES_KHR, semaphore->properties.ToAnswer()},
                     {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR},
                     {CL_SEMAPHORE_PAYLOAD_KHR, signaled},
                     {CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR,
                      Answer::Array<void*>(
                          {listed != 0 ? reinterpret_cast<void*>(listed) : semaphore->context->devices[0]->handle})}});
}

}  // namespace

Handlers SemaphoreHandlers() {
  return {{Function::kCreateSemaphoreWithPropertiesKHR, CreateSemaphore},
          {Function::kEnqueueWaitSemaphoresKHR, WaitForSemaphores},
          {Function::kEnqueueSignalSemaphoresKHR, SignalSemaphores},
          {Function::kGetSemaphoreInfoKHR, GetSemaphoreInfo}};
}

}  // namespace cltape::sim
