#include "analysis/arrays/array_text.h"

#include "analysis/rerun/rerun_elements.h"
#include "base/text/text.h"

namespace cltape {
namespace {

std::string HeadingOf(const TracedArray& array) {
  return Format("{}{}: {} {}\n", kValuesOpening, array.place().Text(), ShapeText(array.shape()),
                TypeName(array.type()));
}

std::string IndexText(const ArrayShape& shape, uint64_t element) {
  std::vector<std::string> indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    indices[axis] = std::to_string(element % shape[axis]);
  }
  return '[' + Join(indices, ",") + ']';
}

std::string ComponentsText(NumericType type, std::string_view bytes) {
  std::vector<std::string> components(type.width);
  for (size_t i = 0; i < components.size(); ++i) {
    components[i] = rerun::Element(type.scalar, &bytes[i * type.scalar.size]).ToString();
  }
  return Join(components, " ");
}

}  // namespace

void WriteValues(const TracedArray& array, std::ostream& out) {
  out << HeadingOf(array);
  array.ForEachBlock([&](uint64_t element, std::string_view bytes) {
    for (; !bytes.empty() && out.good(); bytes.remove_prefix(array.stride()), ++element) {
      out << IndexText(array.shape(), element) << "  "
          << (array.IsKnown(element) ? ComponentsText(array.type(), bytes) : "?") << '\n';
    }
  });
}

void WriteDifferences(const TracedArray& array, const ArrayComparison& comparison, std::ostream& out) {
  uint64_t differing = 0;
  // The heading waits, since the two may turn out not to be comparable.
  array.ForEachDifference(
      comparison.other, comparison.tolerance, [&](uint64_t element, std::string_view own, std::string_view other) {
        if (differing++ == 0) out << HeadingOf(array);
        out << Format("{}  {}  {} {}\n", IndexText(array.shape(), element), ComponentsText(array.type(), own),
                      comparison.caption, ComponentsText(array.type(), other));
      });
  if (differing == 0) out << HeadingOf(array);
  out << "# " << DifferenceCountText(differing, array) << '\n';
}

std::string DifferenceCountText(uint64_t differing, const TracedArray& array) {
  return Format("{} of {} differ{}", differing, Plural(array.count(), "element"), differing == 1 ? "s" : "");
}

}  // namespace cltape
