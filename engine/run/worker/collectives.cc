// What the work-items of a sub-group or a group do together, once they have all stopped there.
#include <CL/cl_half.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/run/worker/worker.h"

namespace cltape::engine {
namespace {

// The numbers of one type, each as the bits of a word.
class Arithmetic {
 public:
  explicit Arithmetic(const Site& site) : operation_(site.operation), size_(site.size), integers_(site.integers) {}

  uint64_t Identity() const {
    using enum Operation;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (!integers_)
      return BitsOf(operation_ == kMin ? kInfinity : operation_ == kMax ? -kInfinity : operation_ == kMultiply ? 1 : 0);
    const uint64_t sign = uint64_t{1} << (8 * size_ - 1);
    if (operation_ == kMin || operation_ == kMax) return operation_ == kMin ? sign - 1 : sign;
    return operation_ == kAnd || operation_ == kUnsignedMin ? UINT64_MAX : operation_ == kMultiply ? 1 : 0;
  }

  // Double has over twice the digits of the narrower types, so to round twice changes nothing.
  uint64_t Apply(uint64_t one, uint64_t other) const {
    using enum Operation;
    if (integers_) return ApplyToIntegers(operation_, one, other, size_);
    const double a = NumberOf(one);
    const double b = NumberOf(other);
    return BitsOf(operation_ == kAdd        ? a + b
                  : operation_ == kMultiply ? a * b
                  : operation_ == kMin      ? std::fmin(a, b)
                                            : std::fmax(a, b));
  }

 private:
  double NumberOf(uint64_t bits) const {
    if (size_ == 8) return std::bit_cast<double>(bits);
    return size_ == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : cl_half_to_float(bits);
  }
  uint64_t BitsOf(double number) const {
    if (size_ == 8) return std::bit_cast<uint64_t>(number);
    return size_ == 4 ? std::bit_cast<uint32_t>(static_cast<float>(number)) : cl_half_from_double(number, CL_HALF_RTE);
  }

  Operation operation_;
  uint32_t size_;
  bool integers_;
};

}  // namespace

uint64_t ApplyToIntegers(Operation operation, uint64_t one, uint64_t other, uint32_t size) {
  using enum Operation;
  const auto with_sign = [&](uint64_t bits) { return static_cast<int64_t>(bits << (64 - 8 * size)); };
  switch (operation) {
    case kAdd:
      return one + other;
    case kSubtract:
      return one - other;
    case kMultiply:
      return one * other;
    case kAnd:
      return one & other;
    case kOr:
      return one | other;
    case kXor:
      return one ^ other;
    case kMin:
      return std::ranges::min(one, other, {}, with_sign);
    case kMax:
      return std::ranges::max(one, other, {}, with_sign);
    case kUnsignedMin:
      return std::min(one, other);
    case kUnsignedMax:
      return std::max(one, other);
    default:
      return other;
  }
}

// `items` are the numbers of a sub-group or of the group. Those that are at the site take part.
void Worker::Collect(uint32_t site, Range items) {
  switch (sites_[site].collective) {
    case Collective::kNone:
    case Collective::kMeeting:
      return;
    case Collective::kBarrier:
      return PassSubGroupBarrier(site, items);
    case Collective::kBroadcast:
    case Collective::kShuffle:
      return Shuffle(site, items);
    default:
      const uint64_t cluster = exchanges_[FirstAt(site, items)].index;
      if (cluster == 0) return Fold(site, items);
      if (!std::has_single_bit(cluster) || cluster > global_.sub_group_size) {
        Note({.kind = FindingKind::kOther,
              .by = {site, cell::kRead, group_, FirstAt(site, items)},
              .detail = "the size of its clusters is no power of two, or is more than that of a sub-group"});
      }
      for (uint64_t at = items.offset; at < items.end(); at += cluster) Fold(site, Intersection({at, cluster}, items));
  }
}

uint64_t Worker::FirstAt(uint32_t site, Range items) const {
  uint64_t number = items.offset;
  while (StopOf(number) != site) ++number;
  return number;
}

void Worker::Shuffle(uint32_t site, Range items) {
  const size_t size = sites_[site].size;
  const uint64_t first = FirstAt(site, items);
  // Each result goes aside first, since others may yet read the operand in its place.
  for (uint64_t number = first; number < items.end(); ++number) {
    if (StopOf(number) != site) continue;
    Exchange& own = exchanges_[number];
    if (sites_[site].collective == Collective::kBroadcast && own.index != exchanges_[first].index) {
      Note({.kind = FindingKind::kOther,
            .by = {site, cell::kRead, group_, number},
            .detail = "the work-items of a broadcast name different sources, which needs a shuffle"});
    }
    char* const result = own.bytes.data() + 2 * size;
    if (own.index < items.size && StopOf(items.offset + own.index) == site) {
      const Exchange& source = exchanges_[items.offset + own.index];
      CopyFewBytes(result, source.bytes.data(), 2 * size);
      own.result_origin = source.origin;
    } else {
      FillWords(result, size, kPoisonWord);
      std::memset(result + size, 0xff, size);
      own.result_origin = OriginOfAbsentItem(site);
    }
  }
}

void Worker::Fold(uint32_t site, Range items) {
  const size_t size = sites_[site].size;
  const Collective kind = sites_[site].collective;
  const Arithmetic arithmetic(sites_[site]);
  std::optional<uint64_t> sum;
  uint64_t whence = 0;
  const auto give = [&](Exchange& to) {
    const uint64_t result = sum ? *sum : arithmetic.Identity();
    const uint64_t bits = whence != 0 ? UINT64_MAX : 0;
    CopyFewBytes(to.bytes.data() + 2 * size, reinterpret_cast<const char*>(&result), size);
    CopyFewBytes(to.bytes.data() + 3 * size, reinterpret_cast<const char*>(&bits), size);
    to.result_origin = whence;
  };
  for (uint64_t number = items.offset; number < items.end(); ++number) {
    if (StopOf(number) != site) continue;
    Exchange& own = exchanges_[number];
    if (kind == Collective::kExclusiveScan) give(own);
    uint64_t operand = 0;
    CopyFewBytes(reinterpret_cast<char*>(&operand), own.bytes.data(), size);
    sum = sum ? arithmetic.Apply(*sum, operand) : operand;
    if (whence == 0 && own.origin != 0) whence = own.origin | origin::kComputed;
    if (kind == Collective::kInclusiveScan) give(own);
  }
  for (uint64_t number = items.offset; kind == Collective::kReduce && number < items.end(); ++number) {
    if (StopOf(number) == site) give(exchanges_[number]);
  }
}

}  // namespace cltape::engine
