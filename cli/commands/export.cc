// cltape export: writes a trace, or a part of it, in another form.
#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/arrays/array_npy.h"
#include "analysis/arrays/array_picture.h"
#include "analysis/arrays/array_text.h"
#include "analysis/reports/output_file.h"
#include "analysis/reports/program_sources.h"
#include "analysis/reports/timeline.h"
#include "analysis/reproducer/cpp_export.h"
#include "analysis/text/trace_text.h"
#include "analysis/walk/memory_contents.h"
#include "analysis/walk/record_filter.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/input_file.h"
#include "cli/options/rerun_flags.h"
#include "cli/output/trace_json.h"
#include "cltape/error.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

struct ExportRequest {
  std::string output;
  int process = 0;  // From 1, or 0 if it was not given.
  std::string object;
  std::string kernel;
  std::string argument;
  int call = 0;
  bool before = false;
  bool partial = false;
  std::string type;
  std::string shape;
  std::string against;
  bool changed = false;
  std::string ulp;
  std::string tolerance;
};

struct ExportFormat {
  std::string_view name;
  std::string_view help;
  std::vector<std::string_view> options;  // Those that it takes, besides --to and -o.
  void (*write)(const TraceReader& trace, const ExportRequest& request);
};

OutputFile OutputOf(const TraceReader& trace, const ExportRequest& request, std::string kind,
                    std::function<bool(std::string_view start, uint64_t size)> is_of_kind) {
  return {request.output, Readers::Of(trace.path()), std::move(kind), std::move(is_of_kind)};
}

// For a format whose files all start alike.
OutputFile OutputOf(const TraceReader& trace, const ExportRequest& request, std::string kind,
                    std::string_view opening) {
  return OutputOf(trace, request, std::move(kind),
                  [=](std::string_view start, uint64_t) { return start.starts_with(opening); });
}

void ExportJson(const TraceReader& trace, const ExportRequest& request) {
  RecordFilter every_record;
  WriteOutput(OutputOf(trace, request, "a trace's JSON", R"({"trace":{"format":)"),
              [&](std::ostream& out) { WriteJson(trace, every_record, out); });
}

void ExportReproducer(const TraceReader& trace, const ExportRequest& request) {
  const CppExport made = ExportCpp(trace, OnlyProcess(trace, request.process), request.output);
  for (const std::string& omission : made.omissions) Warn("left out: " + omission);
  if (made.checks == 0) Warn("the trace has no results, so the program checks only that its calls succeed");
}

void ExportText(const TraceReader& trace, const ExportRequest& request) {
  const auto is_text = [](std::string_view start, uint64_t) {  // Comments may come first.
    return start.starts_with("cltape text ") || start.find("\ncltape text ") != std::string_view::npos;
  };
  WriteOutput(OutputOf(trace, request, "a trace's text", is_text),
              [&](std::ostream& out) { WriteTraceText(trace, trace.Check(), out); });
}

void ExportTimeline(const TraceReader& trace, const ExportRequest& request) {
  uint64_t runs = 0;
  WriteOutput(OutputOf(trace, request, "a timeline", R"({"displayTimeUnit":)"),
              [&](std::ostream& out) { runs = WriteTimeline(trace, out); });
  if (runs == 0 && !trace.header().timing)
    Warn("the timeline shows only the host; for the queues, record with --timing");
}

void ExportSource(const TraceReader& trace, const ExportRequest& request) {
  if (!request.kernel.empty() && !request.object.empty()) throw Error("give --kernel or --object, not both");
  const ProgramSources sources(trace, OnlyProcess(trace, request.process));
  if (request.kernel.empty() && request.object.empty()) {
    if (request.output == "-") throw Error("all sources go to a folder; for one, add --kernel or --object");
    return sources.WriteAll(request.output);
  }
  const std::string source =
      request.object.empty() ? sources.OfKernelNamed(request.kernel) : sources.Of(ObjectNamed(request.object));
  const auto is_source = [&](std::string_view start, uint64_t size) {
    return request.output.ends_with(".cl") || (size == source.size() && source.starts_with(start));
  };
  WriteOutput(OutputOf(trace, request, "named *.cl", is_source), source);
}

ArrayPlace ChosenPlace(const TraceReader& trace, const ExportRequest& request) {
  if (request.object.empty() == request.argument.empty()) {
    throw Error("name the buffer, the image or the SVM with either --object, as in buffer#3, or --argument");
  }
  if (request.before && request.call == 0 && request.kernel.empty()) throw Error("--before needs --call or --kernel");
  return LocateArray(trace, OnlyProcess(trace, request.process),
                     {.object = request.object.empty() ? ObjectName{} : ObjectNamed(request.object),
                      .argument = request.argument,
                      .moment = {static_cast<uint64_t>(request.call), request.before},
                      .kernel = request.kernel});
}

