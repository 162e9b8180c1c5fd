#include "base/text/text_lines.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {

bool TextLines::Next(std::string& line) {
  constexpr size_t kMaxLine = size_t{256} << 20;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  line.clear();
  ++number_;
  bool ended = false;
  while (!ended && (used_ < text_.size() || Refill())) {
    if (std::exchange(after_return_, false) && text_[used_] == '\n') ++used_;
    const std::string_view rest = std::string_view(text_).substr(used_);
    const auto* end = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
    line.append(rest.begin(), end);
    if (line.size() > kMaxLine) throw Error(Format("a line is longer than {}", ByteSize(kMaxLine)));
    ended = end != rest.end();
    after_return_ = ended && *end == '\r';
    used_ += static_cast<size_t>(end - rest.begin()) + (ended ? 1 : 0);
  }
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (!ended && line.empty()) return false;
  ended_ = ended;
  return true;
}

bool TextLines::Refill() {
  constexpr size_t kStep = size_t{64} << 10;
  const size_t kept = bytes_.size();
  bytes_.resize(kept + kStep);
  in_.read(bytes_.data() + kept, kStep);
  if (in_.bad()) throw Error(std::generic_category().message(errno));
  bytes_.resize(kept + static_cast<size_t>(in_.gcount()));
  // PowerShell's ">" and Notepad's "Unicode" write UTF-16.
  if (bytes_read_ == 0 && (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF"))) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1) throw Error("iconv can't read UTF-16 here; save it as UTF-8");
    converter_.reset(converter, iconv_close);
  }
  bytes_read_ += bytes_.size() - kept;
  used_ = 0;
  if (converter_) {
    Convert();
  } else {
    text_ = std::exchange(bytes_, {});
  }
  return !text_.empty();
}

// What comes before a fault is handed out first, so that the fault has the right line.
void TextLines::Convert() {
  text_.resize(2 * bytes_.size());
  char* from = bytes_.data();
  char* to = text_.data();
  size_t left = bytes_.size();
  size_t room = text_.size();
  iconv(converter_.get(), &from, &left, &to, &room);
  text_.resize(text_.size() - room);
  bytes_.erase(0, bytes_.size() - left);
  if (text_.empty() && left > 1) throw Error(Format("byte {} is not UTF-16", bytes_read_ - left));
}

}  // namespace cltape
