#include "simulator/kernels/opencl_c/program_code.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/bytes/hash.h"
#include "base/text/text.h"
#include "language/includes.h"
#include "language/local_headers.h"
#include "language/spirv.h"

namespace cltape::sim {
namespace {

// A binary is this line, then numbers and texts, then a hash of all that. A number is a line of digits, and a text
// is its size and then its bytes.
constexpr std::string_view kBinarySignature = "cltape simulator binary 1\n";
constexpr size_t kBinaryHashSize = 16;

std::string BinaryHash(std::string_view bytes) { return Format("{:016x}", Checksum(bytes)); }

class BinaryReader {
 public:
  explicit BinaryReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t Number() {
    uint64_t number = 0;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number).ptr;
    rest_.remove_prefix(end - rest_.data());
    good_ = good_ && Take(1) == "\n";
    return good_ ? number : 0;
  }
  std::string Text() { return std::string(Take(Number())); }

  bool good() const { return good_; }
  bool AtEnd() const { return good_ && rest_.empty(); }

 private:
  std::string_view Take(uint64_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    good_ = good_ && taken.size() == size;
    return taken;
  }

  std::string_view rest_;
  bool good_ = true;
};

}  // namespace

TranslationUnit TranslationUnit::Read(std::string_view source, BuildOptions options,
                                      const std::vector<SourceFile>& embedded) {
  BuildFiles build(std::string(WithoutByteOrderMark(source)), options.Split());
  for (const SourceFile& header : embedded) build.Embed(header.name, header.text);
  // A simulated device looks in the working folder last.
  FindIncludes(build, [search = SearchFolders()](BuildFiles& files, const HeaderLookup& lookup) {
    std::vector<size_t> found = search(files, lookup);
    found.resize(std::min<size_t>(found.size(), 1));
    return found;
  });
  LocalHeaders local = Localize(build);
  const bool copies_suffice = local.doubt.empty() && build.unresolved.empty();
  if (!local.doubt.empty()) local = {};
  TranslationUnit unit{WithLocalNames(build.files[0].text, local.names), std::move(options), {}};
  if (copies_suffice) {
    // Folders often have a new name in each run, and would change the binary and miss the driver's cache.
    std::erase_if(unit.options.words, [](const std::string& word) { return word.starts_with("-I"); });
  } else {
    for (const SourceFile& header : embedded) unit.headers.emplace(header.name, header.text);
  }
  for (const auto& [name, file] : local.files)
    unit.headers[name] = Format("#line 1 {}\n{}\n", Quote(file.name), WithoutByteOrderMark(file.text));
  for (const SourceFile& file : build.files) {
    if (!file.path.empty()) unit.paths.emplace(std::filesystem::path(file.name).lexically_normal(), file.path);
  }
  return unit;
}

std::string ProgramCode::Encode() const {
  std::string bytes(kBinarySignature);
  const auto number = [&](uint64_t value) { bytes += Format("{}\n", value); };
  const auto text = [&](const std::string& value) { bytes += Format("{}\n{}", value.size(), value); };
  number(type);
  text(device);
  number(units.size());
  for (const TranslationUnit& unit : units) {
    text(unit.source);
    number(unit.options.words.size());
    for (const std::string& word : unit.options.words) text(word);
    number(unit.headers.size());
    for (const auto& [name, content] : unit.headers) {
      text(name);
      text(content);
    }
  }
  return bytes + BinaryHash(bytes);
}

std::optional<ProgramCode> ProgramCode::Decode(std::string_view binary) {
  if (!binary.starts_with(kBinarySignature) || binary.size() < kBinarySignature.size() + kBinaryHashSize) return {};
  const std::string_view hashed = binary.substr(0, binary.size() - kBinaryHashSize);
  if (!binary.ends_with(BinaryHash(hashed))) return {};
  BinaryReader reader(hashed.substr(kBinarySignature.size()));
  ProgramCode code;
  code.type = reader.Number();
  code.device = reader.Text();
  for (uint64_t units = reader.Number(); units > 0 && reader.good(); --units) {
    TranslationUnit& unit = code.units.emplace_back();
    unit.source = reader.Text();
    for (uint64_t n = reader.Number(); n > 0 && reader.good(); --n) unit.options.words.push_back(reader.Text());
    for (uint64_t n = reader.Number(); n > 0 && reader.good(); --n) {
      std::string& content = unit.headers[reader.Text()];
      content = reader.Text();
    }
  }
  if (!reader.AtEnd() || code.units.empty()) return {};
  return code;
}

std::string ProgramCode::Text() const {
  std::string text;
  for (const TranslationUnit& unit : units) {
    for (const auto& [name, content] : unit.headers) text += content + "\n;\n";
    if (!IsSpirv(unit.source)) text += unit.source + "\n;\n";
  }
  return text;
}

bool ProgramCode::HasSpirv() const { return std::ranges::any_of(units, IsSpirv, &TranslationUnit::source); }

bool ProgramCode::AnyUnitHas(std::string_view option) const {
  return std::ranges::any_of(units, [&](const TranslationUnit& unit) { return unit.options.Has(option); });
}

}  // namespace cltape::sim
