// Memory that comes straight from the system, in whole pages.
#pragma once

#include <cstdint>
#include <string_view>

namespace cltape {

uint64_t PageSize();
inline uint64_t WholePages(uint64_t size) { return (size + PageSize() - 1) & -PageSize(); }

// Fills whole pages of a Pages with copies of `tile`, whose size is whole pages too. The Pages must have over 64 MiB,
// so that it is not shared. A copy takes up room only where it is written. Returns how many bytes that covered, which
// may be none.
uint64_t TilePages(char* begin, uint64_t size, std::string_view tile);

// Whether the process has all these addresses, with whatever rights: its own SIGSEGV handler may supply them on demand.
bool HasAddresses(const void* begin, uint64_t size);

// Gives back the room of whole pages in a Pages. They read as zeros again.
void DiscardPages(char* begin, uint64_t size);

// Zeroed memory that takes up room only where it is touched. Its end is never the start of another.
class Pages {
 public:
  // An `alignment` of 0 means a page. data() is null if there is no room.
  Pages(uint64_t size, uint64_t alignment);

  // For one of very many: Linux gives a process only 65,530 mappings, so those of up to 64 MiB share theirs. Up to 2
  // GiB they get no huge page, which would make 2 MiB real for one touch. All their rights must be back when they end.
  struct OneOfMany {};
  Pages(uint64_t size, OneOfMany);

  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  char* data() const { return data_; }

  // Gives back the room and keeps the addresses, for a program that still looks at them.
  void Discard() const;

 private:
  char* start_ = nullptr;
  uint64_t length_ = 0;
  char* data_ = nullptr;
  bool pooled_ = false;
};

// Lets the process write the page of this address, whoever has mapped it. False if that fails.
bool MakeWritable(void* address);

}  // namespace cltape
