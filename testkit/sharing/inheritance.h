// Lets tests share the objects that a static keeps, though each test has a backend of its own. When a test first uses
// an object of an earlier one, this layer makes a copy on the test's backend, by the calls that made the original, and
// passes that on in its place. So the test's calls are those that it would make if it ran alone.
#pragma once

#include <mutex>
#include <set>
#include <unordered_map>

#include "cltape/layer.h"
#include "testkit/sharing/recipe.h"

namespace cltape::testkit {

class Inheritance final : public Layer {
 public:
  using Layer::Layer;
  void Handle(Call& call) override;

  // Whether the test has used an object of an earlier one.
  bool used() const { return used_; }

  // At the end of the test: releases the copies, and gives the objects that the test has left and could pass on.
  std::vector<RecipePtr> End();

 private:
  RecipePtr Inherited(const void* handle) const;
  void* CopyOf(const RecipePtr& recipe);
  void Substitute(Call& call, std::vector<std::vector<uint64_t>>& lists);
  void SetInheritedArguments(void* kernel);
  void Learn(const Call& call, const CallRecord& record);
  void ShowOriginals(const Call& call, const CallRecord& record) const;

  std::recursive_mutex mutex_;
  std::unordered_map<const void*, RecipePtr> objects_;  // By their handles on this backend.
  std::map<RecipePtr, void*> copies_;
  std::map<std::shared_ptr<const KeptCall>, std::vector<void*>> repeated_;
  std::vector<std::pair<ObjectKind, void*>> to_release_;
  std::set<std::pair<const void*, uint64_t>> set_arguments_;
  bool used_ = false;
};

// Once their backend is gone: makes the objects available to later tests.
void Bequeath(const std::vector<RecipePtr>& objects);

void ForgetInheritance();

// Whether earlier tests have left any object but platforms and devices.
bool HasInheritance();

// If the call releases an inherited object, takes note of that and returns true.
bool ReleaseInherited(const Call& call);

}  // namespace cltape::testkit
