#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

#include "support/scratch_folder.h"
#include "trace/forged_trace.h"
#include "trace/messages.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using State = Integrity::State;

class Damaged : public testing::Test {
 protected:
  // Whatever the reader gives must be what was written. Returns nothing if the file is refused.
  std::optional<State> ReadSampleFrom(const std::string& bytes) const {
    std::filesystem::remove(path_);  // Truncating a file makes ext4 flush it.
    WriteFile(path_, bytes);
    std::optional<TraceReader> trace;
    try {
      trace.emplace(path_);
    } catch (const FileError& error) {
      EXPECT_THAT(error.what(), HasSubstr(path_));
      return std::nullopt;
    }
    const Integrity integrity = trace->Check();
    const std::vector<Record> records = trace->processes().empty() ? std::vector<Record>() : ReadRecords(*trace);
    std::vector<Record> expected = sample_;
    if (integrity.state != State::kComplete) expected.resize(std::min(records.size(), expected.size()));
    EXPECT_EQ(ToMessage(records).SerializeAsString(), ToMessage(expected).SerializeAsString());
    try {
      EXPECT_EQ(trace->Read(DataOf(chunk_)), chunk_);
    } catch (const IncompleteTraceError&) {
      EXPECT_NE(integrity.state, State::kComplete);
    }
    EXPECT_LE(integrity.offset.value_or(0), bytes.size());
    return integrity.state;
  }

  std::string Finished() const {
    WriteSampleTrace(path_);
    return ReadFile(path_);
  }

  std::string WithJournal() const {
    TraceWriter writer(path_, NewRunId(), SampleHeader(), SampleProcess());
    WriteSample(writer);
    return ReadFile(path_);
  }

  void ExpectRefusal(const std::string& bytes, const std::string& message) const {
    WriteFile(path_, bytes);
    EXPECT_THAT([&] { TraceReader trace(path_); }, ThrowsMessage<FileError>(HasSubstr(message)));
  }

  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
  const std::vector<Record> sample_ = SampleRecords();
  const std::string chunk_ = SampleChunk();
};

// All but the unused middle of a journal.
bool IsNearAnEnd(size_t offset, size_t size) { return offset < 1500 || size - offset < 500; }

TEST_F(Damaged, ACutAtAnyByteIsSeen) {
  for (const std::string& whole : {Finished(), WithJournal()}) {
    ASSERT_EQ(ReadSampleFrom(whole), State::kComplete);
    for (size_t size = 0; size < whole.size(); ++size) {
      if (!IsNearAnEnd(size, whole.size()) && size % 997 != 0) continue;
      const std::optional<State> expected = size < 8 ? std::nullopt : std::optional(State::kTruncated);
      ASSERT_EQ(ReadSampleFrom(whole.substr(0, size)), expected) << size;
    }
  }
}

TEST_F(Damaged, AnyChangedByteOfAFinishedTraceIsSeen) {
  const std::string whole = Finished();
  for (size_t i = 0; i < whole.size(); ++i) {
    for (const int flip : {0x01, 0x80, 0xff}) {
      std::string changed = whole;
      changed[i] = static_cast<char>(changed[i] ^ flip);
      ASSERT_EQ(ReadSampleFrom(changed), i < 8 ? std::nullopt : std::optional(State::kDamaged)) << i;
    }
  }
}

TEST_F(Damaged, AChangedByteOfAJournalIsSeenUnlessItWasUnused) {
  const std::string whole = WithJournal();
  const size_t used = ToMessage(sample_).ByteSizeLong();
  const size_t start = whole.find(ToMessage(sample_).SerializeAsString());
  ASSERT_NE(start, std::string::npos);
  for (size_t i = start - 16; i < start + used + 16; ++i) {
    std::string changed = whole;
    changed[i] = static_cast<char>(changed[i] ^ 0x02);
    ASSERT_EQ(ReadSampleFrom(changed), i < start + used ? State::kDamaged : State::kComplete) << i;
  }
}

TEST_F(Damaged, AnAppendThatWasNotCommittedIsNotSeen) {
  EXPECT_EQ(ReadSampleFrom(Finished() + Noise(1000)), State::kComplete);
}

TEST_F(Damaged, TheIntactPartOfSeveralThreadsHasNoHoles) {
  constexpr uint64_t kCalls = 6000;
  TraceWriter writer(path_, kRun, {}, {});
  WriteCall(writer, Finish(1));
  std::thread([&] {
    for (uint64_t i = 2; i < kCalls; ++i) WriteCall(writer, SetKernelArg(i, Noise(64, i)));
  }).join();
  WriteCall(writer, Finish(kCalls));  // It stays in the first journal, near the start of the file.
  const std::string whole = ReadFile(path_);
  WriteFile(folder_ / "cut", whole.substr(0, whole.size() * 2 / 3));

  const TraceReader trace(folder_ / "cut");
  const std::vector<TracedCall> calls = ReadCalls(trace);
  EXPECT_EQ(trace.integrity().state, State::kTruncated);
  ASSERT_GT(calls.size(), kCalls / 4);
  EXPECT_LT(calls.size(), kCalls - 1);
  EXPECT_EQ(calls.back().number, calls.size());
}

TEST_F(Damaged, RecordsEndBeforeTheFirstWhoseDataIsLost) {
  TraceWriter writer(path_, kRun, {}, {});
  for (uint64_t i = 1; i <= 4; ++i) WriteCall(writer, Upload(i, Store(writer, Noise(10000, i))));
  writer.Close();
  std::filesystem::resize_file(path_, 25000);
  const TraceReader trace(path_);
  const std::vector<TracedCall> calls = ReadCalls(trace);
  ASSERT_EQ(calls.size(), 2);
  EXPECT_EQ(trace.Read(calls[1].transfers[0].data), Noise(10000, 2));
  EXPECT_THROW(FinishTrace(path_, {}), IncompleteTraceError);
}

TEST_F(Damaged, AChunkUnderAnotherHashIsRefused) {
  const Digest digest = Hash("other");
  WriteFile(path_, ForgedTrace().Add(trace::BlockKind::kChunk, std::bit_cast<trace::Owner>(digest), chunk_).Bytes());
  const TraceReader trace(path_);
  EXPECT_THAT([&] { trace.ReadChunk(digest); },
              ThrowsMessage<IncompleteTraceError>(HasSubstr("does not match its hash")));
  EXPECT_EQ(trace.Check().state, State::kDamaged);
}

TEST_F(Damaged, ANewerMajorVersionIsRefusedByName) {
  ForgedTrace forged;
  forged.header().major = 2;
  forged.header().minor = 5;
  ExpectRefusal(forged.Bytes(), "has trace format 2.5, and this cltape reads format 1");
}

TEST_F(Damaged, FilesThatAreNoTracesAreRefusedWithTheCause) {
  EXPECT_THAT([&] { TraceReader trace(path_); }, ThrowsMessage<FileError>(HasSubstr("No such file")));
  EXPECT_THAT([&] { TraceReader trace(folder_.path()); }, ThrowsMessage<FileError>(HasSubstr("is a directory")));
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { TraceReader trace(folder_ / "pipe"); }, ThrowsMessage<FileError>(HasSubstr("regular file")));
  ExpectRefusal(Finished().insert(7, "\r"), "converted as text");
  ExpectRefusal("", "is empty");
  ExpectRefusal(Noise(4096), "is not a cltape trace");
  ExpectRefusal("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer");
}

}  // namespace
}  // namespace cltape::test
