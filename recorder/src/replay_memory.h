// The handles and the host memory that a driver would hand out. They last as long as their objects.
#pragma once

#include "cltape/model.h"

namespace cltape {

// Gives a handle from NewHandle() to the object that now has it.
void OwnHandle(Object& object);

// Memory that takes no room until it is touched. Throws Error if there is no such address space.
class Pages {
 public:
  Pages(uint64_t size, uint64_t alignment);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  char* data() const { return data_; }

  // Gives back the room and keeps the addresses, for a program that still looks at them.
  void Discard() const;

 private:
  void* start_;
  uint64_t size_;
  char* data_;
};

void OwnPages(Object& object, std::shared_ptr<Pages> pages);
void DiscardPages(const Object& object);

// Where a buffer's bytes appear when they are mapped.
char* BufferPointer(Memory& memory);

// The pointer for a map, whose record has the pitches.
char* MapPointer(const CallRecord& call, Memory& memory);

}  // namespace cltape
