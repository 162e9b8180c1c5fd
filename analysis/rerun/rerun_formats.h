// What kernels' code shows about the text that they can print. A driver formats that text, and may add its own.
#pragma once

#include <bitset>
#include <string_view>

namespace cltape::rerun {

class Formats {
 public:
  void AddSource(std::string_view code);
  void AddBinary();

  // False if most of its words are nowhere in the code, so that it must be the driver's own.
  bool CanPrint(std::string_view line) const;

  // Whether 0x and so many digits are taken for a %p.
  bool IsAddress(size_t digits) const { return addresses_ && (digits > 8 || !hexadecimals_); }

  bool drops_zeros() const { return drops_zeros_; }    // With %g, a number is more exact than its digits show.
  bool shares_lines() const { return shares_lines_; }  // A printf leaves its line open, for any work-item to go on.

 private:
  void AddConversion(std::string_view rest);

  std::bitset<size_t{1} << 15> triples_;  // Of letters.
  bool any_words_ = false;
  bool addresses_ = false;
  bool hexadecimals_ = false;
  bool drops_zeros_ = false;
  bool shares_lines_ = false;
};

}  // namespace cltape::rerun
