#include "analysis/rerun/rerun_elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/text/text.h"

namespace cltape::rerun {
namespace {

using Kind = ElementType::Kind;

constexpr double kInfinite = std::numeric_limits<double>::infinity();

}  // namespace

Element::Element(ElementType type, const char* bytes) : type_(type) { std::memcpy(&bits_, bytes, type.size); }

int64_t Element::Signed() const {
  const uint32_t unused = 64 - 8 * type_.size;
  return static_cast<int64_t>(bits_ << unused) >> unused;
}

double Element::value() const { return type_.Load(reinterpret_cast<const char*>(&bits_)); }

bool Element::finite() const { return std::isfinite(value()); }

double Element::DistanceTo(const Element& other) const {
  if (bits_ == other.bits_ || (std::isnan(value()) && std::isnan(other.value()))) return 0;
  if (type_.kind == Kind::kSigned || type_.kind == Kind::kUnsigned) return static_cast<double>(StepsTo(other));
  return finite() && other.finite() ? std::abs(value() - other.value()) : kInfinite;
}

uint64_t Element::StepsTo(const Element& other) const {
  const auto apart = [](auto a, auto b) {
    return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
  };
  if (type_.kind == Kind::kSigned || type_.kind == Kind::kSignedNormalized) return apart(Signed(), other.Signed());
  if (type_.kind != Kind::kFloat) return apart(bits_, other.bits_);
  const uint64_t sign = uint64_t{1} << (8 * type_.size - 1);
  return ((bits_ ^ other.bits_) & sign) != 0 ? (bits_ & ~sign) + (other.bits_ & ~sign) : apart(bits_, other.bits_);
}

bool Element::Tolerates(const Element& now, Tolerance tolerance) const {
  if (type_.kind == Kind::kUnknown || type_.kind == Kind::kSigned || type_.kind == Kind::kUnsigned) return false;
  // Devices differ in the bits of a NaN.
  if (!finite() || !now.finite()) return DistanceTo(now) == 0;
  return (tolerance.ulp != 0 && StepsTo(now) <= tolerance.ulp) ||
         (tolerance.relative > 0 && DistanceTo(now) <= tolerance.relative * std::max(1.0, std::abs(value())));
}

std::string Element::ToString() const {
  switch (type_.kind) {
    case Kind::kUnknown:
      return Format("0x{:02x}", bits_);
    case Kind::kFloat:
      return type_.size == 8 ? Format("{}", value()) : Format("{}", static_cast<float>(value()));
    case Kind::kSigned:
    case Kind::kSignedNormalized:
      return std::to_string(Signed());
    default:
      return std::to_string(bits_);
  }
}

}  // namespace cltape::rerun
