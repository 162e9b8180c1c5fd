#include "trace/sample_trace.h"

#include <algorithm>
#include <cstring>
#include <random>

namespace cltape::test {
namespace {

constexpr ObjectName kQueue{ObjectKind::kQueue, 1};
constexpr ObjectName kBuffer{ObjectKind::kBuffer, 300};
constexpr ObjectName kSvm{ObjectKind::kSvm, 2};

TracedCall Returned(uint64_t number, Function function, std::vector<Value> arguments) {
  TracedCall call;
  call.number = number;
  call.function = function;
  call.arguments = std::move(arguments);
  call.returned = true;
  return call;
}

Transfer FullTransfer() {
  return {.purpose = Purpose::kUpload,
          .slot = 2,
          .object = kSvm,
          .name = "common.h",
          .data = DataOf(SampleChunk()),
          .baseline = DataOf(SampleChunk()),
          .relocations = {{0, kSvm}, {292, kSvm}},
          .feeds = {{{16, 8}, 1, 3, 24}},
          .baseline_relocations = {{8, kSvm}},
          .included_by = {{0, "common.h"}, {2, "lib/common.h", true}}};
}

TracedCall FullCall() {
  TracedCall call = Upload(5, DataOf("inline"));
  call.arguments[5] = Value::Address(kSvm, 64);
  call.arguments[7] =
      Value::List({Value::Object({ObjectKind::kEvent, 1}), Value(), Value::List({}), Value::Bytes(""),
                   Value::Pointer(&kSvm), Value::Number(UINT64_MAX), Value::Bytes(std::string(200, '\xff'))});
  call.status = CL_INVALID_VALUE;
  call.result = Value::Number(0);
  call.outputs.resize(call.arguments.size());
  call.outputs.back() = Value::Object({ObjectKind::kEvent, 2});
  call.transfers.push_back(FullTransfer());
  call.transfers.push_back({.purpose = Purpose::kDownload, .state = Transfer::State::kPending, .data = {.size = 4096}});
  call.transfers.push_back({.purpose = Purpose::kSource, .baseline = Data{}});
  call.descriptions = {{{ObjectKind::kDevice, 1}, {{CL_DEVICE_NAME, Value::Bytes("gpu")}, {CL_DEVICE_TYPE, Value()}}}};
  call.entry_time = 5'000'000'000'000;
  call.place = "a.c:3, in f()\nb.c:9, in main()";
  call.result_time = 5'000'000'000'000;
  return call;
}

}  // namespace

TracedCall SetKernelArg(uint64_t number, std::string bytes) {
  const size_t size = bytes.size();
  return Returned(
      number, Function::kSetKernelArg,
      {Value::Object({ObjectKind::kKernel, 1}), Value::Number(0), Value::Number(size), Value::Bytes(std::move(bytes))});
}

TracedCall Finish(uint64_t number) { return Returned(number, Function::kFinish, {Value::Object(kQueue)}); }

TracedCall Upload(uint64_t number, const Data& data) {
  TracedCall call = Returned(number, Function::kEnqueueWriteBuffer,
                             {Value::Object(kQueue), Value::Object(kBuffer), Value::Number(CL_TRUE), Value::Number(0),
                              Value::Number(data.size), Value::Pointer(&kQueue), Value::Number(0), Value(), Value()});
  call.transfers = {{.purpose = Purpose::kUpload, .object = kBuffer, .data = data}};
  return call;
}

std::string Noise(size_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
    const uint64_t word = random();
    std::memcpy(&bytes[i], &word, std::min(sizeof word, size - i));
  }
  return bytes;
}

Data DataOf(std::string_view bytes) {
  if (bytes.size() <= kInlineLimit) return {bytes.size(), std::string(bytes)};
  Data data{bytes.size()};
  for (size_t i = 0; i < bytes.size(); i += kChunkSize) data.chunks.push_back(Hash(bytes.substr(i, kChunkSize)));
  return data;
}

Data Store(TraceWriter& writer, std::string_view bytes) {
  Data data = DataOf(bytes);
  for (size_t i = 0; i < data.chunks.size(); ++i) {
    writer.StoreChunk(data.chunks[i], bytes.substr(i * kChunkSize, kChunkSize));
  }
  return data;
}

void WriteCall(TraceWriter& writer, const TracedCall& call) {
  writer.WriteEntry(call);
  writer.WriteResult(call);
}

TraceHeader SampleHeader() { return {.program = "saxpy", .from_source = true, .passthrough = true, .timing = true}; }
ProcessInfo SampleProcess() { return {"saxpy", 4242, 4241}; }
DeviceInfo SampleDevice() { return {"Mali-G610", "ARM Platform", "3.0", {{CL_DEVICE_VENDOR, "ARM"}}}; }
Ending SampleEnding() { return {.status = 3, .unchecked = {{0, 5, Purpose::kUpload, 2, {{1, 3}, {8, 4}}}}}; }
std::string SampleChunk() { return Noise(20) + std::string(280, 'x'); }

std::vector<Record> SampleRecords() {
  TracedCall early = Finish(6);
  early.entry_time = 17;  // Differences wrap around.
  std::vector<Record> records = {{.body = Checkpoint{1, 200, 30}},
                                 {.body = SetKernelArg(1)},
                                 {.body = FullCall()},
                                 {.body = early},
                                 {.body = LateData{5, FullTransfer()}},
                                 {.body = CallbackBegin{5, CL_OUT_OF_RESOURCES, "no memory", {"\0\1", 2}, 6}},
                                 {.body = CallbackEnd{5}},
                                 {.body = DeviceTimes{5, 10, 20, 30, 45}},
                                 {.body = Note{Note::Kind::kLimit, 5, "a kernel prints"}},
                                 {.body = Exit{-1, 6}}};
  uint64_t tick = 0;
  for (Record& record : records) {
    record.tick = ++tick;
    record.thread = 1;
    if (auto* call = std::get_if<TracedCall>(&record.body)) call->result_tick = ++tick;
  }
  return records;
}

void WriteSample(TraceWriter& writer) {
  writer.Write(SampleDevice());
  Store(writer, SampleChunk());
  for (const Record& record : SampleRecords()) {
    std::visit(
        [&]<typename Body>(const Body& body) {
          if constexpr (std::is_same_v<Body, TracedCall>) {
            WriteCall(writer, body);
          } else {
            writer.Write(body);
          }
        },
        record.body);
  }
}

void WriteSampleTrace(const std::string& path) {
  TraceWriter writer(path, NewRunId(), SampleHeader(), SampleProcess());
  WriteSample(writer);
  writer.Close();
  FinishTrace(path, SampleEnding());
}

std::vector<Record> ReadRecords(const TraceReader& trace, size_t process) {
  std::vector<Record> records;
  RecordStream stream = trace.Records(process);
  while (std::optional<Record> record = stream.Next()) records.push_back(std::move(*record));
  return records;
}

std::vector<TracedCall> ReadCalls(const TraceReader& trace, size_t process) {
  std::vector<TracedCall> calls;
  RecordStream stream = trace.Records(process);
  while (std::optional<Record> record = stream.Next()) {
    if (auto* call = std::get_if<TracedCall>(&record->body)) calls.push_back(std::move(*call));
  }
  return calls;
}

}  // namespace cltape::test
