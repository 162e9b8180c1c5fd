#include "analysis/reproducer/cpp_syntax.h"

#include <bit>
#include <cctype>
#include <cmath>
#include <optional>

#include "base/text/text.h"

namespace cltape::cpp {
namespace {

using ElementKind = ElementType::Kind;

template <typename Real>
std::optional<std::string> RealLiteral(Real value, const char* suffix) {
  if (!std::isnormal(value) && value != 0) return std::nullopt;
  const std::string text = Format("{}", value);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + suffix;
}

// None for a value that has no literal, or none that every compiler reads exactly.
std::optional<std::string> ElementLiteral(std::string_view bytes, ElementType type) {
  if (type.kind == ElementKind::kFloat) {
    if (type.size == sizeof(float)) return RealLiteral(ElementAt<float>(bytes), "f");
    return type.size == sizeof(double) ? RealLiteral(ElementAt<double>(bytes), "") : std::nullopt;
  }
  const auto bits = ElementAt<uint64_t>(bytes);
  if (type.kind != ElementKind::kSigned) return Integer(bits);
  const uint64_t sign = uint64_t{1} << (8 * type.size - 1);
  const auto number = static_cast<int64_t>((bits ^ sign) - sign);
  return number == INT64_MIN ? "CL_LONG_MIN" : std::to_string(number);
}

// The bits of a small integer make a denormal, and those of a negative one a NaN.
ElementType GuessType(std::string_view bytes) {
  const auto plausible = [](double real) { return std::abs(real) > 1e-20 && std::abs(real) < 1e20; };
  if (bytes.size() % sizeof(float) != 0) return {ElementKind::kUnsigned, 1};
  if (bytes.size() == sizeof(double)) {
    return {plausible(ElementAt<double>(bytes)) ? ElementKind::kFloat : ElementKind::kSigned, sizeof(double)};
  }
  bool real = false;
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    if (ElementAt<uint32_t>(bytes.substr(at)) == 0) continue;
    real = plausible(ElementAt<float>(bytes.substr(at)));
    if (!real) break;
  }
  return {real ? ElementKind::kFloat : ElementKind::kSigned, sizeof(float)};
}

}  // namespace

std::string Literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '?') {  // Two question marks can start a trigraph.
      literal += {'\\', c};
    } else if (c == '\n') {
      literal += "\\n";
    } else if (c >= ' ' && c <= '~') {
      literal += c;
    } else {
      literal += Format("\\{:03o}", static_cast<unsigned char>(c));
    }
  }
  return literal + '"';
}

std::string Identifier(std::string_view text) {
  constexpr size_t kMaxLength = 40;
  std::string name;
  for (const char c : text) {
    if (name.size() < kMaxLength && c > ' ' && c <= '~' && (std::isalnum(c) != 0 || c == '_')) name += c;
  }
  return name;
}

std::string Integer(uint64_t number) { return std::to_string(number) + (number > INT64_MAX ? "u" : ""); }

std::string ScalarName(ElementType type) {
  if (type.kind == ElementKind::kSignedNormalized) type.kind = ElementKind::kSigned;
  if (type.kind == ElementKind::kUnsignedNormalized) type.kind = ElementKind::kUnsigned;
  return ToString(type);
}

Constant ConstantOf(std::string_view bytes, ElementType type) {
  if (type.kind == ElementKind::kUnknown || bytes.size() % type.size != 0) type = GuessType(bytes);
  std::vector<std::string> items;
  for (size_t at = 0; at < bytes.size(); at += type.size) {
    const std::optional<std::string> item = ElementLiteral(bytes.substr(at, type.size), type);
    if (!item) return ConstantOf(bytes, {ElementKind::kUnsigned, type.size});
    items.push_back(*item);
  }
  const std::string name = "cl_" + ScalarName(type);
  if (items.size() == 1) return {Format("One<{}>({})", name, items[0]), Format("sizeof({})", name)};
  return {Format("Array<{}>({})", name, Braced(items)), Format("{} * sizeof({})", items.size(), name)};
}

std::string Braced(const std::vector<std::string>& items) { return '{' + Join(items, ", ") + '}'; }

std::string Wrapped(std::string_view statement) {
  constexpr size_t kWidth = 120;
  constexpr size_t kShortList = 60;  // One that is no longer stays on a line.
  std::string text = "  ";
  size_t line_start = 0;
  size_t word_start = 0;
  bool quoted = false;
  for (size_t i = 0; i < statement.size(); ++i) {
    if (quoted && statement[i] == '\\') {
      ++i;
    } else if (statement[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && statement[i] == '{') {
      const size_t stop = statement.substr(i, kShortList).find_first_of("\"}");
      if (stop != std::string_view::npos && statement[i + stop] == '}') i += stop;
    }
    const std::string_view rest = statement.substr(i);
    if (rest.size() > 1 && (quoted || (!rest.starts_with(", ") && !rest.starts_with(").")))) continue;
    std::string_view word = statement.substr(word_start, i + 1 - word_start);
    if (word_start > 0 && text.size() - line_start + word.size() > kWidth) {
      line_start = text.size() + 1;
      text += "\n      ";
      if (word.starts_with(' ')) word.remove_prefix(1);
    }
    text += word;
    word_start = i + 1;
  }
  return text + '\n';
}

}  // namespace cltape::cpp
