// The calls that make an object again, on another backend.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cltape/call.h"
#include "cltape/call_record.h"

namespace cltape::testkit {

struct Recipe;
using RecipePtr = std::shared_ptr<Recipe>;

// A call with copies of all that it pointed to.
class KeptCall {
 public:
  // `record` has the call's outcome. `find` gives the recipe of a handle, or null. `subject` is left out of the needs.
  KeptCall(const Call& call, CallRecord record, const std::function<RecipePtr(const void*)>& find,
           const void* subject = nullptr);

  const CallRecord& record() const { return record_; }

  // All its objects can be made again.
  bool IsRepeatable() const;

  // Makes the call with the handles that `copy_of` gives, and `subject` for its subject. Returns the handles that came
  // back. Throws Error if it fails.
  std::vector<void*> Repeat(Backend& backend, const std::function<void*(const RecipePtr&)>& copy_of,
                            void* subject = nullptr) const;

 private:
  CallRecord record_;
  std::vector<std::string> data_;  // Its code, or the first contents of its buffer.
  std::map<const void*, RecipePtr> needs_;
  const void* subject_;
};

struct Recipe {
  ObjectKind kind = ObjectKind::kNone;
  void* handle = nullptr;  // As the program has it.
  int64_t references = 0;

  std::shared_ptr<const KeptCall> creation;  // Null if it can't be made again.
  size_t index = 0;                          // Among the handles that the creation gives.
  std::vector<KeptCall> settings = {};       // Such as builds.
  std::map<uint64_t, KeptCall> arguments = {};
};

// The handles that a call has given, in order.
std::vector<Value> HandlesGiven(const CallRecord& call);

}  // namespace cltape::testkit
