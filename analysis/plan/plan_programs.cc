#include "analysis/plan/plan_programs.h"

#include <algorithm>

#include "analysis/plan/plan_sequence.h"
#include "analysis/plan/plan_source_text.h"
#include "base/text/text.h"
#include "language/kernel_signatures.h"

namespace cltape::plan {

struct ProgramCode {
  std::string source;
  std::string options;  // Before the user's edits.
  LocalHeaders headers;
  std::vector<std::string> swaps;  // The keys of PlanOptions::sources that gave `source`.
  bool executable = false;         // Built from `source` in one step.
  bool from_binary = false;        // The source stands in for a binary, and needs the options that made it.

  std::string all_text;  // With its headers, or the sources that were linked.
  std::string all_options;
  std::optional<std::vector<KernelSignature>> signatures;
  std::map<std::string, ElementType> types;
};

namespace {

struct CodeOfProgram {
  std::shared_ptr<ProgramCode> code;
};

ProgramCode* CodeOf(const ObjectPtr& program) { return program ? program->Part<CodeOfProgram>().code.get() : nullptr; }

Digest IdentityOf(const Data& data) {
  std::string names = data.bytes;
  for (const Digest& chunk : data.chunks) names += ToString(chunk);
  return Hash(names);
}

bool ReadsHeaders(const TracedCall& build) {
  return !build[Param::kInputHeaders].items.empty() ||
         std::ranges::count(build.transfers, Purpose::kHeader, &Transfer::purpose) != 0;
}

}  // namespace

Programs::Programs(const TraceReader& trace, size_t process, const PlanOptions& options, std::vector<std::string>& used)
    : trace_(trace), process_(process), options_(options), used_(used) {
  if (!options.sources.empty()) FindSwaps(process);
}

// A macro can name a kernel, so only the calls that make kernels tell which program has which.
void Programs::FindSwaps(size_t process) {
  std::map<ObjectName, std::vector<ObjectName>> inputs;
  RecordStream records = trace_.Records(process);
  while (const std::optional<Record> record = records.Next()) {
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call == nullptr || !call->succeeded()) continue;
    for (const Value& input : (*call)[Param::kInputPrograms].items) {
      std::vector<ObjectName> nested = inputs[input.object];
      nested.push_back(input.object);
      std::ranges::copy(nested, std::back_inserter(inputs[call->result.object]));
    }
    std::vector<std::string> kernels;
    if (call->function == Function::kCreateKernel) kernels = {(*call)[Param::kKernelName].bytes};
    for (const Description& description : call->descriptions) {
      if (call->function == Function::kCreateKernelsInProgram) {
        kernels.push_back(description[CL_KERNEL_FUNCTION_NAME].bytes);
      }
    }
    for (const std::string& kernel : kernels) {
      if (!options_.sources.contains(kernel)) continue;
      const ObjectName program = (*call)[Param::kProgram].object;
      swaps_.emplace(program, Candidate{kernel, false});
      for (const ObjectName input : inputs[program]) swaps_.emplace(input, Candidate{kernel, true});
    }
  }
}

// A source is made before the build that tells what it includes.
void Programs::FindBuilds() {
  builds_.emplace();
  RecordStream records = trace_.Records(process_);
  while (const std::optional<Record> record = records.Next()) {
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call == nullptr || (call->returned && !call->succeeded())) continue;
    for (const Transfer& transfer : call->transfers) {
      if (transfer.purpose == Purpose::kSource) sources_[call->result.object] = transfer.data;
    }
    if (call->info().category != Category::kBuild || !ReadsHeaders(*call)) continue;
    builds_->emplace((*call)[Param::kProgram].object, *call);
    for (const Value& header : (*call)[Param::kInputHeaders].items) builds_->emplace(header.object, *call);
  }
}

LocalHeaders Programs::HeadersOf(const TracedCall& build) const {
  const auto source = [&](const Value& program) {
    const auto found = sources_.find(program.object);
    return found == sources_.end() ? std::string() : trace_.Read(found->second);
  };
  BuildTexts texts;
  texts.source = source(build[Param::kProgram]);
  texts.options = build[Role::kOptions].bytes;
  const std::vector<Value>& programs = build[Param::kInputHeaders].items;
  const std::vector<Value>& names = build[Param::kHeaderIncludeNames].items;
  for (size_t i = 0; i < std::min(programs.size(), names.size()); ++i) {
    texts.embedded.emplace(names[i].bytes, source(programs[i]));
  }
  for (const Transfer& transfer : build.transfers) {
    if (transfer.purpose == Purpose::kHeader) texts.recorded.push_back({transfer.name, trace_.Read(transfer.data)});
  }
  return Localize(build, texts);
}

HeaderNames Programs::NamesFor(ObjectName program) {
  if (!builds_) FindBuilds();
  HeaderNames names;
  for (auto [build, end] = builds_->equal_range(program); build != end; ++build) {
    names.merge(HeadersOf(build->second).names);
  }
  return names;
}

