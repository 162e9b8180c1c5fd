#include "cltape/stub_backend.h"

#include <algorithm>
#include <iterator>

#include "backends/stub/stub_memory.h"
#include "backends/stub/stub_objects.h"
#include "backends/stub/stub_queries.h"
#include "base/os/forks.h"
#include "cltape/error.h"
#include "cltape/handles.h"
#include "model/decode/live_model.h"
#include "model/state/stale_handles.h"

namespace cltape {
namespace {

// The object of the call's first parameter. The stub accepts bad handles, so for one it makes up an empty object.
ObjectPtr SubjectOf(const CallRecord& call, const Step& step) {
  const auto& parameters = call.info().parameters;
  const bool has_handle = !parameters.empty() && parameters[0].role == Role::kHandle;
  const ObjectKind kind = has_handle ? parameters[0].kind : ObjectKind::kNone;
  if (has_handle) {
    const ObjectPtr& object = step.Named(call, parameters[0].id);
    if (object && SameHandleType(object->name.kind, kind)) return object;
  }
  ObjectPtr blank = NewObject({kind, 0}, Object::Origin::kForeign);
  blank->handle = has_handle ? call.arguments[0].pointer : nullptr;
  return blank;
}

}  // namespace

class StubBackend::Impl {
 public:
  explicit Impl(const StubOptions& options) : options_(options) {}

  void Handle(Call& call) {
    std::unique_lock lock(mutex_);
    StubCall record;
    Step step = model_.Enter(call, record);
    if (std::ranges::any_of(step.uses, &Use::adopts)) {
      lock.unlock();  // NameDriversHandle() locks too, and fork() takes both locks in either order.
      const std::optional<ObjectKind> kind = NameDriversHandle(call, "a stub");
      lock.lock();
      if (kind) return RefuseHandle(call, *kind);
    }
    ObservedCall observed(call);
    const ObjectPtr subject = SubjectOf(record, step);
    const stub::Request request{observed.call(), record, step, platform_, subject};

    std::unique_ptr<Pages> svm;
    Respond(request, svm);
    observed.Finish();
    DecodeOutcome(observed, model_.objects(), record);
    if (options_.keep_calls) record.data = stub::UploadedBytes(request);
    if (record.succeeded()) stub::Deliver(request, read_bytes_);
    model_.End(record, step);
    Model::Learn(record, step);

    if (svm && !step.created.empty()) step.created[0]->Part<stub::MemoryState>().pages.push_back(std::move(svm));
    const std::vector<stub::DueCallback> due =
        record.succeeded() ? stub::Apply(request) : std::vector<stub::DueCallback>();
    if (options_.keep_calls) {
      record.text = FormatCall(record, model_.label);
      calls_.push_back(std::move(record));
    }
    if (!due.empty()) {
      lock.unlock();
      for (const stub::DueCallback& one : due) one.callback(one.note);
      lock.lock();
    }
    for (const ObjectPtr& object : step.destroyed) {
      object->DropParts();
      if (object->name.kind != ObjectKind::kSvm) RetireHandle(object->handle);
    }
  }

  void SetReadBytes(const stub::ByteVector& bytes) {
    const std::lock_guard lock(mutex_);
    read_bytes_ = bytes;
  }

  void SetContents(cl_mem handle, const stub::ByteVector& bytes) {
    const std::lock_guard lock(mutex_);
    Memory* memory = As<Memory>(model_.objects().FindHandle(handle));
    if (memory == nullptr || memory->origin != Object::Origin::kCreated || !memory->alive()) {
      throw Error("SetContents needs a buffer or an image that this stub has made, and that has not been released");
    }
    memory->Part<stub::MemoryState>().contents = bytes;
  }

  std::vector<StubCall> Calls(std::optional<Function> function) {
    const std::lock_guard lock(mutex_);
    std::vector<StubCall> calls;
    std::ranges::copy_if(calls_, std::back_inserter(calls),
                         [&](const StubCall& call) { return !function || call.function == *function; });
    return calls;
  }

  void ClearCalls() {
    const std::lock_guard lock(mutex_);
    calls_.clear();
  }

 private:
  void Respond(const stub::Request& request, std::unique_ptr<Pages>& svm) {
    Call& call = request.call;
    const FunctionInfo& info = call.info();
    call.Return(nullptr);
    if (info.category == Category::kQuery) {
      stub::AnswerQuery(request);
    } else if (info.category == Category::kCreate || info.returns == Returns::kObject) {
      stub::Create(request, svm);
    } else if (info.returns == Returns::kMapping) {
      stub::Map(request, loose_pages_);
    } else if (info.Has(Param::kOldProperties)) {
      WriteNumber(call, Param::kOldProperties, As<QueueObject>(request.subject)->flags);
    }
    if (info.Has(Param::kSyncPoint)) WriteNumber(call, Param::kSyncPoint, request.record.number);
    if (auto** handles = info.Has(Role::kNewHandles) ? call.Get<void**>(Role::kNewHandles) : nullptr) {
      std::generate_n(handles, info.Has(Param::kHandles) ? request.record[Param::kHandles].items.size() : 1, NewHandle);
    }
    auto* event = info.Has(Role::kNewEvent) ? call.Get<cl_event*>(Role::kNewEvent) : nullptr;
    if (event != nullptr && call.status() == CL_SUCCESS) *event = static_cast<cl_event>(NewHandle());
  }

  const StubOptions options_;
  const stub::Platform platform_{NewHandle(), NewHandle()};
  ForkSafeMutex mutex_;
  LiveModel model_;
  const StaleAtEnd stale_at_end_{model_.objects(), "a stub"};
  stub::ByteVector read_bytes_;
  std::vector<std::unique_ptr<Pages>> loose_pages_;
  std::vector<StubCall> calls_;
};

StubBackend::StubBackend() : StubBackend(StubOptions{}) {}
StubBackend::StubBackend(const StubOptions& options) : impl_(std::make_unique<Impl>(options)) {}
StubBackend::~StubBackend() = default;

void StubBackend::Handle(Call& call) {
  if (!RefuseStaleHandles(call)) impl_->Handle(call);
}

void StubBackend::SetReadBytes(const std::vector<uint8_t>& bytes) { impl_->SetReadBytes(bytes); }
void StubBackend::SetContentBytes(cl_mem memory, const std::vector<uint8_t>& bytes) {
  impl_->SetContents(memory, bytes);
}
std::vector<StubCall> StubBackend::calls() const { return impl_->Calls(std::nullopt); }
std::vector<StubCall> StubBackend::calls(Function function) const { return impl_->Calls(function); }
void StubBackend::ClearCalls() { impl_->ClearCalls(); }

}  // namespace cltape
