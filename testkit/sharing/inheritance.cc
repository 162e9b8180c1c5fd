#include "testkit/sharing/inheritance.h"

#include <algorithm>

#include "base/os/forks.h"
#include "base/os/memory/reachable.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/handles.h"
#include "model/decode/decode.h"
#include "model/decode/value_reader.h"
#include "model/places/call_place.h"
#include "model/state/stale_handles.h"
#include "recorder/match/ignore_rules.h"
#include "testkit/fixtures/running_test.h"

namespace cltape::testkit {
namespace {

struct Estate {
  GlobalMutex mutex;
  std::unordered_map<const void*, RecipePtr> objects;
};

Estate& TheEstate() {
  static auto& estate = NewUnscanned<Estate>();
  return estate;
}

RecipePtr FindInEstate(const void* handle) {
  const std::lock_guard lock(TheEstate().mutex);
  const auto found = TheEstate().objects.find(handle);
  return found != TheEstate().objects.end() && found->second->creation ? found->second : nullptr;
}

bool IsFound(const Recipe& recipe) {
  return recipe.creation && recipe.creation->record().info().category == Category::kQuery;
}

bool CountsReferences(const Call& call) {
  const Category category = call.info().category;
  return (category == Category::kRetain || category == Category::kRelease) && !FreesSvm(call.info());
}

}  // namespace

void Bequeath(const std::vector<RecipePtr>& objects) {
  for (const RecipePtr& object : objects) ExpectLateRelease(object->handle);
  const std::lock_guard lock(TheEstate().mutex);
  for (const RecipePtr& object : objects) TheEstate().objects[object->handle] = object;
}

void ForgetInheritance() {
  const std::lock_guard lock(TheEstate().mutex);
  TheEstate().objects.clear();
}

bool HasInheritance() {
  const std::lock_guard lock(TheEstate().mutex);
  return std::ranges::any_of(TheEstate().objects, [](const auto& entry) { return !IsFound(*entry.second); });
}

bool ReleaseInherited(const Call& call) {
  const bool releases = CountsReferences(call) && call.info().category == Category::kRelease;
  const RecipePtr recipe = releases ? FindInEstate(call.At<void*>(0)) : nullptr;
  const std::lock_guard lock(TheEstate().mutex);
  if (recipe && --recipe->references <= 0 && !IsFound(*recipe)) TheEstate().objects.erase(recipe->handle);
  return recipe != nullptr;
}

// A real driver's platforms and devices have the same handles in each test.
RecipePtr Inheritance::Inherited(const void* handle) const {
  if (objects_.contains(handle)) return nullptr;
  if (RecipePtr recipe = FindInEstate(handle)) return recipe;
  const auto shown = std::ranges::find(copies_, handle, [](const auto& copy) { return copy.first->handle; });
  return shown != copies_.end() ? shown->first : nullptr;
}

void* Inheritance::CopyOf(const RecipePtr& recipe) {
  if (const auto made = copies_.find(recipe); made != copies_.end()) return made->second;
  if (!recipe || !recipe->creation) throw Error("it needs an object that tests can't share");
  used_ = true;
  const auto copy_of = [this](const RecipePtr& need) { return CopyOf(need); };
  if (!repeated_.contains(recipe->creation)) {
    const std::vector<void*> made = recipe->creation->Repeat(next(), copy_of);
    repeated_[recipe->creation] = made;
    for (void* handle : IsFound(*recipe) ? std::vector<void*>() : made) to_release_.emplace_back(recipe->kind, handle);
  }
  void* copy = repeated_[recipe->creation].at(recipe->index);
  if (copy == nullptr) throw Error(Format("this test has no such {}", ToString(recipe->kind)));
  copies_[recipe] = copy;
  objects_.emplace(copy, recipe);
  for (const KeptCall& setting : recipe->settings) setting.Repeat(next(), copy_of, copy);
  return copy;
}

void Inheritance::Substitute(Call& call, std::vector<std::vector<uint64_t>>& lists) {
  std::map<uint64_t, uint64_t> copies;
  for (const HandleArgument& argument : HandleArguments(call)) {
    if (const RecipePtr recipe = Inherited(argument.handle))
      copies[reinterpret_cast<uintptr_t>(argument.handle)] = reinterpret_cast<uintptr_t>(CopyOf(recipe));
  }
  if (copies.empty()) return;
  const auto replaced = [&](uint64_t word) { return copies.contains(word) ? copies.at(word) : word; };
  ObjectTable no_objects;
  CallRecord record;
  DecodeEntry(call, no_objects, record);
  for (size_t i = 0; i < record.arguments.size(); ++i) {
    const ParameterInfo& parameter = call.info().parameters[i];
    const Value& value = record.arguments[i];
    if (parameter.role == Role::kHandle) call.Set(parameter.id, replaced(call.At(i)));
    const size_t words = parameter.role == Role::kHandles || parameter.role == Role::kProperties    ? value.items.size()
                         : parameter.role == Role::kArgument && value.bytes.size() == sizeof(void*) ? 1
                                                                                                    : 0;
    if (words == 0) continue;
    std::vector<uint64_t>& list = lists.emplace_back(words + 1);
    for (size_t k = 0; k < words; ++k) list[k] = replaced(WordAt(call.At<void*>(i), k));
    call.Set(parameter.id, list.data());
  }
}

// Only at a launch, since the test's trace lacks the values that earlier tests have set and this one replaces.
void Inheritance::SetInheritedArguments(void* kernel) {
  const auto found = objects_.find(kernel);
  if (found == objects_.end()) return;
  for (const RecipePtr recipe = found->second; const auto& [index, argument] : recipe->arguments) {
    if (argument.IsRepeatable() && set_arguments_.emplace(kernel, index).second)
      argument.Repeat(
          next(), [this](const RecipePtr& need) { return CopyOf(need); }, kernel);
  }
}

void Inheritance::Handle(Call& call) {
  std::unique_lock lock(mutex_);
  if (const RecipePtr counted = CountsReferences(call) ? Inherited(call.At<void*>(0)) : nullptr) {
    if (counted->references <= 0 && !IsFound(*counted) && counted->kind != ObjectKind::kDevice) {
      FailTest(Format("leak: {} is given a {} of an earlier test that has had its last release{}", call.info().name,
                      ToString(counted->kind), PlaceLines("called", CallPlace::Here(call.function()).Text())));
      return call.Fail(InvalidHandleError(counted->kind));
    }
    if (call.info().category == Category::kRetain) ++counted->references;
    ReleaseInherited(call);
    return call.Return(nullptr);
  }
  Call passed = call;
  std::vector<std::vector<uint64_t>> lists;
  try {
    Substitute(passed, lists);
    const Category category = call.info().category;
    if (call.Has(Param::kKernel) && category != Category::kSetting && category != Category::kQuery &&
        !CountsReferences(call))
      SetInheritedArguments(passed.Get<void*>(Param::kKernel));
  } catch (const Error& error) {
    if (!TestWasCutShort())
      FailTestFatally(Format("{} is given an object of an earlier test, which can't be made again for this one: {}",
                             call.info().name, error.what()));
    return call.Fail(CL_INVALID_OPERATION);
  }
  lock.unlock();

  ObjectTable no_objects;
  CallRecord record;
  DecodeEntry(passed, no_objects, record);
  ObservedCall observed(passed);
  Invoke(next(), observed.call());
  observed.Finish();
  DecodeOutcome(observed, no_objects, record);
  call.Return(passed.result(), passed.status());
  if (!record.succeeded()) return;
  lock.lock();
  Learn(passed, record);
  ShowOriginals(passed, record);
}

void Inheritance::Learn(const Call& call, const CallRecord& record) {
  const auto find = [this](const void* handle) { return objects_.contains(handle) ? objects_.at(handle) : nullptr; };
  const FunctionInfo& info = call.info();
  const bool finds = info.category == Category::kQuery;
  for (size_t i = 0; i < info.parameters.size() && !finds; ++i) {
    const RecipePtr used = info.parameters[i].role == Role::kHandle ? find(call.At<void*>(i)) : nullptr;
    const bool may_change = info.parameters[i].access == Access::kWrites || info.category == Category::kCreate;
    if (used && IsMemory(used->kind) && may_change) used->creation = nullptr;
  }

  std::shared_ptr<const KeptCall> creation;
  const std::vector<Value> given = HandlesGiven(record);
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].null() || (finds && objects_.contains(given[i].pointer))) continue;
    if (!creation && (finds || info.id == Function::kLinkProgram || MakesInheritable(record)))
      creation = std::make_shared<KeptCall>(call, record, find);
    objects_[given[i].pointer] =
        std::make_shared<Recipe>(Recipe{given[i].object.kind, given[i].pointer, finds ? 0 : 1,
                                        creation && creation->IsRepeatable() ? creation : nullptr, i});
  }

  const RecipePtr subject =
      given.empty() && info.parameters[0].role == Role::kHandle ? find(call.At<void*>(0)) : nullptr;
  if (!subject) return;
  if (CountsReferences(call)) {
    subject->references += info.category == Category::kRetain ? 1 : -1;
    if (subject->references == 0 && !IsFound(*subject)) objects_.erase(call.At<void*>(0));
  } else if (info.id == Function::kSetKernelArg) {
    subject->arguments.insert_or_assign(call.Get(Param::kArgIndex), KeptCall(call, record, find, call.At<void*>(0)));
    set_arguments_.emplace(call.At<void*>(0), call.Get(Param::kArgIndex));
  } else if (info.category == Category::kBuild || info.id == Function::kSetProgramSpecializationConstant) {
    subject->settings.emplace_back(call, record, find, call.At<void*>(0));
  }
}

// A library may look up its cache by the context that a queue tells it.
void Inheritance::ShowOriginals(const Call& call, const CallRecord& record) const {
  const std::vector<Value> given =
      call.info().category == Category::kQuery ? HandlesGiven(record) : std::vector<Value>();
  for (size_t i = 0; i < given.size(); ++i) {
    if (const auto found = objects_.find(given[i].pointer); found != objects_.end())
      call.Get<void**>(Role::kAnswer)[i] = found->second->handle;
  }
}

std::vector<RecipePtr> Inheritance::End() {
  const std::lock_guard lock(mutex_);
  for (; !to_release_.empty(); to_release_.pop_back()) {
    Call release(CountingFunction(Category::kRelease, to_release_.back().first).id, to_release_.back().second);
    Invoke(next(), release);
  }
  std::vector<RecipePtr> left;
  for (const auto& [handle, recipe] : objects_) {
    const bool lasts =
        recipe->references > 0 || recipe->kind == ObjectKind::kPlatform || recipe->kind == ObjectKind::kDevice;
    if (recipe->creation && lasts && !copies_.contains(recipe)) left.push_back(recipe);
  }
  return left;
}

}  // namespace cltape::testkit