ArrayForm ChosenForm(const ExportRequest& request) {
  ArrayForm form{.type = ParseNumericType(request.type)};
  if (!form.type && !request.type.empty()) {
    throw Error(Format("--type: {} is not a type of OpenCL C, such as float or uchar4", Quote(request.type)));
  }
  if (!request.shape.empty()) form.shape = ParseShape(request.shape);
  return form;
}

// `instead` says what becomes of unknown bytes; if it is empty, they are an error.
void ReportGaps(const MemoryContents& contents, const std::string& subject, std::string_view instead) {
  constexpr size_t kGapsShown = 10;
  const std::vector<MemoryContents::Gap>& gaps = contents.gaps();
  if (gaps.empty()) return;
  uint64_t unknown = 0;
  std::string list;
  for (size_t i = 0; i < gaps.size(); ++i) {
    const Range range = gaps[i].range;
    unknown += range.size;
    if (i < kGapsShown) list += Format("\n  bytes {}-{}: {}", range.offset, range.end() - 1, gaps[i].reason);
  }
  if (gaps.size() > kGapsShown) list += Format("\n  and {}", Plural(gaps.size() - kGapsShown, "more range"));
  const std::string fact =
      Format("the trace does not show {} of the {} of {}", unknown, Plural(contents.size(), "byte"), subject);
  if (!instead.empty() && unknown < contents.size()) return Warn(Format("{}; they are {}{}", fact, instead, list));
  throw Error(fact + list + (unknown < contents.size() ? "\n  To write zeros in their place: --partial" : ""));
}

std::string_view ZerosIfPartial(const ExportRequest& request) { return request.partial ? "written as zeros" : ""; }

void ReportOmissions(const TracedArray& array, std::string_view instead_of_gaps) {
  const std::string name = ToString(array.place().object);
  ReportGaps(array.contents(), name, instead_of_gaps);
  if (array.left_over() != 0) {
    Warn(Format("{} {} leave out the last {} of {}", ShapeText(array.shape()), TypeName(array.type()),
                ByteSize(array.left_over()), name));
  }
}

// Gives `use` what --changed or --against compares the array with, or null.
void WithComparison(const TraceReader& trace, const TracedArray& array, const ExportRequest& request,
                    const std::function<void(const ArrayComparison*)>& use) {
  if (!request.changed && request.against.empty()) {
    if (!request.ulp.empty() || !request.tolerance.empty()) throw Error("a tolerance needs --against or --changed");
    return use(nullptr);
  }
  const Tolerance tolerance =
      ParseTolerance(request.ulp.empty() ? "0" : request.ulp, request.tolerance.empty() ? "0" : request.tolerance);
  const auto compare = [&](const TraceReader& source, const ArrayPlace& place, std::string caption) {
    const TracedArray other(source, place, ChosenForm(request));
    ReportGaps(other.contents(), Format("{}, in {}", place.Text(), source.path()), "not compared");
    const ArrayComparison comparison{other, std::move(caption), tolerance};
    use(&comparison);
  };
  ArrayPlace place = array.place();
  if (request.changed) {
    if (!request.against.empty() || request.before) throw Error("--changed takes neither --against nor --before");
    if (place.moment.call == 0) throw Error("--changed needs --call or --kernel");
    place.moment.before = true;
    return compare(trace, place, "before");
  }
  const TraceReader other(request.against);
  const size_t process = OnlyProcess(other, other.processes().size() > 1 ? request.process : 0);
  compare(other, CounterpartIn(other, process, place), "other");
  RequireComplete(other, other.integrity());
}

void ExportBytes(const TraceReader& trace, const ExportRequest& request) {
  const ArrayPlace place = ChosenPlace(trace, request);
  MemoryContents contents(trace, place.process, place.object, place.moment);
  contents.Narrow({place.offset, contents.size()});
  ReportGaps(contents, ToString(place.object), ZerosIfPartial(request));
  const auto is_raw = [&](std::string_view, uint64_t size) {
    return request.output.ends_with(".bin") || request.output.ends_with(".raw") || size == contents.size();
  };
  WriteOutput(OutputOf(trace, request, "named *.bin or *.raw", is_raw),
              [&](std::ostream& out) { contents.Write(out); });
}

void ExportValues(const TraceReader& trace, const ExportRequest& request) {
  const TracedArray array(trace, ChosenPlace(trace, request), ChosenForm(request));
  WithComparison(trace, array, request, [&](const ArrayComparison* comparison) {
    ReportOmissions(array, comparison != nullptr ? "not compared" : "shown as ?");
    WriteOutput(OutputOf(trace, request, "a list of values", kValuesOpening), [&](std::ostream& out) {
      comparison != nullptr ? WriteDifferences(array, *comparison, out) : WriteValues(array, out);
    });
  });
}

void ExportNpy(const TraceReader& trace, const ExportRequest& request) {
  const TracedArray array(trace, ChosenPlace(trace, request), ChosenForm(request));
  ReportOmissions(array, ZerosIfPartial(request));
  WriteOutput(OutputOf(trace, request, "a NumPy array", kNpyOpening), [&](std::ostream& out) { WriteNpy(array, out); });
}

