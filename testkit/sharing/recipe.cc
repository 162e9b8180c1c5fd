#include "testkit/sharing/recipe.h"

#include <algorithm>
#include <deque>
#include <span>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/decode/decode.h"
#include "model/state/stale_handles.h"

namespace cltape::testkit {
namespace {

// The program was told when it first built.
void CL_CALLBACK IgnoreBuild(cl_program /*program*/, void* /*data*/) {}

// Turns the values of a record back into arguments, and owns what those point to.
class Arguments {
 public:
  explicit Arguments(std::function<void*(const void*)> translate) : translate_(std::move(translate)) {}

  uint64_t WordOf(const Value& value) {
    switch (value.type) {
      case Value::Type::kNumber:
        return value.number;
      case Value::Type::kObject:
        return reinterpret_cast<uintptr_t>(translate_(value.pointer));
      case Value::Type::kBytes:
        return reinterpret_cast<uintptr_t>(value.bytes.c_str());
      case Value::Type::kList: {
        std::vector<uint64_t> words;
        words.reserve(value.items.size());
        for (const Value& item : value.items) words.push_back(WordOf(item));
        return Array(std::move(words));
      }
      default:
        return reinterpret_cast<uintptr_t>(value.pointer);
    }
  }

  // With a 0 after it, as properties need.
  uint64_t Array(std::vector<uint64_t> words) {
    words.push_back(0);
    return reinterpret_cast<uintptr_t>(arrays_.emplace_back(std::move(words)).data());
  }

  void SetCode(Call& call, const std::vector<std::string>& pieces) {
    std::vector<uint64_t> starts;
    std::vector<uint64_t> lengths;
    for (const std::string& piece : pieces) {
      starts.push_back(reinterpret_cast<uintptr_t>(piece.c_str()));
      lengths.push_back(piece.size());
    }
    if (call.Has(Param::kIl)) {
      call.Set(Param::kIl, starts.at(0));
      return call.Set(Param::kLength, lengths.at(0));
    }
    if (call.Has(Param::kCount)) call.Set(Param::kCount, pieces.size());
    call.Set(call.Has(Param::kStrings) ? Param::kStrings : Param::kBinaries, Array(std::move(starts)));
    call.Set(Param::kLengths, Array(std::move(lengths)));
  }

 private:
  std::function<void*(const void*)> translate_;
  std::deque<std::vector<uint64_t>> arrays_;
};

}  // namespace

std::vector<Value> HandlesGiven(const CallRecord& call) {
  if (call.result.type == Value::Type::kObject) return {call.result};
  const bool gives_objects = call.info().Has(Role::kAnswer) && call.AnswerInfo().type == AnswerType::kObject;
  return gives_objects ? call.Output(Role::kAnswer).items : std::vector<Value>();
}

KeptCall::KeptCall(const Call& call, CallRecord record, const std::function<RecipePtr(const void*)>& find,
                   const void* subject)
    : record_(std::move(record)), data_(DecodeCode(call)), subject_(subject) {
  if (call.function() == Function::kCreateBuffer)
    data_.emplace_back(call.Get<char*>(Param::kHostPtr), call.Get(Param::kSize));
  for (const auto& [handle, kind] : HandleArguments(call)) {
    // A kernel's argument that is no known object is a number.
    if (RecipePtr recipe = find(handle); handle != subject && (recipe || kind != ObjectKind::kNone))
      needs_[handle] = std::move(recipe);
  }
}

bool KeptCall::IsRepeatable() const {
  return std::ranges::all_of(needs_, [](const auto& need) { return need.second && need.second->creation; });
}

std::vector<void*> KeptCall::Repeat(Backend& backend, const std::function<void*(const RecipePtr&)>& copy_of,
                                    void* subject) const {
  const auto translate = [&](const void* handle) { return handle == subject_ ? subject : copy_of(needs_.at(handle)); };
  const FunctionInfo& info = record_.info();
  Arguments arguments(translate);
  Call call(info.id);
  for (size_t i = 0; i < info.parameters.size(); ++i) {
    const Value& value = record_.arguments[i];
    const Role role = info.parameters[i].role;
    uint64_t word = arguments.WordOf(value);
    if (role >= Role::kAnswer && !value.null()) {
      word =
          arguments.Array(std::vector<uint64_t>(record_[Role::kCapacity].number + record_[Param::kNumDevices].number));
    } else if (role == Role::kCallback && !value.null() && info.category == Category::kBuild) {
      word = reinterpret_cast<uintptr_t>(&IgnoreBuild);
    } else if (role == Role::kArgument && value.bytes.size() == sizeof(void*) &&
               needs_.contains(ValueIn<void*>(value.bytes))) {
      word = arguments.Array({reinterpret_cast<uintptr_t>(translate(ValueIn<void*>(value.bytes)))});
    }
    call.Set(info.parameters[i].id, word);
  }
  if (info.Has(Role::kCode)) arguments.SetCode(call, data_);
  if (info.id == Function::kCreateBuffer) call.Set(Param::kHostPtr, data_.at(0).data());

  Invoke(backend, call);
  if (call.status() != CL_SUCCESS) throw Error(Format("{} fails with {}", info.name, StatusName(call.status())));
  if (info.returns == Returns::kObject) return {call.result()};
  if (!info.Has(Role::kAnswer)) return {};
  const std::span answer(call.Get<void**>(Role::kAnswer), HandlesGiven(record_).size());
  return {answer.begin(), answer.end()};
}

}  // namespace cltape::testkit
