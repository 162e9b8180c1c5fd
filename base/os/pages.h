// Host memory for the maps and the SVM of backends that have no driver.
#pragma once

#include <cstdint>

namespace cltape {

// Zeroed memory that takes up room only where it is touched. Its end is never the start of another.
class Pages {
 public:
  // An `alignment` of 0 means a page. data() is null if there is no room.
  Pages(uint64_t size, uint64_t alignment);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  char* data() const { return data_; }

  // Gives back the room and keeps the addresses, for a program that still looks at them.
  void Discard() const;

 private:
  void* start_ = nullptr;
  uint64_t length_ = 0;
  char* data_ = nullptr;
};

}  // namespace cltape
