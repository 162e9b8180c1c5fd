// Records to write in tests, and ways to read them back.
#pragma once

#include <string>
#include <vector>

#include "cltape/trace_reader.h"
#include "trace/write/trace_writer.h"

namespace cltape::test {

inline constexpr uint64_t kRun = 7;

TracedCall SetKernelArg(uint64_t number, std::string bytes = "abcd");
TracedCall Finish(uint64_t number);
TracedCall Upload(uint64_t number, const Data& data);

// Bytes that don't compress.
std::string Noise(size_t size, uint64_t seed = 1);

Data DataOf(std::string_view bytes);
Data Store(TraceWriter& writer, std::string_view bytes);
void WriteCall(TraceWriter& writer, const TracedCall& call);

// Between them, these set every field of trace.proto that one thread can.
TraceHeader SampleHeader();
ProcessInfo SampleProcess();
DeviceInfo SampleDevice();
Ending SampleEnding();
std::vector<Record> SampleRecords();
std::string SampleChunk();  // The one that the records name.

// Writes the sample's device, chunk and records.
void WriteSample(TraceWriter& writer);

// A finished trace with all of the above.
void WriteSampleTrace(const std::string& path);

std::vector<Record> ReadRecords(const TraceReader& trace, size_t process = 0);
std::vector<TracedCall> ReadCalls(const TraceReader& trace, size_t process = 0);

}  // namespace cltape::test
