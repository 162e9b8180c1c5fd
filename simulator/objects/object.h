// What all simulated objects have in common. An object lives for as long as the program, another object or a
// command holds it.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <string>

#include "cltape/function.h"
#include "cltape/object_name.h"

namespace cltape::sim {

// A call, as reports name it: call 12 (clEnqueueReadBuffer).
struct CallSite {
  uint64_t number = 0;
  Function function = Function::kGetPlatformIDs;

  std::string Label() const;
};

class Registry;
class Request;

// A subclass has `static constexpr ObjectKind kKind`, for Registry::Find.
struct Object : std::enable_shared_from_this<Object> {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  // buffer#3, or kernel#1 "saxpy".
  virtual std::string Label() const { return ToString(name); }

  // The program has dropped its last reference.
  virtual void Released(Request& /*request*/) {}

  // The handle, for a query's answer. From then on, using it is no use-after-release for as long as the object lives.
  void* Reveal() {
    revealed = true;
    return handle;
  }

  // For CL_*_REFERENCE_COUNT.
  uint64_t ReferenceCount() const { return references > 0 ? references : 1; }

  // Set by Registry::Add.
  ObjectName name;
  void* handle = nullptr;
  CallSite created;
  uint64_t references = 0;  // The program's own.
  bool revealed = false;
  Registry* registry = nullptr;
};

template <typename T>
concept Labelled = requires(const T& value) {
  { value.Label() } -> std::same_as<std::string>;
};

}  // namespace cltape::sim

template <cltape::sim::Labelled T>
struct fmt::formatter<T> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(const T& value, format_context& context) const {
    return fmt::format_to(context.out(), "{}", value.Label());
  }
};
