// Reads text that people have saved: UTF-8, or UTF-16 with a byte order mark, with any system's line ends.
#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <string>

namespace cltape {

class TextLines {
 public:
  explicit TextLines(std::istream& in) : in_(in) {}

  // The next line in UTF-8, without its end. False if there is none. Throws Error.
  bool Next(std::string& line);

  // Of the line that Next() last gave, or failed in.
  uint64_t number() const { return number_; }

  // Whether the last line so far had an end.
  bool ended() const { return ended_; }

 private:
  bool Refill();
  void Convert();

  std::istream& in_;
  std::shared_ptr<void> converter_;  // From UTF-16; null for UTF-8.
  std::string bytes_;                // Read, and not yet converted.
  uint64_t bytes_read_ = 0;
  std::string text_;
  size_t used_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
  uint64_t number_ = 0;
};

}  // namespace cltape
