// The blocks that say where a trace comes from: its program, processes and devices.
#include "trace/format/decode.h"
#include "trace/format/fields.h"
#include "trace/format/wire_field.h"

namespace cltape::trace {

TraceHeader DecodeHeader(std::string_view bytes) {
  using F = field::Header;
  TraceHeader header;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == F::kWriter) header.writer = f.Bytes();
    if (f.tag() == F::kProgram) header.program = f.Bytes();
    if (f.tag() == F::kFromSource) header.from_source = f.Number() != 0;
    if (f.tag() == F::kPassthrough) header.passthrough = f.Number() != 0;
    if (f.tag() == F::kTiming) header.timing = f.Number() != 0;
    if (f.tag() == F::kNoData) header.no_data = f.Number() != 0;
    if (f.tag() == F::kUnevaluatedIncludes) header.unevaluated_includes = f.Number() != 0;
  });
  return header;
}

ProcessInfo DecodeProcess(std::string_view bytes) {
  ProcessInfo process;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Process::kProgram) process.program = f.Bytes();
    if (f.tag() == field::Process::kPid) process.pid = f.Number();
    if (f.tag() == field::Process::kParentPid) process.parent_pid = f.Number();
  });
  return process;
}

DeviceInfo DecodeDevice(std::string_view bytes) {
  DeviceInfo device;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Device::kName) device.name = f.Bytes();
    if (f.tag() == field::Device::kPlatform) device.platform = f.Bytes();
    if (f.tag() == field::Device::kDriverVersion) device.driver_version = f.Bytes();
    if (f.tag() != field::Device::kAnswers) return;
    cl_uint query = 0;
    std::string_view value;
    ForEachField(f.Bytes(), [&](const WireField& part) {
      if (part.tag() == field::Answer::kQuery) query = part.Number32();
      if (part.tag() == field::Answer::kValue) value = part.Bytes();
    });
    if (device.answers.size() == kMaxElements) throw Malformed("a device has too many answers");
    device.answers[query] = value;
  });
  return device;
}

}  // namespace cltape::trace
