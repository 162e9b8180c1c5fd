#include "analysis/plan/programs/plan_programs.h"

#include <algorithm>

#include "analysis/plan/plan_sequence.h"
#include "analysis/walk/record_walk.h"
#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "language/kernel_signatures.h"
#include "model/effects/made_up_calls.h"
#include "model/program/declarations.h"
#include "trace/origin/origin.h"

namespace cltape::plan {

// What a program keeps from one build to the next.
struct ProgramOrigin {
  std::string source;               // With the user's edits.
  std::string options;              // Before the user's edits.
  std::optional<TracedCall> build;  // The call that has its headers.
  bool has_local_names = false;     // The driver got the source with the names of LocalHeaders.
  std::vector<std::string> swaps;   // The keys of PlanOptions::sources that gave `source`.
  bool from_binary = false;         // The source stands in for a binary, and needs the options that made it.
};

struct ProgramCode : ProgramOrigin {
  bool executable = false;  // Built from `source` in one step.

  std::string all_text;  // With its headers, or the sources that were linked.
  std::string all_options;
  std::optional<KernelDeclarations> declarations;
};

namespace {

struct CodeOfProgram {
  std::shared_ptr<ProgramCode> code;
};

ProgramCode* CodeOf(const ObjectPtr& program) { return program ? program->Part<CodeOfProgram>().code.get() : nullptr; }

struct SourceBuild {
  Data source;
  TracedCall build;
};

// None unless one build of one source can stand in for the call's binary.
std::optional<SourceBuild> SourceBuildOf(const TraceReader& trace, const TracedCall& call) {
  const Transfer* stored = OriginOf(call);
  const Origin origin = stored != nullptr ? DecodeOrigin(trace.Read(stored->data)) : Origin();
  if (origin.size() < 2 || origin[0].function != Function::kCreateProgramWithSource || origin[0].transfers.empty())
    return {};
  const bool built = origin.size() == 2 && origin[1].function == Function::kBuildProgram;
  const bool linked = origin.size() == 3 && origin[1].function == Function::kCompileProgram &&
                      origin[2].function == Function::kLinkProgram &&
                      SplitOptions(origin[2][Role::kOptions].bytes).empty();
  return built || linked ? std::optional(SourceBuild{origin[0].transfers[0].data, origin[1]}) : std::nullopt;
}

// "-DN" removes "-DN=4" too.
bool Removes(const std::string& removal, const BuildOption& option) {
  return std::ranges::any_of(SplitOptions(removal), [&](const BuildOption& unwanted) {
    return (option.name + option.value + '=').starts_with(unwanted.name + unwanted.value + '=');
  });
}

}  // namespace

Programs::Programs(const TraceReader& trace, size_t process, const PlanOptions& options)
    : trace_(trace), process_(process), options_(options) {
  std::map<ObjectName, std::vector<ObjectName>> inputs;  // Of each program that was linked.
  if (!options.sources.empty()) ForEachCall(trace, process, [&](const TracedCall& call) { FindSwaps(call, inputs); });
}

// A macro can name a kernel, so only the calls that make kernels tell which program has which.
void Programs::FindSwaps(const TracedCall& call, std::map<ObjectName, std::vector<ObjectName>>& inputs) {
  if (!call.succeeded()) return;
  for (const Value& input : call[Param::kInputPrograms].items) {
    std::vector<ObjectName> nested = inputs[input.object];
    nested.push_back(input.object);
    std::ranges::copy(nested, std::back_inserter(inputs[call.result.object]));
  }
  std::vector<std::string> kernels;
  if (call.function == Function::kCreateKernel) kernels = {call[Param::kKernelName].bytes};
  for (const Description& description : call.descriptions) {
    if (call.function == Function::kCreateKernelsInProgram) {
      kernels.push_back(description[CL_KERNEL_FUNCTION_NAME].bytes);
    }
  }
  for (const std::string& kernel : kernels) {
    if (!options_.sources.contains(kernel)) continue;
    const ObjectName program = call[Param::kProgram].object;
    swaps_.emplace(program, Candidate{kernel, false});
    for (const ObjectName input : inputs[program]) swaps_.emplace(input, Candidate{kernel, true});
  }
}

// A source is made before the build that tells what it includes.
void Programs::FindBuilds() {
  if (builds_) return;
  builds_.emplace();
  ForEachCall(trace_, process_, [&](const TracedCall& call) {
    if (call.returned && !call.succeeded()) return;
    for (const Transfer& transfer : call.transfers) {
      if (transfer.purpose == Purpose::kSource) sources_[call.result.object] = transfer.data;
    }
    if (call.info().category == Category::kBuild) builds_->emplace(call[Param::kProgram].object, call);
  });
}

BuildHeaders Programs::HeadersOf(const TracedCall& build, const std::string& source) const {
  const auto recorded_text = [&](const Value& program) {
    const auto found = sources_.find(program.object);
    return found == sources_.end() ? std::string() : trace_.Read(found->second);
  };
  const std::string& options = build[Role::kOptions].bytes;
  BuildFiles recorded(recorded_text(build[Param::kProgram]), SplitOptions(options));
  BuildFiles edited(source, Edited(options, true));
  const std::vector<Value>& programs = build[Param::kInputHeaders].items;
  for (size_t i = 0; i < programs.size(); ++i) {
    const std::string& name = build[Param::kHeaderIncludeNames][i].bytes;
    const auto swap = options_.sources.find(ToString(programs[i].object));
    recorded.Embed(name, recorded_text(programs[i]));
    edited.Embed(name, swap != options_.sources.end() ? swap->second : recorded.files.back().text);
  }
  return HeadersFromTrace(trace_, build, std::move(recorded), std::move(edited));
}

// One source must serve all the builds that the program goes on to make of it.
std::string Programs::SourceForDriver(ObjectName program, ProgramCode& code) {
  if (!MentionsHeaders(code.source)) return code.source;
  FindBuilds();
  std::vector<const TracedCall*> builds;
  for (auto [build, end] = builds_->equal_range(program); build != end; ++build) builds.push_back(&build->second);
  if (code.build) builds = {&*code.build};
  LocalNames names;
  for (const TracedCall* build : builds) {
    BuildHeaders headers = HeadersOf(*build, code.source);
    code.has_local_names |= headers.needed;
    names.merge(headers.names);
  }
  return code.has_local_names ? WithLocalNames(code.source, names) : code.source;
}

std::optional<std::string> Programs::Swap(ObjectName program, ProgramCode& code) {
  std::vector<std::string>& keys = code.swaps;
  if (options_.sources.contains(ToString(program))) keys = {ToString(program)};
  for (auto [entry, end] = swaps_.equal_range(program); entry != end; ++entry) {
    const auto& [kernel, linked] = entry->second;
    if (!linked || std::ranges::count(FindKernels(code.source), kernel, &KernelSignature::name) != 0)
      keys.push_back(kernel);
  }
  if (keys.empty()) return std::nullopt;
  const std::string& text = options_.sources.at(keys[0]);
  for (const std::string& key : keys) {
    if (options_.sources.at(key) != text) {
      throw Error(Format("{} and {} are both in {}, so they need the same source file", Quote(keys[0]), Quote(key),
                         ToString(program)));
    }
  }
  return text;
}

std::shared_ptr<ProgramCode> Programs::Prepare(const TracedCall& recorded, const Step& step, Call& call) {
  if (recorded.info().Has(Role::kCode)) return Create(recorded, call);
  return recorded.info().category == Category::kBuild ? Build(recorded, step, call) : nullptr;
}

std::shared_ptr<ProgramCode> Programs::Create(const TracedCall& recorded, Call& call) {
  const bool is_source = recorded.function == Function::kCreateProgramWithSource;
  const auto given =
      std::ranges::find(recorded.transfers, is_source ? Purpose::kSource : Purpose::kBinary, &Transfer::purpose);
  if (given == recorded.transfers.end() || given->state != Transfer::State::kStored) {
    Contradiction(recorded, "it has no code");
  }
  auto code = std::make_shared<ProgramCode>();
  const auto origin = is_source ? origins_.end() : origins_.find(IdentityOf(given->data));
  if (origin != origins_.end()) {
    code->source = origin->second->source;
    code->options = origin->second->options;
    code->build = origin->second->build;
    code->from_binary = true;
  } else if (is_source) {
    code->source = trace_.Read(given->data);
  } else if (std::optional<SourceBuild> made = SourceBuildOf(trace_, recorded)) {
    SetArgument(made->build, Param::kProgram, recorded.result);
    sources_[recorded.result.object] = made->source;
    code->source = made->source.bytes;
    code->options = made->build[Role::kOptions].bytes;
    code->build = std::move(made->build);
    code->from_binary = true;
  }
  const std::optional<std::string> swapped = Swap(recorded.result.object, *code);
  if (swapped) code->source = *swapped;
  if (!is_source && !swapped && !code->from_binary) {
    call.code = trace_.Read(given->data);
    if (call.record.info().Has(Param::kLength))
      ArgumentOf(call.record, Param::kLength) = Value::Number(call.code.size());
    return code;
  }
  call = MadeUp(recorded.number, Function::kCreateProgramWithSource,
                {{Param::kContext, call.record[Param::kContext]},
                 {Param::kCount, Value::Number(1)},
                 {Param::kStrings, HostPointer()},
                 {Param::kLengths, HostPointer()}});
  call.origin = Call::Origin::kRecorded;
  call.record.result = recorded.result;
  call.code = SourceForDriver(recorded.result.object, *code);
  return code;
}

std::shared_ptr<ProgramCode> Programs::Build(const TracedCall& recorded, const Step& step, Call& call) {
  auto code = std::make_shared<ProgramCode>();
  const bool links = recorded.function == Function::kLinkProgram;
  if (const ProgramCode* earlier = CodeOf(step.Named(call.record, Param::kProgram))) {
    static_cast<ProgramOrigin&>(*code) = *earlier;
  }
  if (!code->from_binary) {
    code->options = recorded[Role::kOptions].bytes;
    code->build = recorded;
  }
  for (const std::string& key : code->swaps) used_.insert(key);
  code->executable = recorded.function == Function::kBuildProgram && !code->source.empty();
  const std::vector<BuildOption> given = SplitOptions(code->options);
  for (const std::string& removal : options_.remove_options) {
    if (std::ranges::any_of(given, [&](const BuildOption& option) { return Removes(removal, option); }))
      used_.insert(removal);
  }
  std::vector<BuildOption> options = Edited(code->options, !links);
  if (code->has_local_names || (!code->source.empty() && HasOption(options, "-include"))) {
    FindBuilds();
    const BuildHeaders headers = HeadersOf(code->build.value(), code->source);
    for (const auto& [name, file] : headers.files) call.headers.push_back({name, file.text});
    for (BuildOption& option : options) {
      const auto local = headers.names.find('"' + option.value + '"');
      if (option.name == "-include" && local != headers.names.end()) option.written = "-include " + local->second;
    }
  }
  if (recorded.info().Has(Role::kTexts)) {
    // A driver may write an embedded header to a file of its name. The code includes a local copy of such a one.
    for (Value& name : ArgumentOf(call.record, Role::kTexts).items) {
      if (!StaysInFolder(name.bytes)) name.bytes = ToString(Hash(name.bytes)) + ".h";
    }
  }
  code->all_options = options == given ? code->options : JoinOptions(options);
  if (!code->all_options.empty() || !recorded[Role::kOptions].null()) {
    ArgumentOf(call.record, Role::kOptions) = Value::Bytes(code->all_options);
  }

  code->all_text = code->source;
  for (const Header& header : call.headers) code->all_text += "\n" + header.text;
  for (const Use& use : step.uses) {
    const ProgramCode* input = use.object->name.kind == ObjectKind::kProgram ? CodeOf(use.object) : nullptr;
    if (input == nullptr || use.object->name == recorded[Param::kProgram].object) continue;
    for (const std::string& key : input->swaps) used_.insert(key);
    code->all_text += "\n" + (links ? input->all_text : input->source);
    code->all_options += " " + input->all_options;
  }
  return code;
}

std::vector<BuildOption> Programs::Edited(const std::string& text, bool compiles) const {
  std::vector<BuildOption> options = SplitOptions(text);
  for (const std::string& removal : options_.remove_options)
    std::erase_if(options, [&](const BuildOption& option) { return Removes(removal, option); });
  for (const std::string& added : options_.add_options) {
    if (compiles) std::ranges::copy(SplitOptions(added), std::back_inserter(options));
  }
  return options;
}

void Programs::Remember(const std::shared_ptr<ProgramCode>& code, const CallRecord& call, const Step& step) {
  const ObjectPtr& program = step.created.empty() ? step.Named(call, Param::kProgram) : step.created[0];
  if (code && program) program->Part<CodeOfProgram>().code = code;
}

void Programs::NoteBinaries(const TracedCall& query, const ObjectPtr& program) {
  const ProgramCode* code = CodeOf(program);
  if (code == nullptr || !code->executable || query[Role::kQuery].number != CL_PROGRAM_BINARIES) return;
  for (const Transfer& binary : query.transfers) {
    origins_[IdentityOf(binary.data)] = program->Part<CodeOfProgram>().code;
  }
}

std::optional<ElementType> Programs::GivenType(const std::string& key) {
  const auto given = options_.types.find(key);
  if (given == options_.types.end()) return std::nullopt;
  used_.insert(key);
  return given->second;
}

ArgumentType Programs::TypeOf(const KernelObject& kernel, uint32_t index) {
  const std::optional<ElementType> given = GivenType(Format("{}:{}", kernel.function_name, index));
  ArgumentType argument{.type = given.value_or(ElementType{})};
  ProgramCode* code = CodeOf(kernel.parent);
  if (code == nullptr) return argument;
  if (!code->declarations) code->declarations.emplace(code->all_text, code->all_options);
  const size_t count = kernel.settings.arguments.size();
  const std::vector<DeclaredParameter>* parameters = code->declarations->Of(kernel.function_name, count);
  if (parameters == nullptr || parameters->size() != count || index >= count) return argument;
  const DeclaredParameter& parameter = (*parameters)[index];
  argument.name = parameter.name;
  argument.read_only = parameter.certain && parameter.IsReadOnly();
  if (given || !parameter.is_pointer()) return argument;
  std::optional<ElementType> renamed;
  for (const std::string& name : parameter.names) {
    if (!renamed) renamed = GivenType(name);
  }
  argument.type = renamed.value_or(parameter.Pointee().value_or(NumericType{}).scalar);
  return argument;
}

}  // namespace cltape::plan
