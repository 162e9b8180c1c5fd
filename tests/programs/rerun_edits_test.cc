// Reruns of traces that were edited, some into nonsense.
#include <gmock/gmock.h>

#include <filesystem>
#include <functional>

#include "programs/rerun_fixture.h"
#include "trace/write/trace_builder.h"

namespace cltape::test {
namespace {

class EditedReruns : public Rerunning<Programs> {
 protected:
  using Edit = std::function<void(TracedCall&)>;

  static Value& At(TracedCall& call, Param param) { return call.arguments.at(call.info().Position(param)); }

  void ExpectEdited(Function function, const Edit& edit, int status, const std::string& text,
                    const Ending& ending = {}) const {
    const TraceReader original(trace());
    TraceBuilder edited(trace() + ".edited", original.header());
    edited.BeginProcess(original.processes()[0]);
    RecordStream records = original.Records(0);
    while (std::optional<cltape::Record> record = records.Next()) {
      edited.CopyData(original, *record);
      auto* call = std::get_if<TracedCall>(&record->body);
      if (call != nullptr && call->function == function) edit(*call);
      edited.Add(*record);
    }
    edited.Finish(ending);
    const Outcome outcome = RerunOf(trace() + ".edited");
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(text));
  }
};

TEST_F(EditedReruns, SizesThatDisagreeAreRefused) {
  Take({Built("tricky"), "staging_through_host"}, true);
  const auto size = [](uint64_t bytes) { return [=](TracedCall& call) { At(call, Param::kSize).number = bytes; }; };
  ExpectEdited(Function::kCreateBuffer, size(8), 2, "it uploads 8 bytes, and has 16 KiB");
  ExpectEdited(Function::kEnqueueReadBuffer, size(8), 2, "it reads 8 bytes, and has 16 KiB");
  ExpectEdited(Function::kEnqueueWriteBuffer, size(~uint64_t{0}), 2, "not inside its object");
  ExpectEdited(
      Function::kEnqueueWriteBuffer, [](TracedCall& call) { call.transfers.at(0).feeds.at(0).source_offset = 8; }, 2,
      "more than the read that feeds it");
  ExpectEdited(
      Function::kEnqueueNDRangeKernel, [](TracedCall& call) { At(call, Param::kWorkDim).number = 3; }, 2,
      "global_work_size has the wrong type or length");
  ExpectEdited(
      Function::kSetKernelArg, [](TracedCall& call) { At(call, Param::kArgSize).number = 4096; }, 2,
      "arg_value has the wrong type or length");
  ExpectEdited(
      Function::kEnqueueNDRangeKernel,
      [](TracedCall& call) {
        call.transfers.at(0).data = {.size = 4, .bytes = "four"};
        call.transfers.at(0).baseline = call.transfers.at(0).data;
      },
      2, "has another size than that object");
}

TEST_F(EditedReruns, NamesAndAddressesThatLeadNowhereAreRefused) {
  Take({Built("tricky"), "svm_linked_list"});
  ExpectEdited(
      Function::kEnqueueSVMMap, [](TracedCall& call) { At(call, Param::kSvmPtr).number = 64; }, 2,
      "reaches outside svm#1");
  ExpectEdited(
      Function::kEnqueueSVMUnmap, [](TracedCall& call) { call.transfers.at(0).relocations.at(0).target.number = 9; }, 2,
      "svm#9, which no call made");
  ExpectEdited(
      Function::kEnqueueReadBuffer, [](TracedCall& call) { At(call, Param::kBuffer).object.number = 9; }, 3,
      "no recorded call made buffer#9");
  ExpectEdited(
      Function::kEnqueueReadBuffer, [](TracedCall& call) { At(call, Param::kBuffer) = At(call, Param::kCommandQueue); },
      2, "buffer has the wrong type");
}

TEST_F(EditedReruns, AHeadersNameCannotLeaveItsFolder) {
  Take({Built("tricky"), "include_from_temporary_folder"});
  const std::string outside = trace() + ".h";
  for (const std::string& name : {outside, "../../../../../.." + outside}) {
    ExpectEdited(
        Function::kBuildProgram,
        [&](TracedCall& call) {
          call.transfers.push_back({.purpose = Purpose::kHeader, .slot = 1, .name = name, .data = {1, " "}});
        },
        3, "which #include meant which file");
    EXPECT_FALSE(std::filesystem::exists(outside));
  }
}

TEST_F(EditedReruns, UncheckedRangesAreLeftOutAndCounted) {
  Take({Built("tricky"), "rect_read_keeps_gaps"});
  uint64_t read = 0;
  const auto spoil = [&](TracedCall& call) {
    read = call.number;
    call.transfers.at(0).data.bytes.at(17) = 1;
  };
  ExpectEdited(Function::kEnqueueReadBufferRect, spoil, 3, "first at byte 17");
  ExpectEdited(Function::kEnqueueReadBufferRect, spoil, 0, "not checked: 4 bytes that differed between two runs",
               {.unchecked = {{0, read, Purpose::kDownload, 0, {{16, 4}}}}});
  ExpectEdited(Function::kFinish, [](TracedCall&) {}, 3, "what it holds was rerun", {.signal = 9});
}

}  // namespace
}  // namespace cltape::test
