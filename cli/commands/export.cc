// cltape export: writes a trace, or a part of it, in another form.
#include <algorithm>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/reports/image_png.h"
#include "analysis/reports/output_file.h"
#include "analysis/reports/timeline.h"
#include "analysis/reproducer/cpp_export.h"
#include "analysis/text/trace_text.h"
#include "analysis/walk/memory_contents.h"
#include "analysis/walk/program_sources.h"
#include "analysis/walk/record_filter.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/input_file.h"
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
  int call = 0;
  bool before = false;
  bool partial = false;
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

MemoryContents ChosenContents(const TraceReader& trace, const ExportRequest& request) {
  if (request.object.empty()) throw Error("name the buffer, the image or the SVM with --object, as in buffer#3");
  if (request.before && request.call == 0) throw Error("--before needs --call");
  return {trace, OnlyProcess(trace, request.process), ObjectNamed(request.object),
          Moment{static_cast<uint64_t>(request.call), request.before}};
}

void ReportGaps(const MemoryContents& contents, const ExportRequest& request) {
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
      Format("the trace does not show {} of the {} of {}", unknown, Plural(contents.size(), "byte"), request.object);
  if (request.partial && unknown < contents.size()) return Warn(fact + "; they are written as zeros" + list);
  throw Error(fact + list + (unknown < contents.size() ? "\n  To write zeros in their place: --partial" : ""));
}

void ExportBytes(const TraceReader& trace, const ExportRequest& request) {
  const MemoryContents contents = ChosenContents(trace, request);
  ReportGaps(contents, request);
  const auto is_raw = [&](std::string_view, uint64_t size) {
    return request.output.ends_with(".bin") || request.output.ends_with(".raw") || size == contents.size();
  };
  WriteOutput(OutputOf(trace, request, "named *.bin or *.raw", is_raw),
              [&](std::ostream& out) { contents.Write(out); });
}

void ExportPicture(const TraceReader& trace, const ExportRequest& request) {
  constexpr uint64_t kMaxImageSize = uint64_t{4} << 30;
  const MemoryContents contents = ChosenContents(trace, request);
  const std::optional<ImageLayout>& image = contents.image();
  if (!image) throw Error(Format("{} is not an image; export it with --to bytes", request.object));
  if (contents.size() > kMaxImageSize) {
    throw Error(Format("{} is larger than {}; export it with --to bytes", request.object, ByteSize(kMaxImageSize)));
  }
  ReportGaps(contents, request);
  std::ostringstream pixels;
  contents.Write(pixels);
  const Picture picture = MakePicture(*image, pixels.view());
  WriteOutput(OutputOf(trace, request, "a PNG picture", "\x89PNG"), picture.png);
  if (picture.stretched) Warn(Format("black stands for {:g}, and white for {:g}", picture.black, picture.white));
}

std::vector<ExportFormat> ExportFormats() {
  const std::vector<std::string_view> for_contents = {"--process", "--object", "--call", "--before", "--partial"};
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
      {"bytes", "What --object holds after --call, or in the end", for_contents, ExportBytes},
      {"png", "The same of an image, as a picture", for_contents, ExportPicture},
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
  command.Parse(
      {.details = details + "\nOf a trace that is cut short, it writes the intact part and exits with status 3.",
       .options = {
           {"FILE", "", &path, "The trace", kRequired},
           {"--to", "FORMAT", &format_name, "See below", kRequired},
           {"-o,--output", "PATH", &request.output, "Where to write; - for standard output", kRequired},
           {"--process", "N", &request.process, "Which process, from 1"},
           {"--kernel", "NAME", &request.kernel, "Which kernel's source"},
           {"--object", "NAME", &request.object, "Which object: buffer#3"},
           {"--call", "N", &request.call, "Once this call's command has run"},
           {"--before", "", &request.before, "Before it runs, instead"},
           {"--partial", "", &request.partial, "Write zeros for bytes that are not known"},
       }});

  const ExportFormat format = ChosenFormat(format_name);
  const auto refuse_unless_taken = [&](std::string_view option, bool given) {
    if (given && std::ranges::find(format.options, option) == format.options.end()) {
      throw Error(Format("--to {} takes no {}", format.name, option));
    }
  };
  refuse_unless_taken("--process", request.process != 0);
  refuse_unless_taken("--kernel", !request.kernel.empty());
  refuse_unless_taken("--object", !request.object.empty());
  refuse_unless_taken("--call", request.call != 0);
  refuse_unless_taken("--before", request.before);
  refuse_unless_taken("--partial", request.partial);
  RequireOtherOutput(path, request.output, "trace");
  const TraceReader trace(path);
  format.write(trace, request);
  RequireComplete(trace, trace.Check());
  return kExitOk;
}

}  // namespace cltape::cli
