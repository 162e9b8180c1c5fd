// libFuzzer's entry for the trace reader; scripts/fuzz runs it. A fuzzer can't guess checksums, so each
// input is read as a file, as a file with its checksums mended, and as the payload of valid blocks.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/bytes/raw.h"
#include "cltape/format.h"
#include "trace/forged_trace.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

void Require(bool promise) {
  if (!promise) std::abort();
}

void Use(const TraceReader& trace, const Transfer& transfer) {
  for (const Relocation& relocation : transfer.relocations) Require(relocation.offset + 8 <= transfer.data.size);
  for (const Feed& feed : transfer.feeds) Require(Range{0, transfer.data.size}.Contains(feed.range));
  if (transfer.state != Transfer::State::kStored) return;
  Require(!transfer.baseline || transfer.baseline->size == transfer.data.size);
  Require(trace.Read(transfer.data).size() == transfer.data.size);
}

void Use(const TraceReader& trace, size_t process) {
  uint64_t tick = 0;
  RecordStream records = trace.Records(process);
  while (const std::optional<Record> record = records.Next()) {
    Require(record->tick > tick);
    tick = record->tick;
    if (const auto* late = std::get_if<LateData>(&record->body)) Use(trace, late->transfer);
    const auto* call = std::get_if<TracedCall>(&record->body);
    if (call == nullptr) continue;
    Require(call->arguments.size() == call->info().parameters.size() && !FormatCall(*call).empty());
    for (const Transfer& transfer : call->transfers) Use(trace, transfer);
  }
}

void Read(const std::string& bytes) {
  static const int memory = memfd_create("trace", 0);
  Require(ftruncate(memory, 0) == 0 &&
          pwrite(memory, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()));
  bool promised_whole = false;
  try {
    const TraceReader trace("/proc/self/fd/" + std::to_string(memory));
    promised_whole = trace.Check().state == Integrity::State::kComplete && !trace.header().no_data;
    for (size_t i = 0; i < trace.processes().size(); ++i) Use(trace, i);
  } catch (const FileError&) {
    Require(!promised_whole);
  }
}

void WriteSeeds(const std::string& folder) {
  const std::string finished = folder + "/finished";
  WriteSampleTrace(finished);
  std::ofstream(folder + "/records") << PayloadsOf(finished, trace::BlockKind::kRecords);
  std::ofstream(folder + "/ending") << PayloadsOf(finished, trace::BlockKind::kEnding);
  TraceWriter writer(folder + "/live", NewRunId(), SampleHeader(), SampleProcess());
  WriteSample(writer);
  std::filesystem::copy(folder + "/live", folder + "/journal", std::filesystem::copy_options::overwrite_existing);
  std::filesystem::resize_file(folder + "/journal", 2048);  // Mending shortens the journal to fit.
}

}  // namespace
}  // namespace cltape::test

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  if (const char* folder = std::getenv("CLTAPE_FUZZ_SEEDS")) cltape::test::WriteSeeds(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cltape::test;
  using cltape::trace::BlockKind;
  const std::string input(reinterpret_cast<const char*>(data), size);
  if (input.starts_with(cltape::BytesOf(cltape::trace::kSignature))) {
    Read(input);
    Read(WithChecksumsMended(input));
    return 0;
  }
  static const std::string chunk = SampleChunk();
  Read(ForgedTrace().AddChunk(chunk).AddRecords(input).Bytes());
  Read(ForgedTrace().AddRecords(input.substr(0, size / 2)).AddRecords(input.substr(size / 2), 1).Bytes());
  Read(ForgedTrace().Add(BlockKind::kEnding, {.process = 1}, input).Add(BlockKind::kDevice, {}, input).Bytes());
  return 0;
}