void ExportPicture(const TraceReader& trace, const ExportRequest& request) {
  const TracedArray array(trace, ChosenPlace(trace, request), ChosenForm(request));
  ReportOmissions(array, ZerosIfPartial(request));
  WithComparison(trace, array, request, [&](const ArrayComparison* comparison) {
    const ArrayPicture picture = DrawArray(array, comparison);
    WriteOutput(OutputOf(trace, request, "a PNG picture", "\x89PNG"), picture.png);
    if (picture.stretched) Warn(Format("black stands for {:g}, and white for {:g}", picture.black, picture.white));
    if (comparison == nullptr) return;
    Warn(DifferenceCountText(picture.differing, array) + (picture.differing != 0 ? "; that is marked in red" : ""));
  });
}

std::vector<ExportFormat> ExportFormats() {
  const auto for_contents = [](std::vector<std::string_view> options) {
    options.insert(options.end(), {"--process", "--object", "--argument", "--kernel", "--call", "--before"});
    return options;
  };
  return {
      {"cpp",
       "A folder with a C++ program that makes the calls and checks the results",
       {"--process"},
       ExportReproducer},
      {"json", "Every record, for scripts", {}, ExportJson},
      {"text", "The whole trace, to review, edit and import", {}, ExportText},
      {"perfetto", "A timeline of host threads and queues, for ui.perfetto.dev", {}, ExportTimeline},
      {"source",
       "The source of --kernel or --object, or a folder with that of every program",
       {"--process", "--kernel", "--object"},
       ExportSource},
      {"bytes", "What --object or --argument holds after --call, or in the end", for_contents({"--partial"}),
       ExportBytes},
      {"values", "The same as numbers, an element on each line",
       for_contents({"--type", "--shape", "--against", "--changed", "--ulp", "--tolerance"}), ExportValues},
      {"npy", "The same as an array for NumPy", for_contents({"--partial", "--type", "--shape"}), ExportNpy},
      {"png", "The same as a picture",
       for_contents({"--partial", "--type", "--shape", "--against", "--changed", "--ulp", "--tolerance"}),
       ExportPicture},
  };
}

ExportFormat ChosenFormat(const std::string& format_name) {
  std::vector<std::string> names;
  for (const ExportFormat& format : ExportFormats()) {
    if (format.name == format_name) return format;
    names.emplace_back(format.name);
  }
  throw Error(Format("{} is not a format; choose one of {}", Quote(format_name), Join(names, ", ")));
}

}  // namespace

int ExportCommand(CommandLine& command) {
  std::string path;
  std::string format_name;
  ExportRequest request;
  std::string details = "Formats:\n";
  for (const ExportFormat& format : ExportFormats()) details += Format("  {:<10}{}\n", format.name, format.help);
  const std::vector<Option> choices = {
      {"--process", "N", &request.process, "Which process, from 1"},
      {"--kernel", "NAME", &request.kernel, "Which kernel's source, or whose last launch"},
      {"--object", "NAME", &request.object, "Which object: buffer#3"},
      {"--argument", "NAME", &request.argument, "Or which argument of the launch, by its name or index"},
      {"--call", "N", &request.call, "Once this call's command has run"},
      {"--before", "", &request.before, "Before it runs, instead"},
      {"--partial", "", &request.partial, "Write zeros for bytes that are not known"},
      {"--type", "TYPE", &request.type, "The type of the elements, in place of the declared one: float, uchar4"},
      {"--shape", "SHAPE", &request.shape, "Rows first, as in 480x640, in place of the launch's size"},
      {"--against", "TRACE", &request.against, "Show the elements that differ in the same launch of that trace"},
      {"--changed", "", &request.changed, "Show the elements that the call changed"},
      {"--ulp", "N", &request.ulp, "Floats may differ by this many units in the last place"},
      {"--tolerance", "X", &request.tolerance, "Floats may differ by X times their value, or by X if that is below 1"}};
  Usage usage = {
      .details = details + "\nOf a trace that is cut short, it writes the intact part and exits with status 3.",
      .options = {{"FILE", "", &path, "The trace", kRequired},
                  {"--to", "FORMAT", &format_name, "See below", kRequired},
                  {"-o,--output", "PATH", &request.output, "Where to write; - for standard output", kRequired}}};
  usage.options.insert(usage.options.end(), choices.begin(), choices.end());
  command.Parse(usage);

  const ExportFormat format = ChosenFormat(format_name);
  for (const Option& option : choices) {
    const bool given =
        std::visit([](auto* value) { return *value != std::remove_pointer_t<decltype(value)>(); }, option.target);
    if (given && std::ranges::count(format.options, option.names) == 0) {
      throw Error(Format("--to {} takes no {}", format.name, option.names));
    }
  }
  RequireOtherOutput(path, request.output, "trace");
  const TraceReader trace(path);
  format.write(trace, request);
  RequireComplete(trace, trace.Check());
  return kExitOk;
}

}  // namespace cltape::cli
