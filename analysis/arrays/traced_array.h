// What a buffer, an image or SVM held at a moment of a trace, as an array of numbers.
//
//   const TracedArray array(trace, LocateArray(trace, 0, {.argument = "y", .moment = {13}}), {});
//   array.ForEachBlock([&](uint64_t first, std::string_view bytes) { ... });
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/arrays/array_place.h"
#include "analysis/rerun/rerun.h"

namespace cltape {

// In NumPy's order: the last axis is the one whose elements are neighbours.
using ArrayShape = std::vector<uint64_t>;

// Of "480x640" or "480,640". Throws Error.
ArrayShape ParseShape(const std::string& text);
std::string ShapeText(const ArrayShape& shape);

// What the user says, in place of what the trace does.
struct ArrayForm {
  std::optional<NumericType> type = {};
  ArrayShape shape = {};
};

class TracedArray {
 public:
  // Throws Error if the type is not known, or the shape is too large. `trace` must outlive this.
  TracedArray(const TraceReader& trace, ArrayPlace place, const ArrayForm& form);

  const ArrayPlace& place() const { return place_; }
  const MemoryContents& contents() const { return contents_; }

  // An element is a vector or a pixel, and `stride` has its padding too.
  NumericType type() const { return type_; }
  uint64_t stride() const { return stride_; }
  const ArrayShape& shape() const { return shape_; }
  uint64_t count() const { return contents_.size() / stride_; }

  // The elements are an image's own pixels, in its own shape.
  bool has_pixels() const { return has_pixels_; }

  // The bytes at the end of the object that the shape or the type leaves out.
  uint64_t left_over() const { return left_over_; }

  // Whether the trace shows all the element's components.
  bool IsKnown(uint64_t element) const;

  // The elements in order, a few megabytes at a time.
  void ForEachBlock(const std::function<void(uint64_t first, std::string_view bytes)>& visit) const;

  // Visits the elements that both arrays show, and that differ. Throws Error if the two have not the same form.
  using DifferenceVisitor = std::function<void(uint64_t element, std::string_view own, std::string_view other)>;
  void ForEachDifference(const TracedArray& other, Tolerance tolerance, const DifferenceVisitor& visit) const;

 private:
  ArrayPlace place_;
  MemoryContents contents_;
  NumericType type_;
  uint64_t stride_ = 1;
  ArrayShape shape_;
  bool has_pixels_ = false;
  uint64_t left_over_ = 0;
};

// A second array to compare with.
struct ArrayComparison {
  const TracedArray& other;
  std::string caption;  // For its values: "before".
  Tolerance tolerance;
};

}  // namespace cltape
