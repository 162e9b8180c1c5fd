// One call, as its handler sees it. Handlers run under the simulator's lock, and refuse by throwing.
//
//   void GetSamplerInfo(Request& request) {
//     const auto sampler = request.Object<Sampler>(Param::kSampler);
//     request.ReplyFrom({{CL_SAMPLER_CONTEXT, sampler->context}, {CL_SAMPLER_FILTER_MODE, sampler->settings.filter}});
//   }
#pragma once

#include <initializer_list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "cltape/call.h"
#include "cltape/handles.h"
#include "cltape/internal/newer_constants.h"
#include "cltape/internal/region.h"
#include "model/device/answer.h"
#include "simulator/calls/refusal.h"
#include "simulator/calls/registry.h"
#include "simulator/objects/object.h"

namespace cltape::sim {

struct Queue;
struct State;
struct Work;

// A property list, without its final 0.
struct Properties {
  std::vector<uint64_t> words;
  bool given = false;

  std::optional<uint64_t> Find(uint64_t name) const;

  // As the program passed it, for a query.
  Answer ToAnswer() const;
};

// What an object answers to a query, on a platform of the OpenCL version `since` or a later one.
struct Fact {
  Fact(cl_uint query, Answer answer, int since = 0) : query(query), answer(std::move(answer)), since(since) {}
  Fact(cl_uint query, uint64_t number, int since = 0) : Fact(query, Answer::Number(number), since) {}
  Fact(cl_uint query, const std::string& text) : Fact(query, Answer::Text(text)) {}
  // An object is revealed only if the program asks for it.
  template <typename T>
  Fact(cl_uint query, const std::shared_ptr<T>& object, int since = 0)
      : query(query), object(object.get()), since(since) {}

  cl_uint query;
  Answer answer;
  Object* object = nullptr;
  int since;
};

class Request {
 public:
  Request(State& state, Call& call, CallSite site, std::unique_lock<std::mutex>& lock)
      : state(state), call(call), site(site), lock(lock) {}

  Function function() const { return call.function(); }
  cl_uint query() const { return call.Get<cl_uint>(Role::kQuery); }

  template <typename T = uint64_t, typename Key>
  T Get(Key key) const {
    return call.Get<T>(key);
  }

  // The object behind a handle. Refuses one that is not a live T, and reports a use after release.
  std::shared_ptr<sim::Object> LookupKind(const void* handle, ObjectKind kind, cl_int error) const;
  template <typename T>
  std::shared_ptr<T> Lookup(const void* handle, cl_int error = InvalidHandleError(T::kKind)) const {
    return std::static_pointer_cast<T>(LookupKind(handle, T::kKind, error));
  }
  template <typename T>
  std::shared_ptr<T> Object(Param param) const {
    return Lookup<T>(Get<const void*>(param));
  }

  // A list with its count. Refuses with `mismatch` if only one of the two is given.
  std::span<const void* const> Pointers(Param list, cl_int mismatch) const;
  template <typename T>
  std::vector<std::shared_ptr<T>> Objects(Param list, cl_int mismatch = CL_INVALID_VALUE,
                                          cl_int error = InvalidHandleError(T::kKind)) const {
    std::vector<std::shared_ptr<T>> objects;
    for (const void* handle : Pointers(list, mismatch)) objects.push_back(Lookup<T>(handle, error));
    return objects;
  }

  // The call's list of names and values. Refuses with `error` a name that is not one of `known`, or stands twice.
  Properties ReadProperties(std::initializer_list<uint64_t> known, cl_int error) const;

  // Refuses user_data without a callback.
  void CheckCallback() const;

  // Gives a new object its name, its handle and one reference. Return() also makes it the call's result.
  void* Publish(const std::shared_ptr<sim::Object>& object, ObjectKind kind) const;
  template <typename T>
  void Return(const std::shared_ptr<T>& object, ObjectKind kind = T::kKind) const {
    call.Return(Publish(object, kind));
  }

  // These answer a clGet*Info call. The second refuses a query that is not among the facts.
  void Reply(const Answer& answer) const;
  void ReplyFrom(std::initializer_list<Fact> facts) const;

  // An array of three sizes. Refuses a null one.
  Triple Sizes(Param param) const;

  // Fails the call without throwing, and says why. That suits a call which has changed something already, such as a
  // failed build.
  void Fail(cl_int status, const std::string& rule, Refusal::Kind kind = Refusal::Kind::kInvalid) const;

  void ReportUseAfterRelease(const Registry::Entry& entry) const;

  State& state;
  Call& call;
  const CallSite site;
  std::unique_lock<std::mutex>& lock;

  // Set while a command is added to a command buffer: its queue, and where Enqueue() leaves its work.
  std::shared_ptr<Queue> recorded_queue;
  Work* recorded_work = nullptr;
};

}  // namespace cltape::sim
