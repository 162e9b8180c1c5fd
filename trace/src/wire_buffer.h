// A buffer for protozero's writer. Unlike std::string's, its operations are all inline, which counts
// when a whole record is twenty bytes.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>

namespace cltape::trace {

// The lower-case names are those that protozero calls.
class WireBuffer {
 public:
  std::string_view view() const { return {bytes_.get(), size_}; }
  size_t size() const { return size_; }
  char* at_pos(size_t position) { return bytes_.get() + position; }

  void reserve_additional(size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      Grow(size_ + count);
  }
  void push_back(char byte) { *Extend(1) = byte; }
  void append(const char* bytes, size_t count) { std::copy_n(bytes, count, Extend(count)); }
  void append_zeros(size_t count) { std::fill_n(Extend(count), count, '\0'); }
  void resize(size_t smaller) { size_ = smaller; }
  void erase_range(size_t from, size_t to) {
    std::memmove(at_pos(from), at_pos(to), size_ - to);
    size_ -= to - from;
  }

 private:
  char* Extend(size_t count) {
    reserve_additional(count);
    size_ += count;
    return at_pos(size_ - count);
  }

  [[gnu::noinline]] void Grow(size_t needed) {
    const size_t capacity = std::max<size_t>(2 * needed, 1024);
    auto bytes = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(bytes_.get(), size_, bytes.get());
    bytes_ = std::move(bytes);
    capacity_ = capacity;
  }

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace cltape::trace
