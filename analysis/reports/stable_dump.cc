#include "analysis/reports/stable_dump.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/reports/narrator.h"
#include "analysis/text/text_data.h"
#include "analysis/walk/record_walk.h"
#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "language/build_files.h"
#include "model/program/program_text.h"
#include "recorder/data/build_inputs.h"

namespace cltape {
namespace {

// Which thread runs a callback, and which of two threads makes its first call or object first, is chance. So each
// thread and each callback is a part with its own names for objects, and the parts are sorted.
class StableProcess {
 public:
  StableProcess(const TraceReader& trace, size_t process) : trace_(trace), late_(trace, process) {
    if (const std::optional<Ending>& ending = trace.ending()) {
      for (const Unchecked& unchecked : ending->unchecked) {
        if (unchecked.process == process) unchecked_.emplace(unchecked.call, unchecked.purpose, unchecked.slot);
      }
    }
    FollowRecords(trace, process, model_, [&](const Record& record, const Step&) {
      Add(record);
      return true;
    });
  }

  std::string Text() const {
    std::vector<std::string> texts;
    for (const auto& [thread, parts] : open_) {
      for (const Part& part : parts) {
        if (!part.text.empty()) texts.push_back((&part == parts.data() ? "thread\n" : "callback\n") + part.text);
      }
    }
    texts.insert(texts.end(), closed_.begin(), closed_.end());
    // Threads first.
    std::ranges::sort(texts, {},
                      [](const std::string& text) { return std::pair(text[0] != 't', std::string_view(text)); });
    return Join(texts, "");
  }

 private:
  struct Part {
    std::string text;
    std::map<ObjectName, uint64_t> numbers;
    std::array<uint64_t, kObjectKindCount> counts = {};
  };

  void Add(const Record& record) {
    std::vector<Part>& parts = open_[record.thread];
    if (parts.empty()) parts.emplace_back();
    if (const auto* call = std::get_if<TracedCall>(&record.body)) AddCall(*call, parts.back());
    if (std::holds_alternative<CallbackBegin>(record.body)) parts.emplace_back();
    if (std::holds_alternative<CallbackEnd>(record.body) && parts.size() > 1) {
      if (!parts.back().text.empty()) closed_.push_back("callback\n" + parts.back().text);
      parts.pop_back();
    }
  }

  // Replay doesn't compare how often these are made, or in what order.
  static bool IsIncidental(const TracedCall& call) {
    const Category category = call.info().category;
    return category == Category::kQuery || category == Category::kRetain || category == Category::kRelease ||
           call.function == Function::kFlush;
  }

  void AddCall(TracedCall call, Part& part) {
    if (IsIncidental(call)) return;
    const Labeler label = [&](ObjectName name) {
      const auto [entry, added] = part.numbers.try_emplace(name);
      if (added) entry->second = ++part.counts.at(static_cast<size_t>(name.kind));
      return ToString({name.kind, entry->second}) + model_.Label(name).substr(ToString(name).size());
    };
    std::string beneath;
    const auto is_unchecked = [&](Purpose purpose, uint32_t slot) {
      return unchecked_.contains({call.number, purpose, slot});
    };
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      // FormatCall() shortens what is long.
      Value& value = call.arguments[i];
      const Role role = call.info().parameters[i].role;
      if (role == Role::kArgument && is_unchecked(Purpose::kNone, 0)) value = {.type = Value::Type::kPointer};
      if (role == Role::kOptions) value.bytes = WithoutIncludePaths(value.bytes);
      if (value.bytes.size() <= kAlwaysShown) continue;
      const bool is_text = role == Role::kOptions || role == Role::kText;
      if (is_text && value.bytes.size() <= kTextAlwaysShown) continue;
      beneath += Format("    {} {}\n", call.info().parameters[i].name,
                        is_text ? Quote(value.bytes) : Hex(value.bytes, value.bytes.size()));
    }
    part.text += "  " + FormatCall(call, label, DeclaredTypes(call, model_.objects()));
    for (const Transfer& announced : call.transfers) {
      if (HoldsAnswers(announced)) continue;
      const Transfer& transfer = IsInput(announced.purpose) ? late_.Settled(call.number, announced) : announced;
      const bool is_text = transfer.purpose == Purpose::kSource || transfer.purpose == Purpose::kHeader;
      if (is_text && !trace_.header().no_data) {
        const std::string& name = transfer.name;
        if (!name.empty()) beneath += Format("    header {}\n", Quote(WithoutAbsoluteFolder(name)));
        std::ostringstream lines;
        text::WriteTextLines(WithoutIncludeFolders(trace_.Read(transfer.data)), lines);
        beneath += lines.str();
      } else if (is_text || (transfer.purpose == Purpose::kUpload && transfer.slot == 0)) {
        const bool varies = is_unchecked(transfer.purpose, transfer.slot) || !transfer.feeds.empty();
        part.text += Format(" [{}: {}]", ToString(transfer.purpose),
                            varies ? ByteSize(transfer.data.size) : NarrateContents(transfer));
      }
    }
    part.text += '\n' + beneath;
  }

  static constexpr size_t kAlwaysShown = 32;
  static constexpr size_t kTextAlwaysShown = 200;

  const TraceReader& trace_;
  Model model_;
  std::set<std::tuple<uint64_t, Purpose, uint32_t>> unchecked_;
  LateTransfers late_;
  std::map<uint32_t, std::vector<Part>> open_;  // Of each thread: itself, then the callbacks that it is in.
  std::vector<std::string> closed_;
};

}  // namespace

void WriteStableDump(const TraceReader& trace, std::ostream& out) {
  std::vector<std::string> processes;
  processes.reserve(trace.processes().size());
  for (size_t i = 0; i < trace.processes().size(); ++i) {
    processes.push_back(
        Format("\nprocess {}\n{}", Escaped(trace.processes()[i].program), StableProcess(trace, i).Text()));
  }
  std::ranges::sort(processes);
  for (const std::string& process : processes) out << process;
}

}  // namespace cltape
