#include "testkit/mock/mock_model.h"

#include <charconv>

#include "base/os/memory/readable.h"

namespace cltape::internal {

void MockModel::DeliverReads() {
  std::erase_if(reads, [](const FilledRead& read) {
    if (read.command && !read.command->complete()) return false;
    const Region& region = read.target.region;
    if ((read.command && read.command->failed()) || !IsStillMapped(read.target.begin(), region.span().size))
      return true;
    region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t packed, uint64_t size) {
      read.bytes.copy(read.target.base + offset, size, packed);
    });
    return true;
  });
}

std::string MockModel::WithNames(std::string_view text) {
  const std::lock_guard lock(mutex);
  constexpr std::string_view kPrefix = "0x";
  std::string named;
  for (size_t at = text.find(kPrefix); at != std::string_view::npos; at = text.find(kPrefix)) {
    uintptr_t address = 0;
    const char* end = std::from_chars(text.data() + at + kPrefix.size(), text.data() + text.size(), address, 16).ptr;
    const size_t length = end - text.data();
    const ObjectPtr& object = model.objects().FindHandle(reinterpret_cast<void*>(address));
    named += text.substr(0, object ? at : length);
    if (object) named += model.Label(object->name);
    text.remove_prefix(length);
  }
  return named += text;
}

}  // namespace cltape::internal
