// The quick ways to write, read and hash give what the general ones give.
#include <gmock/gmock.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <limits>
#include <thread>

#include "checksum.h"
#include "support/scratch_folder.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

class ShortWays : public testing::Test {
 protected:
  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};

TEST_F(ShortWays, AShortArgumentIsReadAsTheCallThatItStandsFor) {
  constexpr uint32_t kMax = std::numeric_limits<uint32_t>::max();
  const std::string longest(ShortArgument::kMaxSize, '\xff');
  const std::vector<ShortArgument> arguments = {
      {.call = 1, .kernel = {ObjectKind::kKernel, 1}, .index = 0, .bytes = {"\0", 1}},
      {.call = 2, .kernel = {ObjectKind::kKernel, 1}, .bytes = "a handle", .object = {ObjectKind::kBuffer, 300}},
      {.call = uint64_t{1} << 62, .kernel = {ObjectKind::kKernel, kMax}, .index = kMax, .bytes = longest}};
  TraceWriter writer(path_, kRun, {}, {});
  TraceWriter general(folder_ / "general.cltape", kRun, {}, {});
  for (const ShortArgument& argument : arguments) {
    TracedCall call = SetKernelArg(argument.call, std::string(argument.bytes));
    call.arguments[0] = Value::Object(argument.kernel);
    call.arguments[1] = Value::Number(argument.index);
    if (argument.object) call.arguments[3] = Value::Object(argument.object);
    call.status = argument.index == 0 ? CL_SUCCESS : CL_INVALID_ARG_INDEX;
    WriteCall(general, call);
    writer.WriteEntry(argument);
    writer.WriteResult(call.status);
  }
  const std::vector<TracedCall> calls = ReadCalls(TraceReader(path_));
  const std::vector<TracedCall> expected = ReadCalls(TraceReader(folder_ / "general.cltape"));
  ASSERT_EQ(calls.size(), arguments.size());
  for (size_t i = 0; i < calls.size(); ++i) {
    EXPECT_EQ(calls[i].number, expected[i].number);
    EXPECT_EQ(StoredForm(calls[i]), StoredForm(expected[i]));
    EXPECT_EQ(calls[i].status, expected[i].status);
    EXPECT_TRUE(calls[i].returned);
  }
}

TEST_F(ShortWays, OnlyACallWithNothingButSuccessIsPlain) {
  TraceWriter writer(path_, kRun, {}, {});
  TracedCall timed = Finish(2);
  timed.entry_time = timed.result_time = 500;
  TracedCall failed = Finish(3);
  failed.status = CL_OUT_OF_RESOURCES;
  for (const TracedCall& call : {SetKernelArg(1), timed, failed, Upload(4, Store(writer, "bytes"))}) {
    WriteCall(writer, call);
  }
  writer.WriteEntry(Finish(5));
  std::thread([&] { WriteCall(writer, Finish(6)); }).join();
  writer.WriteResult(Finish(5));
  writer.WriteEntry(Finish(7));

  const TraceReader trace(path_);
  RecordStream peeking = trace.Records(0);
  std::vector<uint64_t> plain;
  for (const TracedCall& call : ReadCalls(trace)) {
    if (const PlainCall* peeked = peeking.PeekPlain()) {
      plain.push_back(peeked->number);
      EXPECT_EQ(peeked->form, StoredForm(call));
      peeking.SkipPlain();
    } else {
      const std::optional<Record> next = peeking.Next();
      EXPECT_EQ(next ? std::get<TracedCall>(next->body).number : 0, call.number);
    }
  }
  EXPECT_THAT(plain, testing::ElementsAre(1, 2, 6));
  EXPECT_EQ(peeking.PeekPlain(), nullptr);
  EXPECT_FALSE(peeking.Next());
}

TEST(Hashing, IsXxh3AtEverySizeAndAlignment) {
  const std::string noise = Noise(kChunkSize + 1);
  for (const size_t size : {size_t{0}, size_t{1024}, size_t{1025}, size_t{4099}, size_t{kChunkSize}}) {
    const std::string_view bytes(&noise[1], size);
    const XXH128_hash_t expected = XXH3_128bits(bytes.data(), size);
    EXPECT_EQ(Hash(bytes), (Digest{expected.low64, expected.high64}));
    EXPECT_EQ(trace::Checksum(bytes, 5), XXH3_64bits_withSeed(bytes.data(), size, 5));
  }
}

}  // namespace
}  // namespace cltape::test
