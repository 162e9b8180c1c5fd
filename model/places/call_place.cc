#include "model/places/call_place.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include "base/os/forks.h"
#include "base/os/memory/reachable.h"
#include "base/os/process.h"
#include "base/os/shared_library.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/own_calls.h"

namespace cltape {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFramesShown = 3;

constinit thread_local int scopes_without_places = 0;

bool IsUsersFile(std::string_view file) {
  constexpr std::array kSystem = {"/usr/include/",  "/usr/lib", "/usr/local/include/",
                                  "/usr/local/lib", "/lib/",    "/lib64/"};
  constexpr std::array kAnywhere = {"/site-packages/",  "/dist-packages/", "/lib/python3", "/include/c++/",
                                    "/include/cltape/", "/lib/cltape/",    "/CL/"};
  const std::string path = fs::path(file).lexically_normal();
  // Python names code that it has no file for as "<string>".
  return !path.empty() && !path.starts_with('<') &&
         std::ranges::none_of(kSystem, [&](const char* folder) { return path.starts_with(folder); }) &&
         std::ranges::none_of(kAnywhere, [&](const char* folder) { return path.find(folder) != std::string::npos; });
}

// "ns::Mean" for "float ns::Mean<float>(std::span<float>) const". A lambda goes by the function that it is in.
std::string BareName(std::string_view function) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (size_t at = 0; at < function.size(); ++at) {
    const char c = function[at];
    if (function.substr(at).starts_with(kUnnamed)) {
      at += kUnnamed.size() - 1;
    } else if (depth == 0 && (c == '(' || c == '[' || c == '.' || name.ends_with("operator"))) {
      break;
    } else if (c == '<' || c == '>') {
      depth += c == '<' ? 1 : -1;
    } else if (depth == 0) {
      c == ' ' ? name.clear() : name.push_back(c);
    }
  }
  return name;
}

// From the innermost to the last before a framework, an interpreter or the start of the program.
std::vector<Frame> UsersFrames(const NativeStack& stack) {
  const std::vector<Module> modules = LoadedModules();
  const void* own_code = reinterpret_cast<const void*>(&UsersFrames);
  std::vector<Frame> frames;
  for (const uintptr_t address : stack) {
    const auto module = std::ranges::find_if(
        modules, [&](const Module& one) { return one.Contains(reinterpret_cast<const void*>(address)); });
    if (module == modules.end()) continue;
    if (module->Contains(PythonInterpreter())) break;
    const std::string file = module->path.empty() ? ExecutablePath().string() : module->path;
    const bool is_drop_in = module->Contains(own_code) && fs::path(file).filename().native().starts_with("libOpenCL");
    if (is_drop_in || !IsUsersFile(file)) continue;
    const std::string symbol = BareName(SymbolAt(address));
    if (symbol.starts_with("testing::") || symbol == "_start") break;
    if (symbol.starts_with("cltape::")) continue;
    std::vector<Frame> found = SourceFramesAt(address);
    if (found.empty() && !symbol.empty() && !symbol.starts_with("std::") && !symbol.starts_with("cl::"))
      frames.push_back({symbol + "()", fs::path(file).filename()});
    if (!found.empty() && !symbol.empty()) found.back().function = symbol;  // With -g1, Clang names only inlined ones.
    for (const Frame& frame : found) {
      if (IsUsersFile(frame.file)) frames.push_back({BareName(frame.function) + "()", frame.file, frame.line});
    }
    if (frames.size() >= kFramesShown) break;
  }
  return frames;
}

std::string OnOneLine(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, '?');
  return text;
}

// From the working folder if the file is in that.
std::string Shown(const Frame& frame) {
  std::error_code gone;
  const fs::path file = fs::path(frame.file).lexically_normal();
  const fs::path inside = file.lexically_relative(fs::current_path(gone));
  const std::string name = inside.empty() || *inside.begin() == ".." ? file : inside;
  std::string text = frame.line == 0 ? Format("{} of {}, which was built without -g", frame.function, frame.file)
                                     : Format("{}:{}, in {}", name, frame.line, frame.function);
  return OnOneLine(std::move(text));
}

struct PlaceTexts {
  GlobalMutex mutex;
  std::map<std::pair<const NativeStack*, const PythonStack*>, std::string> texts;
};

}  // namespace

CallPlace CallPlace::Here(Function function) {
  CallPlace place;
  if (OwnCalls::active() || scopes_without_places != 0) return place;
  place.native_ = CaptureNativeStack(static_cast<uint32_t>(function));
  place.python_ = CapturePythonStack(IsUsersFile, kFramesShown);
  return place;
}

const std::string& CallPlace::Text() const {
  static auto& known = NewUnscanned<PlaceTexts>();
  std::unique_lock lock(known.mutex);
  if (const auto found = known.texts.find({native_, python_}); found != known.texts.end()) return found->second;
  lock.unlock();
  std::vector<Frame> frames = native_ != nullptr ? UsersFrames(*native_) : std::vector<Frame>();
  if (python_ != nullptr) {
    // A line of the script says more than an extension's function that has none.
    std::erase_if(frames, [](const Frame& frame) { return frame.line == 0; });
    frames.resize(std::min(frames.size(), kFramesShown - 1));
    frames.insert(frames.end(), python_->begin(), python_->end());
  }
  const bool has_lines = std::ranges::any_of(frames, [](const Frame& frame) { return frame.line != 0; });
  std::vector<std::string> lines;
  for (const Frame& frame : frames) {
    if (has_lines ? frame.line != 0 && lines.size() < kFramesShown : lines.empty()) lines.push_back(Shown(frame));
  }
  lock.lock();
  return known.texts.emplace(std::pair(native_, python_), Join(lines, "\n")).first->second;
}

WithoutPlaces::WithoutPlaces() { ++scopes_without_places; }
WithoutPlaces::~WithoutPlaces() { --scopes_without_places; }

std::string PlaceLines(std::string_view caption, std::string_view place_text) {
  if (place_text.empty()) return {};
  const std::string first = Format("{} at", caption);
  std::string lines;
  for (const std::string_view frame : SplitAt(place_text, '\n'))
    lines += Format("\n  {:>{}}  {}", lines.empty() ? first : "from", first.size(), OnOneLine(std::string(frame)));
  return lines;
}

namespace {

size_t SlotOfCall(uint64_t number) {
  constexpr uint64_t kKept = uint64_t{1} << 17;
  return number < kKept ? number : kKept + number % kKept;
}

}  // namespace

void CallPlaces::Note(uint64_t number, const CallPlace& place) {
  const size_t slot = SlotOfCall(number);
  if (slot >= places_.size()) places_.resize(slot + 1);
  places_[slot] = {number, place};
}

std::string CallPlaces::LinesFor(std::string_view text) const {
  return PlaceLinesFor(text, [&](uint64_t number) {
    const size_t slot = SlotOfCall(number);
    return slot < places_.size() && places_[slot].first == number ? places_[slot].second.Text() : "";
  });
}

std::string PlaceLinesFor(std::string_view text, const std::function<std::string(uint64_t)>& place_text) {
  constexpr std::string_view kWord = "call ";
  std::set<uint64_t> done = {0};
  std::string lines;
  for (size_t at = text.find(kWord); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
    uint64_t number = 0;
    std::from_chars(text.data() + at + kWord.size(), text.data() + text.size(), number);
    if (done.insert(number).second) lines += PlaceLines(Format("call {}", number), place_text(number));
  }
  return lines;
}

}  // namespace cltape
