#include "analysis/arrays/traced_array.h"

#include <algorithm>

#include "analysis/rerun/rerun_elements.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

constexpr size_t kMaxAxes = 8;
constexpr uint64_t kMaxChannels = 4;

// The largest number if it overflows.
uint64_t ElementsOf(const ArrayShape& shape) {
  uint64_t count = 1;
  for (const uint64_t axis : shape) count = axis != 0 && count > UINT64_MAX / axis ? UINT64_MAX : count * axis;
  return count;
}

// Of its first level. Empty if a pixel has no bytes of its own.
ArrayShape ShapeOfImage(const ImageLayout& image) {
  if (image.planar || image.pixel_group != 1 || image.pixel_size == 0) return {};
  const Triple extent = image.Extent();
  const bool has_slices = image.type == CL_MEM_OBJECT_IMAGE3D || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  if (has_slices) return {extent[2], extent[1], extent[0]};
  const bool has_rows = image.type == CL_MEM_OBJECT_IMAGE2D || image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  return has_rows ? ArrayShape{extent[1], extent[0]} : ArrayShape{extent[0]};
}

// The grid if it has one element for each of its points, or a few, such as the channels of a color.
ArrayShape ShapeOnGrid(ArrayShape grid, uint64_t count, uint64_t most_per_point) {
  const uint64_t points = ElementsOf(grid);
  if (grid.empty() || points == 0 || count % points != 0 || count / points > most_per_point) return {count};
  if (count != points) grid.push_back(count / points);
  return grid;
}

}  // namespace

ArrayShape ParseShape(const std::string& text) {
  ArrayShape shape;
  for (const std::string_view axis : SplitAt(text, text.find(',') != std::string::npos ? ',' : 'x')) {
    if (shape.emplace_back(WholeNumber(axis).value_or(0)) == 0 || shape.size() > kMaxAxes) {
      throw Error(Format("--shape: {} is not a shape such as 480x640, with rows first and at most {} axes", Quote(text),
                         kMaxAxes));
    }
  }
  return shape;
}

std::string ShapeText(const ArrayShape& shape) {
  std::vector<std::string> axes;
  axes.reserve(shape.size());
  for (const uint64_t axis : shape) axes.push_back(std::to_string(axis));
  return Join(axes, "x");
}

TracedArray::TracedArray(const TraceReader& trace, ArrayPlace place, const ArrayForm& form)
    : place_(std::move(place)), contents_(trace, place_.process, place_.object, place_.moment) {
  const std::optional<ImageLayout>& image = contents_.image();
  const ArrayShape pixels = image ? ShapeOfImage(*image) : ArrayShape();
  if (!pixels.empty()) contents_.Narrow({0, ElementsOf(pixels) * image->pixel_size});
  if (!image) contents_.Narrow({place_.offset, contents_.size()});
  const ElementType channel = pixels.empty() ? ElementType{} : PixelFormat(image->format).element;
  if (!form.type && !image) InferType(trace, place_);
  if (!form.type && channel != ElementType{}) {
    type_ = {channel, static_cast<uint32_t>(std::max<uint64_t>(1, image->pixel_size / channel.size))};
    stride_ = uint64_t{type_.width} * channel.size;
    has_pixels_ = form.shape.empty();
  } else if (form.type || (place_.type && !image)) {
    type_ = form.type ? *form.type : *place_.type;
    stride_ = type_.size();
  } else {
    throw Error(Format("{} {}; give one with --type, as in --type float", ToString(place_.object),
                       image ? "has a format whose channels have no type of their own"
                             : "is in no launch whose source declares it as a scalar or vector type"));
  }

  const uint64_t size = contents_.size();
  const uint64_t available = size / stride_;
  if (available == 0 || ElementsOf(form.shape) > available) {
    throw Error(Format("{} has {}, or {} {}: too few{}", ToString(place_.object), ByteSize(size), available,
                       TypeName(type_), form.shape.empty() ? "" : " for --shape " + ShapeText(form.shape)));
  }
  if (!form.shape.empty()) {
    shape_ = form.shape;
  } else if (image) {
    shape_ = ShapeOnGrid(pixels, available, image->pixel_size);
  } else {
    shape_ = ShapeOnGrid(place_.grid.size() > 1 ? place_.grid : ArrayShape(), available, kMaxChannels);
  }
  contents_.Narrow({0, ElementsOf(shape_) * stride_});
  left_over_ = size - contents_.size();
}

bool TracedArray::IsKnown(uint64_t element) const {
  const Range bytes = {element * stride_, uint64_t{type_.width} * type_.scalar.size};
  const std::vector<MemoryContents::Gap>& gaps = contents_.gaps();
  const auto next = std::ranges::upper_bound(gaps, bytes.offset, {}, [](const auto& gap) { return gap.range.end(); });
  return next == gaps.end() || next->range.offset >= bytes.end();
}

void TracedArray::ForEachBlock(const std::function<void(uint64_t first, std::string_view bytes)>& visit) const {
  constexpr uint64_t kBlockSize = uint64_t{4} << 20;
  const uint64_t per_block = kBlockSize / stride_;
  for (uint64_t first = 0; first < count(); first += per_block) {
    visit(first, contents_.Read({first * stride_, per_block * stride_}));
  }
}

void TracedArray::ForEachDifference(const TracedArray& other, Tolerance tolerance,
                                    const DifferenceVisitor& visit) const {
  if (other.type_ != type_ || other.stride_ != stride_ || other.count() != count()) {
    throw Error(Format("{} {} can't be compared with {} {}; --type and --shape choose the same part of both",
                       ShapeText(shape_), TypeName(type_), ShapeText(other.shape_), TypeName(other.type_)));
  }
  const ElementType scalar = type_.scalar;
  const auto differ = [&](std::string_view own, std::string_view theirs) {
    for (size_t at = 0; at < size_t{type_.width} * scalar.size; at += scalar.size) {
      if (own.substr(at, scalar.size) == theirs.substr(at, scalar.size)) continue;
      if (!rerun::Element(scalar, &own[at]).Tolerates(rerun::Element(scalar, &theirs[at]), tolerance)) return true;
    }
    return false;
  };
  ForEachBlock([&](uint64_t first, std::string_view block) {
    const std::string other_block = other.contents_.Read({first * stride_, block.size()});
    for (size_t at = block == other_block ? block.size() : 0; at < block.size(); at += stride_) {
      const uint64_t element = first + at / stride_;
      const std::string_view own = block.substr(at, stride_);
      const std::string_view theirs = std::string_view(other_block).substr(at, stride_);
      if (differ(own, theirs) && IsKnown(element) && other.IsKnown(element)) visit(element, own, theirs);
    }
  });
}

}  // namespace cltape
