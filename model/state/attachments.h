// Lets a user of the model keep its own state with an object or a command, for just as long.
//
//   object.Part<MyState>().launches += 1;
#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace cltape {

class Attachments {
 public:
  // Made on first use.
  template <typename T>
  T& Part() {
    if (T* part = FindPart<T>()) return *part;
    auto part = std::make_shared<T>();
    parts_.emplace_back(&kTag<T>, part);
    return *part;
  }

  template <typename T>
  T* FindPart() const {
    for (const auto& [tag, part] : parts_) {
      if (tag == &kTag<T>) return static_cast<T*>(part.get());
    }
    return nullptr;
  }

  void DropParts() { parts_.clear(); }

 private:
  template <typename T>
  static constexpr char kTag = 0;

  std::vector<std::pair<const char*, std::shared_ptr<void>>> parts_;
};

}  // namespace cltape
