// Reads text that people have saved: UTF-8, or UTF-16 with a byte order mark, with any system's line ends.
#pragma once

#include <cstdint>
#include <istream>
#include <string>

namespace cltape {

class TextLines {
 public:
  enum class BadBytes : uint8_t { kRefuse, kSkip };

  explicit TextLines(std::istream& in, BadBytes bad = BadBytes::kRefuse)
      : in_(*in.rdbuf()), skips_(bad == BadBytes::kSkip) {}

  // The next line in UTF-8, without its end. False if there is none. Throws Error.
  bool Next(std::string& line);

  // Of the line that Next() last gave, or failed in.
  uint64_t number() const { return number_; }

  // Whether the last line so far had an end.
  bool ended() const { return ended_; }

 private:
  template <typename Unit>
  std::basic_string<Unit> NextUnits();

  std::streambuf& in_;
  bool skips_;
  int first_byte_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
  uint64_t number_ = 0;
};

}  // namespace cltape
