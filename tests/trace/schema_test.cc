// Holds the hand-written encoder and decoder against trace.proto.
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <set>

#include "support/scratch_folder.h"
#include "trace/forged_trace.h"
#include "trace/messages.h"
#include "trace/sample_trace.h"

namespace cltape::test {
namespace {

namespace pb = google::protobuf;
using testing::HasSubstr;
using trace::BlockKind;
using State = Integrity::State;

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(pb::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

template <typename Message>
std::string Wire(const std::string& text) {
  return FromText<Message>(text).SerializeAsString();
}

std::string Text(const std::vector<Record>& records) { return ToMessage(records).DebugString(); }

void ListFields(const pb::Descriptor& type, std::set<std::string>& names) {
  for (int i = 0; i < type.field_count(); ++i) names.insert(type.field(i)->full_name());
  for (int i = 0; i < type.nested_type_count(); ++i) ListFields(*type.nested_type(i), names);
}

void StrikeOutSetFields(const pb::Message& message, std::set<std::string>& names) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    names.erase(field->full_name());
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) StrikeOutSetFields(reflection.GetMessage(message, field), names);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      StrikeOutSetFields(reflection.GetRepeatedMessage(message, field, i), names);
    }
  }
}

void AddUnknownFields(pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) AddUnknownFields(*reflection.MutableMessage(&message, field));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      AddUnknownFields(*reflection.MutableRepeatedMessage(&message, field, i));
    }
  }
  pb::UnknownFieldSet& unknown = *reflection.MutableUnknownFields(&message);
  unknown.AddVarint(14, 1);
  unknown.AddFixed32(15, 2);
  unknown.AddFixed64(100, 3);
  unknown.AddLengthDelimited(100000, "later");
}

class Schema : public testing::Test {
 protected:
  template <typename Message>
  Message Stored(BlockKind kind) const {
    Message message;
    EXPECT_TRUE(message.ParseFromString(PayloadsOf(path_, kind)));
    return message;
  }

  Integrity CheckForged(const ForgedTrace& forged) const {
    WriteFile(path_, forged.Bytes());
    return TraceReader(path_).Check();
  }

  ScratchFolder folder_;
  const std::string path_ = folder_ / "t.cltape";
};

TEST_F(Schema, EveryRecordComesBackAsItWasWritten) {
  WriteSampleTrace(path_);
  const TraceReader trace(path_);
  EXPECT_EQ(Text(ReadRecords(trace)), Text(SampleRecords()));
  EXPECT_EQ(trace.Check().reason, "");
}

TEST_F(Schema, WrittenRecordsParseAsTheGeneratedMessages) {
  WriteSampleTrace(path_);
  EXPECT_EQ(Stored<proto::Records>(BlockKind::kRecords).DebugString(), Text(SampleRecords()));
}

TEST_F(Schema, GeneratedMessagesReadAsRecords) {
  WriteFile(path_, ForgedTrace().AddRecords(ToMessage(SampleRecords()).SerializeAsString()).Bytes());
  EXPECT_EQ(Text(ReadRecords(TraceReader(path_))), Text(SampleRecords()));
}

TEST_F(Schema, OtherBlocksMatchTheGeneratedMessagesBothWays) {
  WriteSampleTrace(path_);
  auto header = Stored<proto::Header>(BlockKind::kHeader);
  EXPECT_THAT(header.writer(), testing::StartsWith("cltape "));
  header.clear_writer();
  EXPECT_EQ(header.SerializeAsString(),
            Wire<proto::Header>("program: 'saxpy' from_source: true passthrough: true timing: true"));
  EXPECT_EQ(PayloadsOf(path_, BlockKind::kProcess),
            Wire<proto::Process>("program: 'saxpy' pid: 4242 parent_pid: 4241"));
  EXPECT_EQ(PayloadsOf(path_, BlockKind::kDevice),
            Wire<proto::Device>("name: 'Mali-G610' platform: 'ARM Platform' driver_version: '3.0' "
                                "answers {query: 4140 value: 'ARM'}"));
  EXPECT_EQ(PayloadsOf(path_, BlockKind::kEnding),
            Wire<proto::Ending>("status: 3 unchecked { call: 5 purpose: UPLOAD slot: 2"
                                "  ranges { offset: 1 size: 3 } ranges { offset: 8 size: 4 } }"));

  const TraceReader trace(path_);
  EXPECT_TRUE(trace.header().from_source && trace.header().passthrough && trace.header().timing);
  EXPECT_FALSE(trace.header().no_data);
  EXPECT_EQ(trace.header().program, "saxpy");
  EXPECT_THAT(trace.processes(), testing::ElementsAre(testing::FieldsAre("saxpy", 4242, 4241)));
  EXPECT_THAT(trace.devices(), testing::ElementsAre(SampleDevice()));
  EXPECT_EQ(trace.ending().value().status, 3);
  EXPECT_THAT(trace.ending().value().unchecked,
              testing::ElementsAre(testing::FieldsAre(0, 5, Purpose::kUpload, 2, SampleEnding().unchecked[0].ranges)));
}

