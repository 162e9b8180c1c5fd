#include "engine/run/program/program.h"

#include <algorithm>

#include "base/os/draft_file.h"
#include "base/os/user_files.h"
#include "base/text/parse.h"
#include "base/text/text.h"

namespace cltape::engine {
namespace {

std::string WithoutControls(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text;
}

// "<source-2>" becomes "saxpy-2.cl".
std::string ShownName(const std::string& file, const std::string& kernel) {
  const size_t stem = UnnamedFile(0).size() - 1;
  return IsUnnamedFile(file) ? kernel + file.substr(stem, file.size() - stem - 1) + ".cl" : WithoutControls(file);
}

// A source that a macro has made into a string is all one line. Of that, the part around the column.
std::string Excerpt(std::string_view line, size_t column) {
  constexpr size_t kLongest = 200;
  const auto at_character = [&](size_t at) {
    while (at < line.size() && (line[at] & 0xc0) == 0x80) ++at;
    return std::min(at, line.size());
  };
  const size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
  const bool whole = line.size() - indent <= kLongest;
  const size_t begin = whole ? indent : at_character(std::max(indent + kLongest / 3, column) - kLongest / 3);
  const size_t end = at_character(begin + kLongest);
  return WithoutControls(
      Format("{}{}{}", begin > indent ? "..." : "", line.substr(begin, end - begin), end < line.size() ? "..." : ""));
}

std::vector<std::string_view> LinesOf(const Passage& passage) {
  std::vector<std::string_view> lines = SplitAt(passage.text, '\n');
  lines.pop_back();
  return lines;
}

}  // namespace

Kernel::Kernel(const Program& program, std::string name, KernelReply reply, bool for_debugger)
    : program(program),
      name(std::move(name)),
      facts(std::move(reply.facts)),
      for_debugger(for_debugger),
      code(reply.library, for_debugger),
      entry(reinterpret_cast<Entry>(code.Find(kEntrySymbol))),
      row_entry(reinterpret_cast<RowEntry>(code.Find(kRowEntrySymbol))),
      constants(static_cast<char* const*>(code.Find(kConstantsSymbol))) {}

SourceLine Kernel::LineOf(uint32_t site) const {
  return program.LineAt(facts.locations[facts.sites[site].location], name);
}

Program::Program(const Compiler& compiler, const BuildRequest& request, std::map<std::string, std::string> paths)
    : compiler_(compiler),
      built_(compiler.Build(request)),
      digest_(Hash(built_.bitcode)),
      memory_(built_.variables, request.address_bits),
      paths_(std::move(paths)) {
  for (const Unit& unit : request.units) identity_ += ToString(Hash(unit.source));
}

const Kernel& Program::Load(KernelRequest request) {
  const std::string name = request.kernel;
  const bool for_debugger = request.for_debugger;
  std::unique_ptr<Kernel>& kernel = kernels_[name];
  if (kernel) return *kernel;
  try {
    if (for_debugger) request.paths = PlaceFiles(CacheFolder() / "sources", name);
  } catch (const FileError& error) {
    Warn(Format("warning: a debugger will not find the source of kernel {}: {}", Quote(name), error.what()));
  }
  KernelReply reply = compiler_.Compile(std::move(request), built_.bitcode, digest_);
  if (!reply.unsupported.empty()) throw Error("it uses " + reply.unsupported);
  kernel = std::make_unique<Kernel>(*this, name, std::move(reply), for_debugger);
  return *kernel;
}

SourceLine Program::LineAt(const Location& at, const std::string& kernel) const {
  SourceLine line{ShownName(at.file, kernel), at.line};
  for (const Passage& passage : built_.passages) {
    if (passage.file != at.file || at.line < passage.first_line) continue;
    const std::vector<std::string_view> lines = LinesOf(passage);
    if (at.line - passage.first_line >= lines.size()) continue;
    line.text = Excerpt(lines[at.line - passage.first_line], at.column);
    if (std::ranges::count(passage.functions, at.function) != 0) break;
  }
  return line;
}

std::map<std::string, std::string> Program::PlaceFiles(const std::filesystem::path& folder,
                                                       const std::string& kernel) const {
  constexpr size_t kMostLines = 10'000'000;  // A #line can name any number.
  std::map<std::string, std::vector<std::string_view>> files;
  for (const Passage& passage : built_.passages) {
    const std::vector<std::string_view> own = LinesOf(passage);
    if (passage.first_line == 0 || passage.first_line > kMostLines || own.front().starts_with("#line 1 \"")) continue;
    std::vector<std::string_view>& lines = files[passage.file];
    lines.resize(std::max(lines.size(), passage.first_line - 1 + own.size()));
    std::ranges::copy(own, lines.begin() + passage.first_line - 1);
  }
  std::map<std::string, std::string> paths;
  for (const auto& [name, lines] : files) {
    std::error_code missing;
    const std::filesystem::path real =
        std::filesystem::canonical(paths_.contains(name) ? paths_.at(name) : name, missing);
    if (std::filesystem::is_regular_file(real, missing) && WithoutControls(real) == real) {
      paths[name] = real;
      continue;
    }
    std::string text;
    for (const std::string_view line : lines) text.append(line).push_back('\n');
    const std::filesystem::path own = std::filesystem::absolute(folder) / ToString(Hash(text)).substr(0, 12);
    const std::string base = std::filesystem::path(ShownName(name, kernel)).filename();
    const std::string& path = paths[name] =
        own / (base.find_first_not_of('.') != std::string::npos ? base : "source.cl");
    if (std::filesystem::exists(path, missing)) continue;
    std::filesystem::create_directories(own, missing);
    DraftFile draft(path, path);
    draft.file().WriteAt(0, text);
    draft.Install();
  }
  return paths;
}

}  // namespace cltape::engine
