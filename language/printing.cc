#include "language/printing.h"

#include <algorithm>

#include "base/bytes/raw.h"
#include "language/lexer.h"

namespace cltape {

bool TextMayPrint(std::string_view text) {
  const std::string joined = WithLinesJoined(text);
  if (joined.find("printf") == std::string::npos) return false;
  const auto prints = [](const std::vector<SourceToken>& tokens) {
    return std::ranges::any_of(tokens, [](const SourceToken& token) { return token.text.ends_with("printf"); });
  };
  return prints(CodeTokens(joined)) || std::ranges::any_of(Directives(joined), prints, &Directive::operands);
}

bool BinaryMayPrint(std::string_view binary) {
  constexpr uint32_t kSpirvMagic = 0x07230203;
  // Other formats name the function, or the buffer that it writes to.
  if (ValueIn<uint32_t>(binary) != kSpirvMagic) return binary.find("printf") != std::string_view::npos;
  constexpr uint32_t kOpExtInst = 12;
  constexpr uint32_t kPrintf = 184;  // In the instruction set OpenCL.std.
  constexpr size_t kHeaderWords = 5;
  const std::vector words = ElementsIn<uint32_t>(binary);
  for (size_t at = kHeaderWords; at + 4 < words.size(); at += std::max(words[at] >> 16, 1U)) {
    if ((words[at] & 0xffff) == kOpExtInst && words[at + 4] == kPrintf) return true;
  }
  return false;
}

}  // namespace cltape
