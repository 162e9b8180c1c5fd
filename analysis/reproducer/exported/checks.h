// Written by cltape export: the host memory of a reproducer, and the comparison of its results with the recording.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <map>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "harness.h"

// ---- Host memory

// Memory that nothing has written is filled with this, so that what a kernel leaves alone is not taken for a result.
inline constexpr unsigned char kFirstMark = 0xa7;
inline constexpr unsigned char kSecondMark = 0x58;  // For results that look like the first.
inline unsigned char unwritten = kFirstMark;
inline constexpr std::align_val_t kPageSize{4096};

inline char* Allocate(size_t size, unsigned char fill = 0) {
  void* block = operator new(size, kPageSize, std::nothrow);
  if (block == nullptr) Stop(kExitCannotRun, "cannot allocate " + std::to_string(size) + " bytes");
  return static_cast<char*>(std::memset(block, fill, size));
}

inline void Free(char* block) { operator delete(block, kPageSize); }

// Bytes in one line, or in rows with gaps between them.
struct Place {
  Place(char* line) : start(line) {}
  Place(char* first_row, size_t row_size, size_t rows_in_slice, size_t rows_apart, size_t slices_apart)
      : start(first_row), width(row_size), rows(rows_in_slice), row_pitch(rows_apart), slice_pitch(slices_apart) {}

  // Calls visit(address, offset, size) for each unbroken part of `size` bytes, from the `first` on.
  template <typename Visit>
  void ForEachRun(size_t first, size_t size, Visit visit) const {
    for (size_t done = 0; done < size;) {
      const size_t row = (first + done) / width;
      const size_t column = (first + done) % width;
      const size_t run = width - column < size - done ? width - column : size - done;
      visit(start + row / rows * slice_pitch + row % rows * row_pitch + column, done, run);
      done += run;
    }
  }

  char* start;
  size_t width = ~size_t{0};
  size_t rows = 1;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
};

inline void Put(const Place& place, const Bytes& bytes, size_t from, size_t size, size_t to) {
  place.ForEachRun(to, size,
                   [&](char* at, size_t done, size_t run) { std::memcpy(at, bytes.data() + from + done, run); });
}

inline void Put(const Place& place, const Bytes& bytes) { Put(place, bytes, 0, bytes.size(), 0); }

// ---- Elements

struct Element {
  enum Kind { kSigned, kUnsigned, kReal } kind;
  size_t size;
  const char* name;

  cl_ulong Bits(const char* at) const {
    cl_ulong bits = 0;
    std::memcpy(&bits, at, size);
    return bits;
  }

  cl_ulong SignBit() const { return cl_ulong{1} << (8 * size - 1); }

  double Real(cl_ulong bits) const {
    const int fraction_bits = size == 2 ? 10 : size == 4 ? 23 : 52;
    const int largest = (1 << (8 * size - 1 - fraction_bits)) - 1;
    const int exponent = static_cast<int>(bits >> fraction_bits) & largest;
    const double fraction = std::ldexp(bits & ((cl_ulong{1} << fraction_bits) - 1), -fraction_bits);
    const double magnitude = exponent == largest ? (fraction == 0 ? INFINITY : NAN)
                             : exponent == 0     ? std::ldexp(fraction, 1 - largest / 2)
                                                 : std::ldexp(1 + fraction, exponent - largest / 2);
    return (bits & SignBit()) != 0 ? -magnitude : magnitude;
  }

  // Within --ulp or --tolerance. Devices make NaNs with different bits.
  bool Close(cl_ulong got, cl_ulong recorded) const {
    if (kind != kReal) return false;
    const double a = Real(got);
    const double b = Real(recorded);
    if (std::isnan(a) && std::isnan(b)) return true;
    if (!std::isfinite(a) || !std::isfinite(b)) return false;
    const cl_ulong x = got & ~SignBit();
    const cl_ulong y = recorded & ~SignBit();
    const cl_ulong steps = ((got ^ recorded) & SignBit()) != 0 ? x + y : x > y ? x - y : y - x;
    return (options.ulp > 0 && static_cast<double>(steps) <= options.ulp) ||
           (options.tolerance > 0 && std::fabs(a - b) <= options.tolerance * std::fmax(1, std::fabs(b)));
  }

  std::string Text(cl_ulong bits) const {
    if (kind == kUnsigned) return std::to_string(bits);
    if (kind == kSigned) return std::to_string(static_cast<cl_long>((bits ^ SignBit()) - SignBit()));
    char text[32];
    std::snprintf(text, sizeof text, "%.*g", size == 8 ? 17 : 9, Real(bits));
    return text;
  }
};

