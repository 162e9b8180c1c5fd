#include "analysis/reproducer/cpp_export.h"

#include <array>
#include <cctype>
#include <map>
#include <optional>
#include <unordered_set>
#include <utility>
#include <variant>

#include "analysis/plan/plan.h"
#include "analysis/reproducer/cpp_calls.h"
#include "analysis/reproducer/cpp_folder.h"
#include "analysis/reproducer/cpp_program.h"
#include "analysis/reproducer/cpp_syntax.h"
#include "analysis/walk/printed_text.h"
#include "analysis/walk/record_walk.h"
#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "model/state/model.h"

namespace cltape::cpp {
namespace {

[[noreturn]] void TooLong(const TraceReader& trace, uint64_t limit, std::string_view what) {
  throw Error(
      Format("{} is too long for a C++ program: the limit is {} {}. Cut out one call first, with "
             "cltape extract --call N",
             trace.path(), limit, what));
}

std::string RangeList(const Ranges& ranges) {
  std::vector<std::string> items;
  for (const Range range : ranges) items.push_back(Format("{{{}, {}}}", range.offset, range.size));
  return Braced(items);
}

// call 31, buffer#3, argument 1 (dst) of kernel "blur"
std::string Subject(const plan::Check& check) {
  std::string text = Format("call {} ({}), {}", check.call, Info(check.function).name, ToString(check.object));
  if (check.writer.launch == 0) return text;
  text += check.writer.argument >= kFirstIndirectSlot ? ", reached by" : Format(", argument {}", check.writer.argument);
  if (!check.writer.argument_name.empty()) text += Format(" ({})", Identifier(check.writer.argument_name));
  text += Format("{} kernel {}", check.writer.argument >= kFirstIndirectSlot ? "" : " of", Quote(check.writer.kernel));
  return check.writer.launch == check.call ? text : Format("{} in call {}", text, check.writer.launch);
}

class ActionPrinter {
 public:
  explicit ActionPrinter(Folder& folder) : folder_(folder), calls_(folder, variables_) {}

  void operator()(const plan::Allocate& block) {
    blocks_.insert(block.area);
    program_.Add(Format("{} = Allocate({}{});", variables_.Of(block.area), Integer(block.size),
                        block.marked ? ", unwritten" : ""));
  }

  void operator()(const plan::Free& block) {
    if (blocks_.erase(block.area) == 0) return;
    program_.Add(Format("Free({});", variables_.Of(block.area)));
    program_.Add({});
  }

  void operator()(const plan::Call& call) {
    const Category category = call.record.info().category;
    if (call.record.info().Has(Role::kCode)) program_.Add({});
    for (const std::string& statement : calls_.Statements(call)) program_.Add(statement);
    if (IsLaunch(call.record.function)) ++summary_.launches;
    if (IsLaunch(call.record.function) || category == Category::kBuild) program_.Add({});
  }

  void operator()(const plan::Put& put) {
    const std::string bytes = BytesOf("data/input_" + variables_.Of(put.place.area), put.data, put.relocations);
    inputs_.insert(IdentityOf(put.data));
    const bool whole = put.to == 0 && put.part == Range{0, put.data.size};
    program_.Add(
        Format("Put({}, {}{});", PlaceOf(put.place), bytes,
               whole ? "" : Format(", /*from=*/{}, /*size=*/{}, /*to=*/{}", put.part.offset, put.part.size, put.to)));
  }

  void operator()(const plan::Check& check) {
    if (!check.expected) return;
    if (check.unless_equal) return (*this)(*check.unless_equal);
    ++summary_.checks;
    checks_an_output_ |=
        summary_.launches != 0 && check.baseline != check.expected && !inputs_.contains(IdentityOf(*check.expected));
    checks_a_launch_ |= summary_.launches != 0;
    const Region& region = check.in_object;
    const bool aligned = (region.offset | region.width) % check.type.size == 0;
    std::string element = ScalarName(aligned ? check.type : ElementType{});
    element[0] = static_cast<char>(std::toupper(element[0]));
    const bool line = region.span().size == region.size();
    const std::string stem = Format("data/call{}_{}", check.call, variables_.Of(check.object));
    std::string text =
        Format("Expect({}, k{}, {})", Literal(Subject(check) + (line ? "" : ", counted in the rectangle")), element,
               BytesOf(stem + "_expected", *check.expected, check.relocations));
    if (line && region.offset != 0) text += Format(".From({})", region.offset);
    if (!check.ignored.empty()) text += Format(".Ignoring({})", RangeList(check.ignored));
    if (!check.unset.empty()) {
      constexpr std::array kStrays = {"", ", Stray::kUnknown", ", Stray::kWritten"};
      text += Format(".MaybeUnwritten({}{})", RangeList(check.unset), kStrays.at(static_cast<size_t>(check.stray)));
    }
    if (!check.unset.empty() && check.baseline && check.baseline->size == check.expected->size) {
      text += Format(".Before({})", BytesOf(stem + "_before", *check.baseline, check.baseline_relocations));
    }
    program_.Add(Format("{}.In({});", text, PlaceOf(check.place)));
  }

