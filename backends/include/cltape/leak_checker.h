// A layer that finds the objects and maps that a program leaves over, and what it releases once too often.
//
//   cltape::LeakChecker checker(device);
//   Saxpy(checker);
//   checker.Verify();  // leak: buffer#2 was never released; call 7 made it: clCreateBuffer(context#1, ...)
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "cltape/error.h"
#include "cltape/layer.h"

namespace cltape {

enum class LeakKind : uint8_t { kObject, kMap, kDoubleRelease };

struct Leak {
  LeakKind kind = LeakKind::kObject;
  ObjectName object;
  std::string message;  // "leak: ", what is wrong, then "; " and the calls that it comes from, with their places.
  const void* handle = nullptr;  // Of an object that is left over.
};

std::ostream& operator<<(std::ostream& out, const Leak& leak);

// what() has the messages of the first kMaxListed leaks, and counts the rest.
class LeakError : public Error {
 public:
  static constexpr size_t kMaxListed = 20;
  using Error::Error;
  explicit LeakError(const std::vector<Leak>& leaks);
};

// A double release fails, and never reaches the backend, where it could crash. A release or an unmap that the backend
// fails for want of resources counts as done. Safe to use from many threads.
class LeakChecker final : public Layer {
 public:
  // `on_double_release` is told at once, on any thread.
  explicit LeakChecker(ICL10& next, std::function<void(const Leak&)> on_double_release = {});
  ~LeakChecker() override;

  void Handle(Call& call) override;

  // The double releases so far and what is held now, in the order of their calls.
  std::vector<Leak> leaks() const;

  // Whether the program holds any object or mapping. Unlike leaks(), it takes constant time.
  bool holds_any() const;

  // Forgives all that leaks() would list, such as a context that a library keeps for good.
  void ClearLeaks();

  // Throws LeakError if leaks() lists any.
  void Verify() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cltape