// Fails when trace.proto gains a field that the writer doesn't write, or the sample doesn't set.
TEST_F(Schema, TheWriterCanSetEveryField) {
  std::set<std::string> unset;
  const pb::FileDescriptor& file = *proto::Record::descriptor()->file();
  for (int i = 0; i < file.message_type_count(); ++i) ListFields(*file.message_type(i), unset);

  TraceHeader header = SampleHeader();
  header.no_data = true;
  header.unevaluated_includes = true;
  header.zeroed_heap = true;
  header.key_id = "key";
  header.launcher_options = "sim";
  TraceWriter(path_, kRun, header, SampleProcess()).Close();
  TraceWriter writer(path_, kRun, {}, {});
  WriteSample(writer);
  TracedCall fetched = Finish(7);
  fetched.function = Function::kTerminateContextKHR;
  WriteCall(writer, fetched);
  writer.Close();
  FinishTrace(path_, {.status = 1, .signal = 9, .unchecked = {{1, 1, Purpose::kUpload, 1, {{1, 1}}}}});
  StrikeOutSetFields(Stored<proto::Header>(BlockKind::kHeader), unset);
  StrikeOutSetFields(Stored<proto::Process>(BlockKind::kProcess), unset);
  StrikeOutSetFields(Stored<proto::Device>(BlockKind::kDevice), unset);
  StrikeOutSetFields(Stored<proto::Records>(BlockKind::kRecords), unset);
  StrikeOutSetFields(Stored<proto::Ending>(BlockKind::kEnding), unset);
  EXPECT_THAT(unset, testing::ElementsAre("cltape.proto.Record.records_between"));  // It takes two threads.
}

TEST_F(Schema, EnumsHaveTheNumbersOfTheSchema) {
  const auto lower = [](std::string name) {
    for (char& c : name) c = static_cast<char>(std::tolower(c));
    return name;
  };
  ASSERT_EQ(proto::ObjectKind_ARRAYSIZE, kObjectKindCount);
  for (int i = 1; i < proto::ObjectKind_ARRAYSIZE; ++i) {
    EXPECT_EQ(ToString(static_cast<ObjectKind>(i)), lower(proto::ObjectKind_Name(i)));
  }
  for (int i = 1; i < proto::Purpose_ARRAYSIZE; ++i) {
    EXPECT_EQ(ToString(static_cast<Purpose>(i)), lower(proto::Purpose_Name(i)));
  }
  EXPECT_EQ(static_cast<int>(Transfer::State::kWithheld), proto::Transfer::WITHHELD);
  EXPECT_EQ(static_cast<int>(Note::Kind::kNotReplayable), proto::Note::NOT_REPLAYABLE);
}

TEST_F(Schema, StreamsMergeByTheRecordsBetween) {
  const auto note = [](int between, int thread, const std::string& text) {
    return Wire<proto::Records>("records { records_between: " + std::to_string(between) +
                                " thread: " + std::to_string(thread) + " note { text: '" + text + "' } }");
  };
  WriteFile(path_, ForgedTrace()
                       .AddRecords(note(1, 1, "b") + note(1, 0, "d"))
                       .AddRecords(note(0, 2, "a") + note(1, 0, "c"), 1)
                       .Bytes());
  std::string order;
  for (const Record& record : ReadRecords(TraceReader(path_))) order += std::get<Note>(record.body).text;
  EXPECT_EQ(order, "abcd");
}

TEST_F(Schema, FieldsBodiesAndBlocksOfALaterMinorVersionAreSkipped) {
  proto::Records records = ToMessage(SampleRecords());
  records.add_records();
  AddUnknownFields(records);
  ForgedTrace forged;
  forged.header().minor = 9;
  forged.Add(BlockKind{200}, {9, 9, 9}, "later").AddChunk(SampleChunk()).AddRecords(records.SerializeAsString());
  EXPECT_EQ(CheckForged(forged).reason, "");
  const TraceReader trace(path_);
  EXPECT_EQ(trace.format_version(), "1.9");
  EXPECT_EQ(Text(ReadRecords(trace)), Text(SampleRecords()));
}

