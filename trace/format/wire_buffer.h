// Where a record is put together. Unlike std::string, it hands out room to fill in one go, which counts
// when a whole record is twenty bytes.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

namespace cltape::trace {

class WireBuffer {
 public:
  char* data() { return bytes_.get(); }
  size_t size() const { return static_cast<size_t>(end_ - bytes_.get()); }
  std::string_view view() const { return {bytes_.get(), size()}; }

  // Returns the end, with room for `count` bytes there. SetEnd() says how many were used.
  char* Room(size_t count) {
    if (count > static_cast<size_t>(limit_ - end_)) [[unlikely]]
      Grow(count);
    return end_;
  }
  void SetEnd(char* end) { end_ = end; }

 private:
  [[gnu::noinline]] void Grow(size_t count) {
    const size_t capacity = std::max<size_t>(2 * (size() + count), 1024);
    auto bytes = std::make_unique_for_overwrite<char[]>(capacity);
    end_ = std::copy(bytes_.get(), end_, bytes.get());
    limit_ = bytes.get() + capacity;
    bytes_ = std::move(bytes);
  }

  std::unique_ptr<char[]> bytes_;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace cltape::trace