inline constexpr Element kByte{Element::kUnsigned, 1, "byte"};
inline constexpr Element kChar{Element::kSigned, 1, "char"};
inline constexpr Element kUchar{Element::kUnsigned, 1, "uchar"};
inline constexpr Element kShort{Element::kSigned, 2, "short"};
inline constexpr Element kUshort{Element::kUnsigned, 2, "ushort"};
inline constexpr Element kInt{Element::kSigned, 4, "int"};
inline constexpr Element kUint{Element::kUnsigned, 4, "uint"};
inline constexpr Element kLong{Element::kSigned, 8, "long"};
inline constexpr Element kUlong{Element::kUnsigned, 8, "ulong"};
inline constexpr Element kHalf{Element::kReal, 2, "half"};
inline constexpr Element kFloat{Element::kReal, 4, "float"};
inline constexpr Element kDouble{Element::kReal, 8, "double"};

// ---- Checks

struct Tally {
  size_t checks = 0;
  size_t failures = 0;
  size_t excused = 0;    // Elements that differ, but were never written or vary from run to run.
  size_t undecided = 0;  // Those of them that a recorded kernel may well have written.
  bool any_written = false;
  bool mark_recorded = false;  // A recorded value equals the mark, and so could hide that nothing wrote it.

  size_t position = 0;                             // Of the next check, in this run.
  std::map<size_t, std::vector<bool>> left_alone;  // By position: the excused elements that nothing wrote.
};
inline Tally tally;

// What a recorded value means where only a kernel can have written, if it is neither zero nor a mark of cltape's.
enum class Stray { kLitter, kUnknown, kWritten };

//   Expect("call 14, buffer#3", kFloat, Bytes("data/call14_buffer3_expected.bin", 4096)).In(host2);
class Expect {
 public:
  using Ranges = std::initializer_list<std::pair<size_t, size_t>>;  // Offsets and sizes.

  Expect(const char* what, const Element& element, Bytes expected)
      : what_(what), element_(element), expected_(std::move(expected)) {}

  // Where the bytes start in their buffer.
  Expect& From(size_t offset) {
    first_ = offset / element_.size;
    return *this;
  }

  // These differed between two runs of the recorded program.
  Expect& Ignoring(Ranges ranges) { return Mark(ranges, kIgnored); }

  // Only a kernel can have written these, and it need not have.
  Expect& MaybeUnwritten(Ranges ranges, Stray stray = Stray::kLitter) {
    stray_ = stray;
    return Mark(ranges, kOptional);
  }

  // What the recorded launch found there. It must write at least what it changed then.
  Expect& Before(Bytes before) {
    before_ = std::move(before);
    return *this;
  }

  void In(const Place& place) const {
    std::string got(expected_.size(), '\0');
    place.ForEachRun(0, got.size(), [&](char* at, size_t done, size_t run) { std::memcpy(&got[done], at, run); });
    const size_t position = tally.position++;
    if (uses_recorded_kernels) return FindWritten(got, position);
    const bool first_run = unwritten == kFirstMark;
    tally.checks += first_run;
    tally.any_written |= got.find_first_not_of(static_cast<char>(unwritten)) != std::string::npos;
    if (flags_.empty() && std::memcmp(got.data(), expected_.data(), got.size()) == 0) return;
    size_t wrong = 0;
    size_t first = 0;
    for (size_t at = 0; at < got.size(); at += element_.size) {
      const cl_ulong bits = element_.Bits(&got[at]);
      const cl_ulong recorded = element_.Bits(expected_.data() + at);
      const bool marked = HoldsMark(got, at);
      tally.mark_recorded |= marked && bits == recorded;
      // As a float, the mark is close to zero.
      if (bits == recorded || (!(marked && element_.size > 1) && element_.Close(bits, recorded))) continue;
      if (IsIgnored(got, at)) {
        tally.excused += first_run;
      } else if (marked && MayBeLitter(at)) {
        std::vector<bool>& left_alone = tally.left_alone[position];
        left_alone.resize(got.size() / element_.size);
        left_alone[at / element_.size] = true;
        tally.excused += first_run;
        tally.undecided += first_run && stray_ == Stray::kUnknown && !IsBlank(at);
      } else if (wrong++ == 0) {
        first = at;
      }
    }
    const bool skipped = wrong != 0 && element_.size > 1 && HoldsMark(got, first);
    if (wrong != 0) Fail(wrong, first, skipped ? "never written" : element_.Text(element_.Bits(&got[first])));
  }

 private:
  static constexpr size_t kMostReports = 10;
  enum Flag : char { kIgnored = 1, kOptional = 2 };