  void operator()(const plan::Omission& omission) { omission.AddTo(omissions_); }

  size_t statements() const { return program_.statements(); }

  CppExport Finish(const TraceReader& trace, bool prints) {
    Recording recording{.launches = summary_.launches, .prints = prints};
    if (summary_.launches != 0 ? !checks_a_launch_ : summary_.checks == 0) {
      recording.doubt = "the recording has no results to compare";
    }
    if (prints)
      summary_.omissions.emplace_back("a comparison of what the kernels print, which only cltape rerun makes");
    if (prints && !checks_an_output_) recording.doubt = "the kernels' only result is the text that they print";
    for (const auto& [reason, sum] : omissions_) {
      summary_.omissions.push_back(sum.Text());
      if (sum.may_hide_fault) recording.doubt = "a fault could hide in " + sum.Text();
    }
    recording.omissions = summary_.omissions;
    std::vector<std::string> devices;
    for (const DeviceInfo& device : trace.devices()) {
      devices.push_back(Format("{} ({}), driver {}", device.name, device.platform, device.driver_version));
    }
    recording.devices = devices.empty() ? "no device" : Join(devices, "; ");
    program_.Write(folder_, variables_, recording);
    return summary_;
  }

 private:
  std::string BytesOf(const std::string& stem, const Data& data, const std::vector<Relocation>& relocations) {
    std::string text = Format("Bytes({}, {})", Literal(folder_.WriteOnce(stem, data)), data.size);
    std::map<ObjectName, std::vector<std::string>> offsets;
    for (const Relocation& relocation : relocations) {
      if (relocation.target.kind != ObjectKind::kSvm && relocation.target.kind != ObjectKind::kBuffer) {
        throw Error(Format("the trace has a pointer into {}, which is not SVM", ToString(relocation.target)));
      }
      offsets[relocation.target].push_back(Integer(relocation.offset));
    }
    for (const auto& [svm, list] : offsets)
      text += Format(".PointingInto({}, {})", variables_.AddressOf(svm), Braced(list));
    return text;
  }

  std::string PlaceOf(const plan::Place& place) {
    const Region& region = place.region;
    std::string start = variables_.Of(place.area);
    if (region.offset != 0) start += Format(" + {}", region.offset);
    if (!place.mapped_image && region.span().size == region.size()) return start;
    const auto [row_pitch, slice_pitch] = place.mapped_image
                                              ? calls_.Pitches(place.area)
                                              : std::pair(Integer(region.row_pitch), Integer(region.slice_pitch));
    return Format("Place({}, /*row_size=*/{}, /*rows=*/{}, /*row_pitch=*/{}, /*slice_pitch=*/{})", start, region.width,
                  region.rows, row_pitch, slice_pitch);
  }

  Folder& folder_;
  Variables variables_;
  CallPrinter calls_;
  Program program_;
  std::unordered_set<plan::Area> blocks_;
  std::map<std::string, plan::Omission> omissions_;
  CppExport summary_;
  std::unordered_set<Digest> inputs_;
  bool checks_a_launch_ = false;
  bool checks_an_output_ = false;  // Something other than an input that comes back as it was.
};

}  // namespace
}  // namespace cltape::cpp

namespace cltape {

CppExport ExportCpp(const TraceReader& trace, size_t process, const std::string& folder) {
  // Before any data is read or written.
  uint64_t calls = 0;
  const auto is_too_many = [&](const TracedCall& call) {
    return call.info().category != Category::kQuery && ++calls > kMaxExportedCalls;
  };
  if (AnyCall(trace, process, is_too_many)) cpp::TooLong(trace, kMaxExportedCalls, "calls besides queries");
  Plan plan(trace, process);
  cpp::Folder out(trace, folder);
  cpp::ActionPrinter printer(out);
  while (const std::optional<plan::Action> action = plan.Next()) {
    std::visit(printer, *action);
    if (printer.statements() > kMaxExportedStatements) cpp::TooLong(trace, kMaxExportedStatements, "statements");
  }
  CppExport summary = printer.Finish(trace, plan.printed() && ReadPrintedText(trace, process).CodeMayPrint());
  out.Commit();
  return summary;
}

}  // namespace cltape
