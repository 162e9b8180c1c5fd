// A trace that a released version wrote opens whole, replays and reruns in every later one.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "cltape/trace_reader.h"
#include "support/process.h"

namespace cltape::test {
namespace {

// What the version that wrote the trace said of it.
struct Stored {
  std::string name;
  uint64_t records;
  uint64_t chunks;
  std::vector<std::string> program;
  int replay_status = 0;
  int rerun_status = 0;

  std::string path() const { return CLTAPE_TRACES "/1.0/" + name + ".cltape"; }
};

void PrintTo(const Stored& stored, std::ostream* stream) { *stream << stored.name; }

const std::vector<Stored> kStored = {
    {"binary", 16, 3, {"portable", "cached_binary"}},
    {"callback", 18, 2, {"tricky", "callback_is_the_only_wait"}},
    {"checkpoint", 19, 2, {"frozen", "source_read_back"}, 2},
    {"computed_include", 14, 2, {"frozen", "computed_include"}, 2, 3},
    {"failed_calls", 9, 1, {"portable", "calls_that_fail"}},
    {"fork", 36, 4, {"processes", "workers", "2"}},
    {"from_source", 23, 2, {"frozen", "source_read_back"}},
    {"header_as_program", 14, 2, {"frozen", "header_as_program"}},
    {"host_ptr", 16, 3, {"tricky", "host_ptr_map_is_the_host_ptr"}},
    {"image", 19, 3, {"portable", "mapped_image"}},
    {"killed", 3006, 0, {"processes", "die", "9"}, 3, 3},
    {"nested_headers", 13, 2, {"frozen", "nested_headers"}},
    {"no_data", 23, 0, {"frozen", "source_read_back"}, 2, 2},
    {"passthrough", 23, 2, {"frozen", "source_read_back"}, 2},
    {"staging", 17, 3, {"tricky", "staging_through_host"}},
    {"svm_snapshots", 17, 3, {"tricky", "svm_linked_list"}},
    {"threads", 193, 8, {"tricky", "threads_with_own_queues"}},
    {"timing", 29, 2, {"frozen", "source_read_back"}},
    {"varying_bytes", 14, 2, {"tricky", "struct_argument_with_padding"}},
};

class ReleasedTrace : public testing::TestWithParam<Stored> {
 protected:
  Outcome Cltape(const std::vector<std::string>& words, std::vector<std::string> environment = {}) const {
    environment.emplace_back("ASAN_OPTIONS=detect_leaks=0");  // The programs leave their memory to the end.
    return RunCltape(words, {.environment = environment, .directory = folder_.path()});
  }

 private:
  ScratchFolder folder_;
};

TEST_P(ReleasedTrace, OpensWhole) {
  TraceCounts counts;
  const Integrity integrity = TraceReader(GetParam().path()).Check(&counts);
  EXPECT_EQ(integrity.state,
            GetParam().name == "killed" ? Integrity::State::kInterrupted : Integrity::State::kComplete);
  EXPECT_EQ(counts.records, GetParam().records);
  EXPECT_EQ(counts.chunks, GetParam().chunks);
}

TEST_P(ReleasedTrace, ReplaysWithNoDriver) {
  const std::string program = CLTAPE_PROGRAMS "/" + GetParam().program[0];
  std::vector<std::string> words = {"replay", GetParam().path(), "--", program};
  words.insert(words.end(), GetParam().program.begin() + 1, GetParam().program.end());
  const Outcome outcome = Cltape(words, {kNoDrivers});
  EXPECT_EQ(outcome.status, GetParam().replay_status) << outcome;
}

TEST_P(ReleasedTrace, Reruns) {
  const Outcome outcome = Cltape({"rerun", GetParam().path()});
  EXPECT_EQ(outcome.status, GetParam().rerun_status) << outcome;
}

INSTANTIATE_TEST_SUITE_P(Format1, ReleasedTrace, testing::ValuesIn(kStored), testing::PrintToStringParamName());

TEST(ReleasedTraces, KeepTheirWayOfFindingHeadersThroughText) {
  const ScratchFolder folder;
  const auto run = [&](const std::vector<std::string>& words) {
    const Outcome outcome =
        RunCltape(words, {.environment = {"ASAN_OPTIONS=detect_leaks=0"}, .directory = folder.path()});
    EXPECT_EQ(outcome.status, 0) << outcome;
  };
  for (const std::string name : {"nested_headers", "computed_include"}) {
    run({"export", CLTAPE_TRACES "/1.0/" + name + ".cltape", "--to", "text", "-o", "t.txt"});
    run({"import", "t.txt", "-o", "t.cltape"});
    if (name == "nested_headers") run({"rerun", "t.cltape"});
    run({"replay", "t.cltape", "--ignore", "unreplayable", "--", std::string(CLTAPE_PROGRAMS) + "/frozen", name});
  }
}

// The text of a trace that lacks a header, as its name was computed.
TEST(ReleasedText, ReplaysAfterAnImport) {
  const ScratchFolder folder;
  const ProcessOptions there = {.environment = {kNoDrivers, "ASAN_OPTIONS=detect_leaks=0"}, .directory = folder.path()};
  const std::string text = CLTAPE_TRACES "/computed_include.text-1.txt";
  const std::string program = CLTAPE_PROGRAMS "/frozen";
  ASSERT_EQ(RunCltape({"import", text, "-o", "t.cltape"}, there).status, 0);
  const Outcome outcome =
      RunCltape({"replay", "t.cltape", "--ignore", "unreplayable", "--", program, "computed_include"}, there);
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(ReleasedTraces, HoldEachKindOfRecordAndOfData) {
  std::set<size_t> bodies;
  std::set<Purpose> purposes;
  std::set<Transfer::State> states;
  size_t feeds = 0;
  size_t relocations = 0;
  size_t baselines = 0;
  size_t descriptions = 0;
  size_t unchecked = 0;
  for (const auto& file : std::filesystem::directory_iterator(CLTAPE_TRACES "/1.0")) {
    EXPECT_THAT(kStored, testing::Contains(testing::Field(&Stored::name, file.path().stem().string())));
    const TraceReader trace(file.path());
    unchecked += trace.ending().value().unchecked.size();
    RecordStream records = trace.Records(0);
    while (const std::optional<Record> record = records.Next()) {
      bodies.insert(record->body.index());
      const auto* call = std::get_if<TracedCall>(&record->body);
      if (call == nullptr) continue;
      descriptions += call->descriptions.size();
      for (const Transfer& transfer : call->transfers) {
        purposes.insert(transfer.purpose);
        states.insert(transfer.state);
        feeds += transfer.feeds.size();
        relocations += transfer.relocations.size();
        baselines += transfer.baseline.has_value();
      }
    }
  }
  EXPECT_EQ(bodies.size(), 8U);
  EXPECT_EQ(purposes.size(), 7U);
  EXPECT_EQ(states.size(), 3U);
  EXPECT_THAT((std::vector{feeds, relocations, baselines, descriptions, unchecked}), testing::Each(testing::Gt(0U)));
}

}  // namespace
}  // namespace cltape::test
