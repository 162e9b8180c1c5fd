// cltape export: writes a trace, or a part of it, in another form.
#include <algorithm>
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
#include "cli/options/only_process.h"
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

void ExportJson(const TraceReader& trace, const ExportRequest& request) {
  OutputFile file(request.output);
  RecordFilter every_record;
  const Integrity integrity = WriteJson(trace, every_record, file.stream());
  file.Commit();
  RequireComplete(trace, integrity);
}

void ExportReproducer(const TraceReader& trace, const ExportRequest& request) {
  const CppExport made = ExportCpp(trace, OnlyProcess(trace, request.process), request.output);
  for (const std::string& omission : made.omissions) Warn("left out: " + omission);
  if (made.checks == 0) Warn("the trace has no results, so the program checks only that its calls succeed");
}

void ExportText(const TraceReader& trace, const ExportRequest& request) {
  const Integrity integrity = trace.Check();
  OutputFile file(request.output);
  WriteTraceText(trace, integrity, file.stream());
  file.Commit();
  RequireComplete(trace, integrity);
}

void ExportTimeline(const TraceReader& trace, const ExportRequest& request) {
  OutputFile file(request.output);
  const uint64_t runs = WriteTimeline(trace, file.stream());
  file.Commit();
  if (runs == 0 && !trace.header().timing)
    Warn("the timeline shows only the host; for the queues, record with --timing");
}

void ExportWhole(const std::string& bytes, const ExportRequest& request) {
  OutputFile file(request.output);
  file.stream() << bytes;
  file.Commit();
}

void ExportSource(const TraceReader& trace, const ExportRequest& request) {
  if (!request.kernel.empty() && !request.object.empty()) throw Error("give --kernel or --object, not both");
  const ProgramSources sources(trace, OnlyProcess(trace, request.process));
  if (!request.kernel.empty()) return ExportWhole(sources.OfKernelNamed(request.kernel), request);
  if (!request.object.empty()) return ExportWhole(sources.Of(ObjectNamed(request.object)), request);
  if (request.output == "-") throw Error("all sources go to a folder; for one, add --kernel or --object");
  sources.WriteAll(request.output);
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
  OutputFile file(request.output);
  contents.Write(file.stream());
  file.Commit();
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
  ExportWhole(picture.png, request);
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

class Export final : public Subcommand {
 public:
  Usage Describe() override {
    std::string details = "Formats:\n";
    for (const ExportFormat& format : ExportFormats()) details += Format("  {:<10}{}\n", format.name, format.help);
    return {.name = "export",
            .summary = "Write a trace, or a part of it, in another form",
            .details = details + "\nOf a trace that is cut short, it writes the intact part and exits with status 3.",
            .options = {
                {.names = "FILE", .target = &path_, .help = "The trace", .required = true},
                {.names = "--to", .value = "FORMAT", .target = &format_, .help = "See below", .required = true},
                {.names = "-o,--output",
                 .value = "PATH",
                 .target = &request_.output,
                 .help = "Where to write; - for standard output",
                 .required = true},
                {.names = "--process", .value = "N", .target = &request_.process, .help = "Which process, from 1"},
                {.names = "--kernel", .value = "NAME", .target = &request_.kernel, .help = "Which kernel's source"},
                {.names = "--object", .value = "NAME", .target = &request_.object, .help = "Which object: buffer#3"},
                {.names = "--call", .value = "N", .target = &request_.call, .help = "Once this call's command has run"},
                {.names = "--before", .target = &request_.before, .help = "Before it runs, instead"},
                {.names = "--partial", .target = &request_.partial, .help = "Write zeros for bytes that are not known"},
            }};
  }

  int Run() override {
    const ExportFormat format = ChosenFormat();
    const auto refuse_unless_taken = [&](std::string_view option, bool given) {
      if (given && std::ranges::find(format.options, option) == format.options.end()) {
        throw Error(Format("--to {} takes no {}", format.name, option));
      }
    };
    refuse_unless_taken("--process", request_.process != 0);
    refuse_unless_taken("--kernel", !request_.kernel.empty());
    refuse_unless_taken("--object", !request_.object.empty());
    refuse_unless_taken("--call", request_.call != 0);
    refuse_unless_taken("--before", request_.before);
    refuse_unless_taken("--partial", request_.partial);
    if (IsSameFile(path_, request_.output)) {
      throw Error(Format("{} is the trace itself; choose another output", request_.output));
    }
    const TraceReader trace(path_);
    format.write(trace, request_);
    RequireComplete(trace, trace.Check());
    return kExitOk;
  }

 private:
  ExportFormat ChosenFormat() const {
    std::vector<std::string> names;
    for (const ExportFormat& format : ExportFormats()) {
      if (format.name == format_) return format;
      names.emplace_back(format.name);
    }
    throw Error(Format("{} is not a format; choose one of {}", Quote(format_), Join(names, ", ")));
  }

  std::string path_;
  std::string format_;
  ExportRequest request_;
};

}  // namespace

std::unique_ptr<Subcommand> NewExport() { return std::make_unique<Export>(); }

}  // namespace cltape::cli
