// One element of a buffer or an image, as a number.
#pragma once

#include <cstdint>
#include <string>

#include "analysis/rerun/rerun.h"
#include "analysis/walk/element_type.h"

namespace cltape::rerun {

class Element {
 public:
  Element(ElementType type, const char* bytes);

  // A normalized one counts from -1 or 0 to 1.
  double value() const;
  bool finite() const;

  // Infinite if either is not finite, unless both are NaN.
  double DistanceTo(const Element& other) const;

  // This is the recorded one.
  bool Tolerates(const Element& now, Tolerance tolerance) const;

  std::string ToString() const;

 private:
  int64_t Signed() const;
  uint64_t StepsTo(const Element& other) const;

  ElementType type_;
  uint64_t bits_ = 0;
};

}  // namespace cltape::rerun
