// Memory that comes straight from the system, in whole pages.
#pragma once

#include <cstdint>
#include <string_view>

namespace cltape {

uint64_t PageSize();
inline uint64_t WholePages(uint64_t size) { return (size + PageSize() - 1) & -PageSize(); }

// Fills whole pages of a Pages with copies of `tile`, whose size is whole pages too. A copy takes up room only where it
// is written. Returns how many bytes that covered, which may be none.
uint64_t TilePages(char* begin, uint64_t size, std::string_view tile);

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

  // For memory that is touched here and there: one huge page would make 2 MiB of it real.
  void AvoidHugePages() const;

 private:
  void* start_ = nullptr;
  uint64_t length_ = 0;
  char* data_ = nullptr;
};

}  // namespace cltape
