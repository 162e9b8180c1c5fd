#include "recorder/record/programs/code_call.h"

#include "api/call/ask.h"
#include "base/bytes/raw.h"
#include "base/text/parse.h"
#include "cltape/error.h"
#include "cltape/own_calls.h"
#include "model/decode/decode.h"
#include "recorder/data/binary_index.h"
#include "recorder/data/build_inputs.h"

namespace cltape {
namespace {

// Kept with a program. Null where it was made from a binary of unknown origin, or out of the recorder's sight.
struct ProgramMaking {
  std::shared_ptr<const Origin> text;  // What a build starts from. Null for a program that has a binary.
  std::shared_ptr<const Origin> code;  // What its binary is made by.
};

template <typename Rename>
void RenamePrograms(Value& value, const Rename& rename) {
  for (Value& item : value.items) RenamePrograms(item, rename);
  if (value.object.kind == ObjectKind::kProgram) value.object.number = rename(value.object);
}

uint64_t LastProgram(const Origin& origin) {
  uint64_t last = 0;
  for (const TracedCall& call : origin) last = std::max(last, ProgramOf(call).number);
  return last;
}

// Returns the number that the part's program has then.
uint64_t Append(Origin& origin, const Origin& part) {
  const auto rename = [shift = LastProgram(origin)](ObjectName name) { return name.number + shift; };
  for (TracedCall call : part) {
    for (Value& argument : call.arguments) RenamePrograms(argument, rename);
    RenamePrograms(call.result, rename);
    call.descriptions.clear();
    origin.push_back(std::move(call));
  }
  return ProgramOf(origin.back()).number;
}

// Without what belongs to this run, and with its data whole.
TracedCall StandingAlone(const TracedCall& call, const CodeCall::Chunks& chunks) {
  TracedCall alone{{.function = call.function, .arguments = call.arguments, .returned = true, .result = call.result},
                   call.transfers};
  for (size_t i = 0; i < alone.arguments.size(); ++i) {
    const ParameterInfo& parameter = call.info().parameters[i];
    if (parameter.kind == ObjectKind::kContext || parameter.kind == ObjectKind::kDevice) alone.arguments[i] = {};
  }
  for (Transfer& transfer : alone.transfers) {
    if (transfer.state != Transfer::State::kStored) continue;
    for (const Digest& digest : std::exchange(transfer.data.chunks, {})) transfer.data.bytes += chunks.at(digest);
  }
  return alone;
}

void AddOrigin(TracedCall& call, std::string_view encoded, const ChunkSink& keep) {
  const auto slot = static_cast<uint32_t>(std::ranges::count(call.transfers, Purpose::kOrigin, &Transfer::purpose));
  call.transfers.push_back({.purpose = Purpose::kOrigin, .slot = slot, .data = MakeData(encoded, keep)});
}

void FollowMaking(const TracedCall& call, const Step& step, const CodeCall::Chunks& chunks,
                  const std::shared_ptr<const Origin>& loaded) {
  const ObjectPtr& subject = step.Named(call, Param::kProgram);
  if (!subject && step.created.empty()) return;
  auto& making = (subject ? subject : step.created[0])->Part<ProgramMaking>();
  if (loaded) making = {nullptr, loaded};
  if (loaded || (subject && !making.text)) return;

  TracedCall alone = StandingAlone(call, chunks);
  Origin origin;
  std::unordered_map<ObjectName, uint64_t> numbers;
  bool known = call.function != Function::kCreateProgramWithBinary;
  for (const Use& use : step.uses) {
    if (use.object->name.kind != ObjectKind::kProgram) continue;
    const auto& input = use.object->Part<ProgramMaking>();
    const auto& part = call.function == Function::kLinkProgram ? input.code : input.text;
    known &= part != nullptr;
    if (part) numbers[use.object->name] = Append(origin, *part);
  }
  for (Value& argument : alone.arguments) RenamePrograms(argument, [&](ObjectName name) { return numbers[name]; });
  RenamePrograms(alone.result, [&](ObjectName) { return LastProgram(origin) + 1; });
  origin.push_back(std::move(alone));
  const auto made = known ? std::make_shared<const Origin>(std::move(origin)) : nullptr;
  (call.info().category == Category::kBuild ? making.code : making.text) = made;
}

void AddOriginOfFetched(Backend& driver, TracedCall& call, const std::vector<std::string_view>& binaries, Origin origin,
                        const ChunkSink& keep) {
  const OwnCalls own;
  const auto program = static_cast<cl_program>(call[Param::kProgram].pointer);
  if (const auto names = AskBytes(&Backend::GetProgramInfo, driver, program, CL_PROGRAM_KERNEL_NAMES)) {
    origin.back().descriptions = {
        {ProgramOf(origin.back()), {{CL_PROGRAM_KERNEL_NAMES, Value::Bytes(std::string(UpToNul(*names)))}}}};
  }
  try {
    const std::string encoded = EncodeOrigin(origin);
    IndexBinaries(binaries, encoded);
    AddOrigin(call, encoded, keep);
  } catch (const Error& error) {
    Warn(std::string("warning: cannot keep the source of a kernel binary: ") + error.what());
  }
}

std::shared_ptr<const Origin> AddOriginOfLoaded(TracedCall& call, const std::vector<std::string>& binaries,
                                                const ChunkSink& keep) try {
  const std::vector<std::string> encoded = IndexedOrigins(binaries);
  std::shared_ptr<const Origin> latest;
  for (const std::string& one : encoded) {
    Origin origin = DecodeOrigin(one);
    if (!latest) latest = std::make_shared<const Origin>(std::move(origin));
  }
  for (const std::string& one : encoded) AddOrigin(call, one, keep);
  return latest;
} catch (const Error&) {
  return nullptr;
}

std::vector<std::pair<cl_device_id, std::string>> DevicesOfProgram(Backend& driver, cl_program program) {
  const OwnCalls own;
  std::vector<std::pair<cl_device_id, std::string>> devices;
  const std::string list = AskBytes(&Backend::GetProgramInfo, driver, program, CL_PROGRAM_DEVICES).value_or("");
  for (cl_device_id device : ElementsIn<cl_device_id>(list)) {
    devices.emplace_back(device,
                         UpToNul(AskBytes(&Backend::GetDeviceInfo, driver, device, CL_DEVICE_NAME).value_or("")));
  }
  return devices;
}

}  // namespace

CodeCall::CodeCall(const CallRecord& record, const Step& step) {
  if (record.function == Function::kGetProgramInfo && step.subject())
    origin_ = step.subject()->Part<ProgramMaking>().code;
}

void CodeCall::AskDriver(Backend& driver, const Call& call, TracedCall& record, const ChunkSink& keep,
                         BinaryOrigins& fetched, Notes& notes) {
  pieces_ = DecodeCode(call);
  const Purpose purpose = call.Has(Param::kStrings) ? Purpose::kSource : Purpose::kBinary;
  for (uint32_t i = 0; i < pieces_.size(); ++i) {
    record.transfers.push_back({.purpose = purpose, .slot = i, .data = MakeData(pieces_[i], keep)});
  }
  if (call.function() == Function::kCreateProgramWithBinary) {
    origin_ = AddOriginOfLoaded(record, pieces_, keep);
    if (!origin_ && fetched.IsForeign(call)) {
      notes.Tell(
          "the program loaded a kernel binary of unknown source, which a replay needs too. If it came from a cache, "
          "empty that and record again");
    }
  }
  const std::vector<std::string_view> binaries = AnsweredBinaries(call, driver);
  for (uint32_t slot = 0; slot < binaries.size(); ++slot) {
    fetched.Add(binaries[slot]);
    record.transfers.push_back({.purpose = Purpose::kAnswer, .slot = slot, .data = MakeData(binaries[slot], keep)});
  }
  if (!binaries.empty() && origin_) AddOriginOfFetched(driver, record, binaries, *origin_, keep);
  if (OriginOf(record) == nullptr) return;
  void* program = call.Has(Param::kProgram) ? call.Get<void*>(Param::kProgram) : call.result();
  devices_ = DevicesOfProgram(driver, static_cast<cl_program>(program));
}

void CodeCall::DescribeDevices(TracedCall& record, const ObjectTable& objects) const {
  for (const auto& [handle, name] : devices_) {
    const ObjectPtr& device = objects.FindHandle(handle);
    record.descriptions.push_back(
        {device ? device->name : ObjectName{ObjectKind::kDevice}, {{CL_DEVICE_NAME, Value::Bytes(name)}}});
  }
}

void CodeCall::End(const TracedCall& record, const Step& step, const Chunks& chunks) {
  if (record.info().Has(Param::kStrings) && !pieces_.empty() && !step.created.empty()) {
    step.created[0]->Part<ProgramSource>().text = std::move(pieces_[0]);
  }
  if (MakesCode(record.info())) FollowMaking(record, step, chunks, origin_);
}

}  // namespace cltape