void Programs::NoteUse(const std::string& edit) {
  if (std::ranges::count(used_, edit) == 0) used_.push_back(edit);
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
    code->headers = origin->second->headers;
    code->from_binary = true;
  } else if (is_source) {
    code->source = trace_.Read(given->data);
  }
  const std::optional<std::string> swapped = Swap(recorded.result.object, *code);
  if (swapped) code->source = *swapped;
  if (code->source.find("include") != std::string::npos) {
    const HeaderNames names = is_source ? NamesFor(recorded.result.object) : code->headers.names;
    code->source = WithHeaderNames(recorded, code->source, names);
  }
  if (!is_source && !swapped && !code->from_binary) {
    call.code = trace_.Read(given->data);
    if (call.record.info().Has(Param::kLength))
      ArgumentOf(call.record, Param::kLength) = Value::Number(call.code.size());
    return code;
  }
  const Value pointer{.type = Value::Type::kPointer};
  call = MadeUp(recorded.number, Function::kCreateProgramWithSource,
                {{Param::kContext, call.record[Param::kContext]},
                 {Param::kCount, Value::Number(1)},
                 {Param::kStrings, pointer},
                 {Param::kLengths, pointer}});
  call.origin = Call::Origin::kRecorded;
  call.record.result = recorded.result;
  call.code = code->source;
  return code;
}

std::shared_ptr<ProgramCode> Programs::Build(const TracedCall& recorded, const Step& step, Call& call) {
  auto code = std::make_shared<ProgramCode>();
  const bool links = recorded.function == Function::kLinkProgram;
  if (const ProgramCode* earlier = CodeOf(step.Named(call.record, Param::kProgram))) {
    code->source = earlier->source;
    code->swaps = earlier->swaps;
    code->from_binary = earlier->from_binary;
    if (code->from_binary) {
      code->options = earlier->options;
      code->headers = earlier->headers;
    }
  }
  if (!code->from_binary) code->options = recorded[Role::kOptions].bytes;
  for (const std::string& key : code->swaps) NoteUse(key);
  if (ReadsHeaders(recorded)) {
    if (!builds_) FindBuilds();
    code->headers = HeadersOf(recorded);
  }
  if (recorded.info().Has(Role::kTexts)) {
    for (Value& name : ArgumentOf(call.record, Role::kTexts).items) {
      if (!StaysInFolder(name.bytes) && code->headers.names.contains(name.bytes))
        name.bytes = code->headers.names.at(name.bytes);
    }
  }
  code->executable = recorded.function == Function::kBuildProgram && !code->source.empty();
  code->all_options = Edited(*code, !links);
  if (!code->all_options.empty() || !recorded[Role::kOptions].null()) {
    ArgumentOf(call.record, Role::kOptions) = Value::Bytes(code->all_options);
  }
  call.headers = code->headers.files;

  code->all_text = code->source;
  for (const Header& header : call.headers) code->all_text += "\n" + header.text;
  for (const Use& use : step.uses) {
    const ProgramCode* input = use.object->name.kind == ObjectKind::kProgram ? CodeOf(use.object) : nullptr;
    if (input == nullptr || use.object->name == recorded[Param::kProgram].object) continue;
    for (const std::string& key : input->swaps) NoteUse(key);
    code->all_text += "\n" + (links ? input->all_text : input->source);
    code->all_options += " " + input->all_options;
  }
  return code;
}

std::string Programs::Edited(const ProgramCode& code, bool compiles) {
  const std::string& options = code.options;
  const std::vector<std::string> before = OptionWords(options);
  std::vector<std::string> words = before;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] != "-include") continue;
    std::string name = words[i];
    std::erase(name, '"');
    if (code.headers.names.contains(name)) words[i] = code.headers.names.at(name);
  }
  for (const std::string& removed : options_.remove_options) {
    for (const std::string& unwanted : OptionWords(removed)) {
      const auto matches = [&](const std::string& word) {
        return word == unwanted || word.starts_with(unwanted + "=");
      };
      if (std::erase_if(words, matches) != 0) NoteUse(removed);
    }
  }
  std::string edited = words == before ? options : Join(words, " ");
  for (const std::string& added : options_.add_options) {
    if (compiles) edited += (edited.empty() ? "" : " ") + added;
  }
  return edited;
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
  NoteUse(key);
  return given->second;
}

ArgumentType Programs::TypeOf(const KernelObject& kernel, uint32_t index) {
  const std::optional<ElementType> given = GivenType(Format("{}:{}", kernel.function_name, index));
  ArgumentType argument{.type = given.value_or(ElementType{})};
  ProgramCode* code = CodeOf(kernel.parent);
  if (code == nullptr) return argument;
  if (!code->signatures) code->signatures = FindKernels(code->all_text);
  const auto signature = std::ranges::find(*code->signatures, kernel.function_name, &KernelSignature::name);
  // Where macros add or hide parameters, the positions say nothing.
  if (signature == code->signatures->end() || index >= signature->parameters.size() ||
      signature->parameters.size() != kernel.arguments.size()) {
    return argument;
  }
  const KernelParameter& parameter = signature->parameters[index];
  argument.name = parameter.name;
  argument.read_only = signature->certain && (parameter.address == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                                              parameter.access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                                              (parameter.qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0);
  if (given || !parameter.type.ends_with('*')) return argument;

  const auto [known, is_new] = code->types.try_emplace(parameter.type);
  std::string name = parameter.type.substr(0, parameter.type.size() - 1);
  constexpr int kMaxAliases = 8;
  for (int depth = 0; is_new && depth < kMaxAliases; ++depth) {
    std::optional<ElementType> type = GivenType(name);
    if (!type) type = ParseElementType(name);
    known->second = type.value_or(ElementType{});
    const std::set<std::string> meanings =
        type ? std::set<std::string>() : Definitions(name, code->all_text, code->all_options);
    if (meanings.size() != 1) break;
    name = *meanings.begin();
  }
  argument.type = known->second;
  return argument;
}

}  // namespace cltape::plan