  Expect& Mark(Ranges ranges, Flag flag) {
    flags_.resize(expected_.size());
    for (const auto& [offset, size] : ranges) {
      for (size_t at = offset; at < offset + size && at < flags_.size(); ++at) flags_[at] |= flag;
    }
    return *this;
  }

  // This is a run of the recorded kernels: they must leave alone what the edited ones did.
  void FindWritten(const std::string& got, size_t position) const {
    const auto left_alone = tally.left_alone.find(position);
    if (left_alone == tally.left_alone.end()) return;
    size_t wrong = 0;
    size_t first = 0;
    for (size_t at = 0; at < got.size(); at += element_.size) {
      if (left_alone->second[at / element_.size] && !HoldsMark(got, at) && wrong++ == 0) first = at;
    }
    if (wrong != 0) Fail(wrong, first, "never written");
  }

  void Fail(size_t wrong, size_t first, const std::string& got) const {
    if (++tally.failures > kMostReports) return;
    std::fprintf(stderr, "DIFFERS: %s\n  %s %zu is %s, and was %s in the recording\n  %zu of %zu differ\n", what_,
                 element_.name, first_ + first / element_.size, got.c_str(),
                 element_.Text(element_.Bits(expected_.data() + first)).c_str(), wrong,
                 expected_.size() / element_.size);
  }

  template <typename Test>
  bool AllBytes(size_t element, Test test) const {
    for (size_t at = element; at < element + element_.size; ++at) {
      if (!test(at)) return false;
    }
    return true;
  }

  bool Has(size_t at, Flag flag) const { return !flags_.empty() && (flags_[at] & flag) != 0; }

  bool HoldsMark(const std::string& got, size_t element) const {
    return AllBytes(element, [&](size_t at) { return Has(at, kOptional) && got[at] == static_cast<char>(unwritten); });
  }

  bool IsIgnored(const std::string& got, size_t element) const {
    return AllBytes(element, [&](size_t at) { return got[at] == expected_.data()[at] || Has(at, kIgnored); });
  }

  // The recorded element is zero, or has the bytes that cltape fills new memory with.
  bool IsBlank(size_t element) const {
    const std::string marks = "\xc3\xa7\xfd\x7f";
    return element_.Bits(expected_.data() + element) == 0 ||
           AllBytes(element, [&](size_t at) { return marks.find(expected_.data()[at]) != std::string::npos; });
  }

  bool MayBeLitter(size_t element) const {
    if (options.compare_unwritten || (stray_ == Stray::kWritten && !IsBlank(element))) return false;
    return before_.size() == 0 || element_.Bits(before_.data() + element) == element_.Bits(expected_.data() + element);
  }

  const char* what_;
  Element element_;
  Bytes expected_;
  Bytes before_;
  std::vector<char> flags_;  // For each byte.
  size_t first_ = 0;
  Stray stray_ = Stray::kLitter;
};

// If edited kernels left elements unwritten, the calls are made again with the recorded kernels, to see whether those
// write them. If a result looked like the mark, both are then tried with another.
inline bool NeedsAnotherRun() {
  tally.position = 0;
  const bool was_recorded = std::exchange(uses_recorded_kernels, false);
  if (tally.failures > 0 || !KernelsAreEdited()) return false;
  if (!was_recorded && !tally.left_alone.empty()) return uses_recorded_kernels = true;
  if (!tally.mark_recorded || unwritten == kSecondMark) return false;
  tally.left_alone.clear();
  unwritten = kSecondMark;
  return true;
}

// The program's exit status. `doubt` is why agreement would not show that all is right, if there is a reason.
inline int Verdict(int launches, std::string doubt) {
  const bool idle = launches > 0 && (tally.excused > 0 || tally.failures > 0) && !tally.any_written;
  if (tally.failures > 0) std::printf("FAILED: %zu of %zu checks found a difference\n", tally.failures, tally.checks);
  if (idle) std::printf("FAILED: no kernel wrote any of the results\n");
  if (tally.failures > 0 || idle) return kExitWrong;
  if (tally.excused > 0) std::printf("not compared: %zu elements that were never written, or vary\n", tally.excused);
  if (tally.undecided > 0 && !on_recorded_device) {
    doubt = "nothing wrote " + std::to_string(tally.undecided) +
            " elements here that the recorded kernels may have written; a recording with snapshots would tell";
  }
  if (!doubt.empty() && !options.allow_unchecked) {
    std::printf("NOT CHECKED: every call succeeded, but %s. To pass all the same: --allow-unchecked\n", doubt.c_str());
    return kExitCannotRun;
  }
  std::printf("PASSED: %zu of %zu checks agree with the recording\n", tally.checks, tally.checks);
  return 0;
}