TEST_F(Schema, AFunctionThatOnlyALaterVersionKnowsKeepsItsNameAndArguments) {
  const std::string call =
      "records { thread: 1 entry { name: 'clLaterEXT' arguments { number: 7 } } } records { result { outputs {} } }";
  EXPECT_EQ(CheckForged(ForgedTrace().AddRecords(Wire<proto::Records>(call))).reason, "");
  const TracedCall read = std::get<TracedCall>(ReadRecords(TraceReader(path_)).at(0).body);
  EXPECT_EQ(read.function, Function::kUnknownFunction);
  EXPECT_EQ(read.arguments, (std::vector{Value::Bytes("clLaterEXT"), Value::List({Value::Number(7)})}));
}

TEST_F(Schema, RecordsThatMakeNoSenseAreRefusedWithTheirFault) {
  const std::string entry = "records { thread: 1 entry { function: 48 arguments {} } } ";
  const auto result = [&](const std::string& text) { return entry + "records { result { " + text + " } }"; };
  const auto transfer = [&](const std::string& text) { return result("transfers { " + text + " }"); };
  std::string nested;
  for (int i = 0; i < 16; ++i) nested.insert(0, "list { items { ").append(" } }");
  std::string deep;
  for (int i = 0; i < 1025; ++i) deep += entry;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"records { thread: 1 entry { function: 9999 } }", "function 9999 is unknown"},
      {"records { thread: 1 entry {} }", "function 0 is unknown"},
      {"records { thread: 1 entry { function: 48 } }", "clFinish has 0 arguments, not 1"},
      {"records { thread: 1 result {} }", "a result belongs to no call"},
      {"records { note {} }", "belongs to no thread"},
      {"records { thread: 1 records_between: 18446744073709551615 note {} }", "beyond 2^64"},
      {deep, "calls are nested more than 1024 deep"},
      {result("outputs {} outputs {}"), "has 2 outputs, not 1"},
      {result("result { object { kind: 99 } }"), "object kind 99 is unknown"},
      {result("result { " + nested + " }"), "nested more than 16 deep"},
      {transfer("purpose: 77"), "purpose 77 is unknown"},
      {transfer("data { size: 3 bytes: 'ab' }"), "size that it states"},
      {transfer("data { size: 1099511627776 chunks: '0123456789abcdef' }"), "size that it states"},
      {transfer("data { size: 300 chunks: '0123' }"), "ends inside a hash"},
      {transfer("data { size: 300 chunks: '0123456789abcdef' }"), "a chunk that the trace lacks"},
      {transfer("data { size: 2 bytes: 'ab' } baseline { size: 1 bytes: 'a' }"), "baseline differ in size"},
      {transfer("data { size: 8 bytes: '01234567' } relocations { offset: 1 }"), "relocation lies outside"},
      {transfer("relocations { offset: 8 } relocations {}"), "out of order"},
      {transfer("data { size: 2 bytes: 'ab' } feeds { range { offset: 1 size: 2 } }"), "feed lies outside"},
  };
  for (const auto& [text, fault] : cases) {
    const Integrity integrity = CheckForged(ForgedTrace().AddRecords(Wire<proto::Records>(text)));
    EXPECT_EQ(integrity.state, State::kDamaged) << fault;
    EXPECT_THAT(integrity.reason, HasSubstr(fault));
  }
}

TEST_F(Schema, AChunkOfTheWrongSizeIsRefused) {
  Data data = DataOf(SampleChunk());
  ++data.size;
  TracedCall call = Upload(1, data);
  call.result_tick = 2;
  const std::string records = ToMessage({{1, 1, call}}).SerializeAsString();
  EXPECT_THAT(CheckForged(ForgedTrace().AddChunk(SampleChunk()).AddRecords(records)).reason,
              HasSubstr("a chunk does not have the size"));
  const TraceReader trace(path_);
  EXPECT_THROW(ReadRecords(trace), IncompleteTraceError);
  EXPECT_THROW(trace.Read(data), IncompleteTraceError);
}

TEST_F(Schema, TheFirstTraceOfFormatOneStillOpens) {
  const TraceReader trace(CLTAPE_FORMAT_1_TRACE);
  EXPECT_EQ(trace.Check().reason, "");
  EXPECT_EQ(trace.format_version(), "1.0");
  ASSERT_EQ(trace.processes().size(), 2);
  for (const size_t process : {0, 1}) {  // The first is in a sealed block, and the second in a journal.
    const std::vector<TracedCall> calls = ReadCalls(trace, process);
    ASSERT_EQ(calls.size(), 3);
    EXPECT_EQ(calls[0].arguments, SetKernelArg(1).arguments);
    EXPECT_EQ(calls[1].status, CL_INVALID_VALUE);
    EXPECT_EQ(trace.Read(calls[1].transfers.at(1).data), SampleChunk());
    EXPECT_EQ(calls[2].function, Function::kFinish);
  }
}

}  // namespace
}  // namespace cltape::test
