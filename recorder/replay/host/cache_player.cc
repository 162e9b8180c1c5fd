#include "recorder/replay/host/cache_player.h"

#include "base/bytes/raw.h"
#include "base/os/file.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/handles.h"
#include "model/decode/decode.h"
#include "model/device/answer.h"
#include "recorder/data/binary_index.h"
#include "recorder/data/build_inputs.h"
#include "recorder/record/programs/binary_origins.h"
#include "recorder/replay/replay_memory.h"

namespace cltape {
namespace {

// Kept with a program.
struct Served {
  std::string options;
  bool sizes = false;
};

// Makes a binary one that no driver takes, or undoes that.
void Spoil(std::span<char> binary) {
  constexpr size_t kSignature = 64;
  for (char& byte : binary.first(std::min(binary.size(), kSignature))) byte = static_cast<char>(~byte);
}

// So that the recorder above can tell which source it stands for, when the program loads it again.
void MakeUnique(std::span<char> binary) {
  const uint64_t number = UniqueNumber();
  BytesOf(number).copy(binary.data(), binary.size());
}

bool MayChangeCode(const IgnoreRules& rules) { return rules.source() || rules.options(); }

cl_program_binary_type BinaryTypeOf(const CallRecord& last) {
  if (last.function == Function::kCompileProgram) return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  const bool library = last[Role::kOptions].bytes.find("-create-library") != std::string::npos;
  return library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

}  // namespace

const CachedPrograms& CachePlayer::programs() const { return matcher_.process().cached(); }

std::optional<CachePlayer::Outcome> CachePlayer::Find(const Call& call, const Attempt& attempt, const Match& match) {
  const auto is_usable = [](const Use& use) { return !use.adopts && use.object->alive(); };
  if (!MakesCode(call.info()) || attempt.step.uses.empty() || !std::ranges::all_of(attempt.step.uses, is_usable) ||
      programs().all().empty()) {
    return std::nullopt;
  }
  if (call.function() == Function::kCreateProgramWithBinary) return FindBinary(call);
  const ObjectPtr& program = attempt.step.Named(attempt.call, Param::kProgram);
  if (!program || !HistoryOf(*program).code.from_binary) return FindStep(attempt);
  // If the recording built this binary too, it did so with other options.
  if (call.function() != Function::kBuildProgram || match.recorded) return std::nullopt;
  ProgramCode built = HistoryOf(*program).code;
  built.awaits_build = false;
  return Outcome{built};
}

std::optional<CachePlayer::Outcome> CachePlayer::FindBinary(const Call& call) {
  std::vector<std::string> binaries = DecodeCode(call);
  if (binaries.empty()) return std::nullopt;
  if (std::optional<Outcome> known = FindKnown(binaries)) return known;
  if (!IndexedOrigins(binaries).empty()) return std::nullopt;
  if (MayChangeCode(matcher_.process().rules())) {
    for (std::string& binary : binaries) Spoil(binary);
    if (std::optional<Outcome> spoiled = FindKnown(binaries)) return changed_code_ = true, spoiled;
  }
  // A program that brings binaries of its own may have changed one.
  return !programs().unknown_binary() ? std::optional(Outcome{}) : std::nullopt;
}

std::optional<CachePlayer::Outcome> CachePlayer::FindKnown(const std::vector<std::string>& binaries) {
  std::vector<Data> given;
  given.reserve(binaries.size());
  for (const std::string& binary : binaries) given.push_back(MakeData(binary, [](const Digest&, std::string_view) {}));
  const std::vector<CachedProgram>& all = programs().all();
  for (size_t tried = 0; tried < all.size(); ++tried) {
    const CachedProgram& cached = all[next_binary_++ % all.size()];
    const auto has = [&](const Data& binary) { return std::ranges::count(cached.binaries, binary) != 0; };
    if (std::ranges::all_of(given, has)) return Outcome{LoadedCode(cached.steps)};
  }
  for (const std::string& origin : IndexedOrigins(binaries)) {
    const ProgramCode code = LoadedCode(StepsOf(origin, matcher_.process()));
    if (programs().Leads(code)) return Outcome{code};
  }
  return std::nullopt;
}

std::optional<CachePlayer::Outcome> CachePlayer::FindStep(const Attempt& attempt) {
  const Digest before = CodeBefore(attempt.call, CodeIn(attempt.step));
  const std::span steps = programs().StepsFrom(before);
  size_t& next = next_step_[before];
  for (size_t tried = 0; tried < steps.size(); ++tried) {
    const RecordedCall& step = *steps[(next + tried) % steps.size()];
    const InputComparison comparison = CompareInputs(step, attempt.call, attempt.keys, attempt.inputs);
    if (!comparison.differences.empty()) continue;
    next += tried + 1;
    changed_code_ |= !comparison.exact;
    return Outcome{step.code, comparison.unchecked};
  }
  return std::nullopt;
}

ObjectPtr CachePlayer::Serve(Call& call, CallRecord& record, Step& step, const Outcome& outcome) {
  if (!outcome.code) {
    Warn("warning: the program's kernel cache has a binary of unknown source, so the replay refuses that binary");
    BinaryOrigins::Refuse(call);
    return nullptr;
  }
  record.returned = true;
  if (!call.Has(Param::kProgram))
    record.result = Value::Object(model_.objects().NextName(ObjectKind::kProgram), NewHandle());
  if (call.Has(Role::kOutStatuses) && call.Get(Role::kOutStatuses) != 0) {
    std::fill_n(call.Get<cl_int*>(Role::kOutStatuses), call.Get(Param::kNumDevices), CL_SUCCESS);
  }
  call.Return(record.result.pointer);
  model_.End(record, step);
  const ObjectPtr program = model_.objects().Find(ProgramOf(record));
  if (!step.created.empty()) OwnHandle(*program);
  if (call.Has(Param::kStrings)) program->Part<ProgramSource>().text = DecodeCode(call).at(0);
  program->Part<Served>().options = record[Role::kOptions].bytes;
  SetCode(*program, *outcome.code);
  return program;
}

// The same source may have been built for the devices of several contexts.
const CachedProgram* CachePlayer::CachedAs(const Object& program) const {
  const History* history = program.FindPart<History>();
  if (history == nullptr || !programs().Leads(history->code)) return nullptr;
  const CachedProgram* found = nullptr;
  for (const CachedProgram& cached : programs().all()) {
    const auto gives_it = [&](const RecordedPtr& step) { return step->code.value().code == history->code.code; };
    if (std::ranges::none_of(cached.steps, gives_it)) continue;
    const bool same_context = program.context && cached.context == matcher_.RecordedName(*program.context);
    if (found == nullptr || same_context) found = &cached;
    if (same_context && gives_it(cached.steps.back())) break;
  }
  return found;
}

bool CachePlayer::OwesAnswer(const CallRecord& record, const Step& step) {
  const Served* served = step.subject() ? step.subject()->FindPart<Served>() : nullptr;
  return served != nullptr && served->sizes && record[Role::kQuery].number == CL_PROGRAM_BINARIES;
}

bool CachePlayer::Answer(Call& call, const CallRecord& record, const Step& step) {
  if (!call.Has(Role::kQuery) || step.uses.empty() || step.uses[0].adopts || !step.subject()->alive()) return false;
  if (call.function() == Function::kGetProgramInfo || call.function() == Function::kGetProgramBuildInfo) {
    return AnswerForProgram(call, record, *step.subject());
  }
  return call.function() == Function::kGetDeviceInfo && AnswerForDevice(call, record, *step.subject());
}

bool CachePlayer::AnswerForProgram(Call& call, const CallRecord& record, Object& program) const {
  const CachedProgram* cached = CachedAs(program);
  if (cached == nullptr) return false;
  const auto give = [&](const cltape::Answer& answer) { return answer.WriteTo(call, record.AnswerInfo()), true; };
  const uint64_t query = call.Get(Role::kQuery);
  const ProgramCode& code = HistoryOf(program).code;
  const auto step =
      std::ranges::find(cached->steps, code.code, [](const RecordedPtr& one) { return one->code.value().code; });
  const bool built = (*step)->call.info().category == Category::kBuild;
  switch (query) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return give(Answer::Number(program.references));
    case CL_PROGRAM_CONTEXT:
      return give(Answer::Pointer(program.context->handle));
    case CL_PROGRAM_NUM_DEVICES:
      return give(Answer::Number(cached->devices.size()));
    case CL_PROGRAM_DEVICES: {
      std::vector<void*> handles;
      for (const Description& device : cached->devices) {
        const ObjectPtr live = matcher_.Counterpart(device.object);
        if (!live) return false;
        handles.push_back(live->handle);
      }
      return give(Answer::Array(handles));
    }
    case CL_PROGRAM_SOURCE:
      return give(Answer::Text(program.Part<ProgramSource>().text));
    case CL_PROGRAM_BUILD_STATUS:
      return give(Answer::Number(built && !code.awaits_build ? CL_BUILD_SUCCESS : CL_BUILD_NONE));
    case CL_PROGRAM_BUILD_OPTIONS:
      return give(Answer::Text(program.Part<Served>().options));
    case CL_PROGRAM_BUILD_LOG:
      return give(Answer::Text(""));
    case CL_PROGRAM_BINARY_TYPE:
      return give(Answer::Number(built ? BinaryTypeOf((*step)->call) : CL_PROGRAM_BINARY_TYPE_NONE));
    default:
      break;
  }

