#include "cltape/raii/array.h"

#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/range.h"

namespace cltape::internal {

Elements Elements::Part(size_t part_first, size_t part_count) const {
  if (!Range{0, count}.Contains({part_first, part_count})) {
    throw Error(Format("a part of {} from element {} is not inside an array of {}", Plural(part_count, "element"),
                       part_first, count));
  }
  return {element_size, first + part_first, part_count};
}

size_t ArrayBytes(size_t count, size_t element_size) {
  size_t size = 0;
  if (__builtin_mul_overflow(count, element_size, &size)) {
    throw Error(Format("the size of {} elements of {} overflows size_t", count, ByteSize(element_size)));
  }
  return size;
}

}  // namespace cltape::internal
