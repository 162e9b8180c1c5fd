// Takes from a saved or pasted output what terminals, logs and web pages have added to it.
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <sstream>
#include <utility>

#include "base/text/text.h"
#include "base/text/text_lines.h"
#include "cltape/error.h"
#include "simulator/profiles/clinfo_forms.h"

namespace cltape::sim {
namespace {

constexpr std::pair<std::string_view, std::string_view> kRespellings[] = {
    // ESC, as pagers, logs and web pages show it.
    {"^[", "\x1b"},
    {"\u241B", "\x1b"},
    {"\uFFFD[", "\x1b["},
    {"\\033[", "\x1b["},
    {"\\x1b[", "\x1b["},
    {"\\e[", "\x1b["},
    {"\xC2\x9B", "\x1b["},
    // Spaces, and characters of no width.
    {"\t", "  "},
    {"\u00A0", " "},
    {"&nbsp;", " "},
    {"\u200B", ""},
    {"\uFEFF", ""},
    // Markdown and HTML.
    {"`", ""},
    {"**", ""},
    {"\\_", "_"},
    {"<br>", ""},
    {"<br/>", ""},
    {"<br />", ""},
    {"<pre>", ""},
    {"</pre>", ""},
    {"<code>", ""},
    {"</code>", ""},
    {"&lt;", "<"},
    {"&gt;", ">"},
    {"&quot;", "\""},
    {"&amp;", "&"}};

// The length of the escape sequence of ECMA-48 that `text` starts with; 0 if there is none.
size_t EscapeLength(std::string_view text) {
  const auto past = [&](size_t at, char lowest, char highest) {
    while (at < text.size() && text[at] >= lowest && text[at] <= highest) ++at;
    return at;
  };
  if (text[0] == '[') {
    // A colour whose ESC a clipboard has dropped. grep puts "[K" after each.
    const size_t end = past(1, '0', ';');
    if (text.substr(end).starts_with("m[K")) return end + 3;
    return end > 1 && text.substr(end).starts_with('m') ? end + 1 : 0;
  }
  if (text[0] != '\x1b') return 0;
  if (text.size() == 1) return 1;
  if (std::string_view("]PX^_").find(text[1]) == std::string_view::npos) {
    return std::min(text.size(), (text[1] == '[' ? past(2, ' ', '?') : past(1, ' ', '/')) + 1);
  }
  // A string, such as a window's title, ends with BEL or with the next sequence.
  return std::min(text.size(), text.find_first_of("\a\x1b", 2));
}

std::string AsShown(std::string line) {
  for (const auto& [from, to] : kRespellings) {
    if (line.find(from) != std::string::npos) line = boost::replace_all_copy(line, from, to);
  }
  std::string shown;
  for (std::string_view rest = line; !rest.empty();) {
    const size_t length = EscapeLength(rest);
    const std::string_view escape = rest.substr(0, length);
    if (escape.starts_with("\x1b[") && (escape.ends_with('C') || escape.ends_with('G'))) {
      shown += escape == "\x1b[C" || escape == "\x1b[1C" ? " " : "  ";  // Windows moves the cursor over spaces.
    } else if (length == 0 && static_cast<unsigned char>(rest[0]) >= ' ') {
      shown += rest[0];
    } else if (rest[0] == '\b' && !shown.empty()) {
      shown.pop_back();
    }
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return shown;
}

// Whether a line after one of the terminal's full width is the rest of it, and not one of clinfo's own.
bool IsRestOfLine(std::string_view line) {
  const size_t start = line.find_first_not_of(' ');
  if (start == std::string_view::npos || line[start] == '[') return false;
  return start < 2 || std::isalpha(static_cast<unsigned char>(line[start])) == 0;
}

}  // namespace

std::string ClinfoText(const std::string& bytes) {
  std::istringstream in(bytes);
  TextLines lines(in, TextLines::BadBytes::kSkip);  // A Windows prompt or a device's name can be in a code page.
  std::string text;
  try {
    for (std::string line; lines.Next(line);) text += AsShown(line) + '\n';
  } catch (const Error& error) {
    throw Error(Format("line {}: {}", lines.number(), error.what()));
  }
  // Whether the last line has an end shows whether it was cut.
  if (!text.empty() && !lines.ended()) text.pop_back();
  return text;
}

void ForEachClinfoLine(std::string_view text, const std::function<bool(std::string_view, size_t)>& visit) {
  std::vector<std::string_view> lines;
  size_t width = 0;
  for (size_t at = 0; at < text.size(); at += lines.back().size() + 1) {
    width = std::max(width, lines.emplace_back(text.substr(at, text.find('\n', at) - at)).size());
  }
  // The extensions that every device has make a longer line than this, unless a terminal has broken it.
  constexpr size_t kWidestTerminal = 200;
  for (size_t i = 0; i < lines.size(); ++i) {
    const size_t number = i + 1;
    std::string line(lines[i]);
    while (width <= kWidestTerminal && lines[i].size() == width && i + 1 < lines.size() && IsRestOfLine(lines[i + 1])) {
      line += lines[++i];
    }
    if (!visit(line, number)) return;
  }
}

std::string_view WithoutMargin(std::string_view line) {
  while (!line.empty()) {
    const size_t word = std::min(line.find(' '), line.size());
    const bool is_time = word > 10 && line[4] == '-' && line[10] == 'T';
    const bool is_count = line.starts_with("#PLATFORMS") || line.starts_with("#DEVICES") || line.starts_with("#OFF");
    if (is_count || line[0] == '_' || std::isalpha(static_cast<unsigned char>(line[0])) != 0) break;
    const size_t tag = line[0] == '[' ? std::min(line.find(']'), line.size() - 1) + 1 : 1;
    line.remove_prefix(is_time && line[0] != '[' ? word : tag);
  }
  return line;
}

bool ContinueExtensions(AnswerText& list, std::string_view line, bool after_gap) {
  const std::string words = Squeezed(line.substr(std::min(line.size(), line.find_first_not_of(" >#/*|"))));
  const std::vector<std::string> names = SplitWords(words);
  const auto is_name = [](std::string_view name) {
    return name.starts_with(std::string_view("cl").substr(0, name.size()));
  };
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ' '; };
  if (names.empty() || !std::ranges::all_of(words, in_name) || !std::all_of(names.begin() + 1, names.end(), is_name)) {
    return false;
  }
  const bool starts_name = words.starts_with("cl_") || words.starts_with("cles_");
  // A word of the text around the output is not the end of a name.
  const bool is_prose = names.size() == 1 && (after_gap || std::isupper(static_cast<unsigned char>(words[0])) != 0);
  if (!starts_name && is_prose) return false;
  list.text += Format("{}{}", starts_name ? " " : "", words);
  RequireShort(list);
  return true;
}

}  // namespace cltape::sim
