#include "analysis/reports/program_sources.h"

#include <algorithm>
#include <filesystem>

#include "analysis/reports/file_name.h"
#include "analysis/reports/output_file.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "language/kernel_signatures.h"
#include "recorder/data/build_inputs.h"

namespace cltape {

ProgramSources::ProgramSources(const TraceReader& trace, size_t process) : trace_(trace) {
  Model model;
  FollowRecords(trace, process, model, [&](const Record& record, const Step& step) {
    if (const auto* call = std::get_if<TracedCall>(&record.body)) Follow(*call, step);
    return true;
  });
}

void ProgramSources::Follow(const TracedCall& call, const Step& step) {
  for (const ObjectPtr& object : step.created) {
    const KernelObject* kernel = As<KernelObject>(object);
    if (kernel == nullptr) continue;
    kernels_[kernel->name.number] = {kernel->function_name, kernel->parent ? kernel->parent->name.number : 0};
  }
  const ObjectName name = call.info().Has(Param::kProgram) ? call[Param::kProgram].object : call.result.object;
  if (name.kind != ObjectKind::kProgram) return;
  Program& program = programs_[name.number];
  if (const Transfer* origin = OriginOf(call);
      origin != nullptr && call.function == Function::kCreateProgramWithBinary && !trace_.header().no_data) {
    return FollowOrigin(DecodeOrigin(trace_.Read(origin->data)), program);
  }
  if (call.info().category == Category::kBuild && !program.loaded) {
    program.options = call[Role::kOptions].bytes;
    program.headers.clear();
  }
  for (const Value& input : call[Param::kInputPrograms].items) program.made_from.insert(input.object.number);
  for (const Transfer& transfer : call.transfers) {
    if (transfer.purpose == Purpose::kSource) program.source = transfer.data;
    if (transfer.purpose == Purpose::kHeader && !HoldsAnswers(transfer)) program.headers.push_back(transfer);
    if (transfer.purpose == Purpose::kAnswer) binaries_.emplace_back(transfer.data, name.number);
    if (transfer.purpose != Purpose::kBinary || OriginOf(call) != nullptr) continue;
    const auto maker = std::ranges::find(binaries_, transfer.data, &std::pair<Data, uint64_t>::first);
    if (maker != binaries_.end()) program.made_from.insert(maker->second);
  }
}

// Of a binary that was linked, the first source that was compiled.
void ProgramSources::FollowOrigin(const Origin& origin, Program& program) {
  const auto build =
      std::ranges::find(origin, Category::kBuild, [](const TracedCall& call) { return call.info().category; });
  const auto made = build != origin.end() ? std::ranges::find(origin, ProgramOf(*build), ProgramOf) : build;
  if (made == origin.end() || made->function != Function::kCreateProgramWithSource || made->transfers.empty()) return;
  program = {made->transfers[0].data, (*build)[Role::kOptions].bytes, build->transfers, {}, true};
}

std::string ProgramSources::OfKernelNamed(const std::string& name) const {
  std::set<uint64_t> programs;
  std::set<std::string> names;
  for (const auto& [number, kernel] : kernels_) {
    if (kernel.name == name) programs.insert(kernel.program);
    names.insert(Quote(kernel.name, 80));
  }
  if (programs.empty()) {
    throw Error(Format("the trace has no kernel {}{}", Quote(name),
                       names.empty() ? "" : "; it has " + Join({names.begin(), names.end()}, ", ")));
  }
  return Choose(programs, name, "the kernel " + Quote(name));
}

std::string ProgramSources::Of(ObjectName object) const {
  if (object.kind == ObjectKind::kKernel && kernels_.contains(object.number)) {
    const Kernel& kernel = kernels_.at(object.number);
    return Choose({kernel.program}, kernel.name, ToString(object));
  }
  if (object.kind != ObjectKind::kProgram || !programs_.contains(object.number)) {
    throw Error(Format("{} is not a program or a kernel that the trace makes", ToString(object)));
  }
  return Choose({object.number}, {}, ToString(object));
}

std::string ProgramSources::Choose(std::set<uint64_t> programs, const std::string& kernel,
                                   const std::string& subject) const {
  // A program is made from earlier ones, so from the last down each is met once.
  std::map<std::string, uint64_t> sources;
  for (auto number = programs.rbegin(); number != programs.rend(); ++number) {
    const auto program = programs_.find(*number);
    if (program == programs_.end()) continue;
    const std::optional<Data>& source = program->second.source;
    if (source) sources[trace_.Read(*source)] = *number;
    programs.insert(program->second.made_from.begin(), program->second.made_from.lower_bound(*number));
  }
  const auto lacks_kernel = [&](const auto& source) {
    return std::ranges::count(FindKernels(source.first), kernel, &KernelSignature::name) == 0;
  };
  if (!std::ranges::all_of(sources, lacks_kernel)) std::erase_if(sources, lacks_kernel);
  if (sources.empty()) {
    throw Error(
        Format("{} was made from a binary or IL, so the trace has no source of it; if that came from a cache, "
               "empty the cache and record again",
               subject));
  }
  if (sources.size() == 1) return sources.begin()->first;
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const auto& [text, number] : sources) names.push_back(ToString({ObjectKind::kProgram, number}));
  std::ranges::sort(names);
  throw Error(Format("{} has {} sources; choose one with --object: {}", subject, names.size(), Join(names, ", ")));
}

void ProgramSources::WriteAll(const std::string& folder) const {
  OutputFolder output(folder, Readers::Of(trace_.path()));
  std::set<std::string> earlier;
  for (const auto& [number, program] : programs_) {
    if (!program.source) continue;
    std::map<std::string, std::string> files = {{"source.cl", trace_.Read(*program.source)},
                                                {"options.txt", program.options}};
    for (const Transfer& header : program.headers) {
      std::string name = SafeFileName(header.name);
      for (int i = 2; files.contains(name); ++i) name = Format("{}-{}", i, SafeFileName(header.name));
      files[name] = trace_.Read(header.data);
    }
    const std::filesystem::path own = Format("program{}", number);
    std::error_code missing;
    const bool exported = exists(folder / own / "source.cl", missing) && exists(folder / own / "options.txt", missing);
    for (const auto& [name, bytes] : files) {
      output.Write(own / name, bytes);
      if (exported) earlier.insert(own / name);
    }
  }
  if (output.names().empty()) throw Error(Format("{} has no program that was made from source", trace_.path()));
  output.Commit(earlier);
}

}  // namespace cltape
