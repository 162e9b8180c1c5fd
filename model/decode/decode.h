// Turns a live Call into a CallRecord. Nothing is read through a pointer that can't be read.
//
//   DecodeEntry(call, objects, record);
//   ObservedCall observed(call);
//   Invoke(next(), observed.call());
//   observed.Finish();
//   DecodeOutcome(observed, objects, record);
#pragma once

#include "cltape/call.h"
#include "cltape/call_record.h"
#include "model/state/object_table.h"

namespace cltape {

// Longer arguments are recorded as a bare pointer; no driver accepts them.
inline constexpr size_t kMaxListLength = size_t{1} << 18;
inline constexpr size_t kMaxArgumentBytes = size_t{1} << 20;

// Sets the record's function and arguments. A handle that the table doesn't know gets a new name.
void DecodeEntry(const Call& call, ObjectTable& objects, CallRecord& record);

// The object whose handle a kernel argument's bytes are; null if there is none.
const ObjectPtr& NamedByArgument(std::string_view bytes, const ObjectTable& objects);

// Takes the 8 bytes of a clSetKernelArg as a cl_mem that the table doesn't know, and names it.
void NameForeignArgument(CallRecord& record, ObjectTable& objects);

// A copy of a call whose answer size and event go to the observer first, because only so can it
// tell how much of an answer was written, and whether a failed call wrote anything.
class ObservedCall {
 public:
  explicit ObservedCall(Call& original);
  ObservedCall(const ObservedCall&) = delete;
  ObservedCall& operator=(const ObservedCall&) = delete;
  ~ObservedCall() = default;

  // The call to invoke.
  Call& call() { return call_; }
  const Call& call() const { return call_; }

  // Passes the outcome on to the original.
  void Finish();

  std::optional<uint64_t> answer_size() const;
  cl_event event() const { return event_; }

  // The bytes that a successful call wrote as its answer.
  std::string_view answer() const;

 private:
  static constexpr uint64_t kUnwritten = 0xa5c3'96e1'a5c3'96e1;

  Call& original_;
  Call call_;
  uint64_t size_ = kUnwritten;
  cl_uint count_ = static_cast<cl_uint>(kUnwritten);
  cl_event event_ = nullptr;
};

// Sets the record's status, result and outputs, and names the new objects. A result that the record
// already names is kept: a link can hand its program to a callback before it returns.
void DecodeOutcome(const ObservedCall& observed, ObjectTable& objects, CallRecord& record);

// Where a call wants an event's CL_EVENT_COMMAND_EXECUTION_STATUS. Null for other calls.
cl_int* PlaceOfPolledStatus(const Call& call);

// The pieces of code that a call gives: one source with its strings joined, one IL, or a binary for each
// device. None for other calls, or if a piece can't be read.
std::vector<std::string> DecodeCode(const Call& call);

}  // namespace cltape