  if (*step != cached->steps.back()) return false;
  const std::vector<Description>& described = (*step)->call.descriptions;
  if (query == CL_PROGRAM_KERNEL_NAMES && !described.empty()) return give(Answer::Text(described[0][query].bytes));
  if (query == CL_PROGRAM_NUM_KERNELS && !described.empty()) {
    const std::string& names = described[0][CL_PROGRAM_KERNEL_NAMES].bytes;
    return give(Answer::Number(names.empty() ? 0 : std::ranges::count(names, ';') + 1));
  }
  bool& gave_sizes = program.Part<Served>().sizes;
  if (query == CL_PROGRAM_BINARY_SIZES) {
    std::vector<size_t> sizes;
    sizes.reserve(cached->binaries.size());
    for (const Data& binary : cached->binaries) sizes.push_back(binary.size);
    gave_sizes |= call.Get(Role::kAnswer) != 0;
    return give(Answer::Array(sizes));
  }
  auto* const* targets = call.Get<char**>(Role::kAnswer);
  if (query != CL_PROGRAM_BINARIES || (targets != nullptr && !gave_sizes)) return false;
  const size_t size = cached->binaries.size() * sizeof(void*);
  if (targets != nullptr && call.Get(Role::kCapacity) < size) return call.Fail(CL_INVALID_VALUE), true;
  for (size_t i = 0; targets != nullptr && i < cached->binaries.size(); ++i) {
    const Content binary{cached->binaries[i], matcher_.process().chunks()};
    if (targets[i] != nullptr) binary.Read().copy(targets[i], binary.data.size);
  }
  if (targets != nullptr) HandedOut(call, cached->binaries, &cached->origin);
  WriteNumber(call, call.info().Parameter(Role::kAnswerSize).id, size);
  return call.Return(nullptr), true;
}

// Programs choose their build options by the device, and so may ask about it only when they build.
bool CachePlayer::AnswerForDevice(Call& call, const CallRecord& record, const Object& subject) const {
  const auto query = call.Get<cl_uint>(Role::kQuery);
  const AnswerType type = record.AnswerInfo().type;
  if (query == CL_DRIVER_VERSION || type == AnswerType::kObject || type == AnswerType::kUnknown) return false;
  for (const CachedProgram& cached : programs().all()) {
    const auto described = std::ranges::find(cached.devices, matcher_.RecordedName(subject), &Description::object);
    if (described == cached.devices.end()) continue;
    const std::vector<DeviceInfo>& devices = matcher_.process().trace().devices();
    const auto device = std::ranges::find(devices, (*described)[CL_DEVICE_NAME].bytes, &DeviceInfo::name);
    if (device == devices.end() || !device->answers.contains(query)) return false;
    Answer::Bytes(device->answers.at(query)).WriteTo(call, {});
    return true;
  }
  return false;
}

void CachePlayer::Explain(const Attempt& attempt, const Match& match, const Explainer& explainer,
                          Explanation& explanation) {
  if (!MakesCode(attempt.call.info())) return;
  const Digest before = CodeBefore(attempt.call, CodeIn(attempt.step));
  const std::span steps = programs().StepsFrom(before);
  if (!match.recorded && !steps.empty()) {
    const RecordedCall& step = *steps[next_step_[before] % steps.size()];
    const InputComparison comparison = CompareInputs(step, attempt.call, attempt.keys, attempt.inputs);
    if (comparison.differences.empty()) return;
    explanation = explainer.Differs(step, attempt.call, attempt.inputs, comparison.differences[0]);
    explanation.headline =
        Format("{} differs from how the binary of call {} was made", explainer.Now(attempt.call), step.call.number);
  } else if (attempt.call.function == Function::kCreateProgramWithBinary && !programs().all().empty()) {
    explanation.Add("cache", "this binary was built from other source or options than any program of the recording");
  }
}

void CachePlayer::HandedOut(const Call& call, const std::vector<Data>& binaries, const Data* origin) const {
  const bool reruns = matcher_.process().rules().reruns_code();
  std::vector<std::string_view> given;
  for (size_t i = 0; i < std::min(binaries.size(), call.Get(Role::kCapacity) / sizeof(void*)); ++i) {
    char* bytes = call.Get<char**>(Role::kAnswer)[i];
    if (bytes == nullptr) continue;
    if (changed_code_ || reruns) Spoil({bytes, binaries[i].size});
    if (reruns) MakeUnique({bytes, binaries[i].size});
    given.emplace_back(bytes, binaries[i].size);
  }
  if (origin != nullptr && !changed_code_ && !reruns)
    IndexBinaries(given, Content{*origin, matcher_.process().chunks()}.Read());
}

void CachePlayer::Answered(const Call& call, const RecordedCall& query) const {
  if (call.status() != CL_SUCCESS || !call.Has(Role::kQuery) || call.Get(Role::kAnswer) == 0) return;
  if (query.call.AnswerInfo().type == AnswerType::kBinaries) {
    const Transfer* origin = OriginOf(query.call);
    std::vector<Data> binaries;
    for (const Transfer& binary : query.call.transfers) {
      if (binary.purpose == Purpose::kAnswer) binaries.push_back(binary.data);
    }
    HandedOut(call, binaries, origin != nullptr ? &origin->data : nullptr);
  } else if (call.function() == Function::kGetDeviceInfo && call.Get(Role::kQuery) == CL_DRIVER_VERSION &&
             MayChangeCode(matcher_.process().rules())) {
    SetSuffixOfAcceptedChanges({call.Get<char*>(Role::kAnswer), call.Get(Role::kCapacity)});
  }
}

}  // namespace cltape
