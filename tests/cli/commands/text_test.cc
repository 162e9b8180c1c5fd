// cltape export --to text, and cltape import.
#include <gmock/gmock.h>

#include <string>
#include <tuple>

#include "cli/text_fixture.h"
#include "trace/sample_trace.h"
#include "trace/write/trace_builder.h"

namespace cltape::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Text : public TextFixture {
 protected:
  // All that the trace holds but for the layout of its file.
  std::string Fields() const {
    const std::string json = Export("json").out;
    return json.substr(0, json.find("\"integrity\""));
  }

  void ExpectRoundTrip() const {
    const std::string before = Fields();
    const Outcome text = Export("text");
    const Outcome imported = ImportWhole(text.out);
    ASSERT_EQ(imported.status, text.status) << imported << text.out;
    EXPECT_EQ(Fields(), before) << text.out;
  }

  static std::string Replaced(std::string text, const std::string& from, const std::string& to) {
    EXPECT_THAT(text, HasSubstr(from));
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
      text.replace(at, from.size(), to);
    }
    return text;
  }
};

TEST_F(Text, CarriesEveryFieldOfTheFormat) {
  WriteSampleTrace(folder / kTrace);
  ExpectRoundTrip();
}

TEST_F(Text, CarriesDataOfAnyKindAndSize) {
  std::string every_byte;
  for (int i = 0; i < 256; ++i) every_byte += static_cast<char>(i);
  const std::string nan("\1\0\xc0\x7f", 4);
  const std::string minus_zero("\0\0\0\x80", 4);
  const std::string odd_floats = std::string(400, '?') + nan + minus_zero;
  TraceBuilder builder(folder / kTrace, {});
  builder.BeginProcess({});
  uint64_t number = 0;
  for (const std::string& bytes :
       {every_byte, every_byte.substr(1), std::string(), std::string(kChunkSize, '\0'), Noise(kChunkSize + 3),
        odd_floats, std::string("a \n\tb\t\n\nc\r\n\xc2\x80\x80 gr\xc3\xbc\xc3\x9f\n| \\")}) {
    for (const Purpose purpose : {Purpose::kUpload, Purpose::kSource}) {
      TracedCall call = Upload(++number, builder.Store(bytes));
      call.transfers[0].purpose = purpose;
      builder.Add({.body = call});
    }
    builder.Add({.body = SetKernelArg(++number, bytes.substr(0, 300))});
  }
  builder.Finish(Ending{});
  EXPECT_THAT(Export("text").out, AllOf(HasSubstr("repeat 65536 int 0\n"), HasSubstr("gr\xc3\xbc\xc3\x9f")));
  ExpectRoundTrip();
}

TEST_F(Text, CarriesAStructArgumentThatPointsToSvm) {
  Given("clSetKernelArg(kernel=kernel#1, arg_index=0, arg_size=12, arg_value=[svm#1+4, int{5}]) = 0");
  EXPECT_THAT(Export("text").out, HasSubstr("arg_value=[svm#1+4, "));
  ExpectRoundTrip();
  EXPECT_THAT(Import("clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=[1, 2]) = 0"), FailsInOneLine("line 9"));
}

TEST_F(Text, KeepsCallsThatOverlapOrNeverReturn) {
  Given(R"(10 clFinish(command_queue=queue#1) = CL_SUCCESS later
           thread 2
           11 clFinish(command_queue=queue#2) = CL_SUCCESS later
           return call=10
           return call=11
           12 clFinish(command_queue=queue#2) unfinished
           exit inside_call=12)");
  const auto records = ReadRecords(TraceReader(folder / kTrace));
  EXPECT_EQ(std::get<TracedCall>(records.at(5).body).result_tick, records.at(6).tick + 1);
  EXPECT_THAT(Export("text").out, HasSubstr("later\nreturn call=10\nreturn call=11\n12 "));
  ExpectRoundTrip();
}

TEST_F(Text, OfARecordingIsEqualAndReplays) {
  for (const Words& flags : {Words{}, Words{"--timing", "--snapshots"}, Words{"--no-data"}}) {
    ASSERT_EQ(Record(Client({"launch=1", "name", "undefined"}), flags).status, 0);
    std::filesystem::copy_file(folder / kTrace, folder / "first", std::filesystem::copy_options::overwrite_existing);
    ExpectRoundTrip();
    if (flags == Words{"--no-data"}) continue;
    EXPECT_EQ(Cltape({"diff", "first", kTrace}).out, "no differences\n");
    EXPECT_THAT(Replay(Client({"launch=1", "name", "undefined"})), PassesQuietly());
  }
}

TEST_F(Text, AnEditChangesWhatAReplayExpectsAndServes) {
  const Outcome recorded = Record(Client({"launch=1", "name"}));
  const std::string name = recorded.out.substr(11, recorded.out.size() - 12);
  const std::string text = Replaced(Export("text").out, "arg_value=uint{1}", "arg_value=uint{7}");
  ASSERT_THAT(ImportWhole(Replaced(text, name, "A device with a longer name than any other")), PassesQuietly());
  EXPECT_EQ(Replay(Client({"launch=7", "name"})).out, "launched 7\nA device with a longer name than any other\n");
  EXPECT_THAT(Replay(Client({"launch=1", "name"})), Mismatches());
}

TEST_F(Text, NumbersAndCountsFollowAnEdit) {
  Given(R"(checkpoint skipped_calls=4
           clFlush(command_queue=queue#1) = CL_SUCCESS
           6 clGetDeviceInfo(device=device#1, param_name=CL_DEVICE_NAME) = CL_SUCCESS -> param_value_size_ret=next
           7 clGetDeviceInfo(device=device#1, param_name=CL_DEVICE_NAME) = CL_SUCCESS -> param_value=cstring{"gpu"}
           checkpoint_end
           8 clEnqueueMarkerWithWaitList(command_queue=queue#1, event_list=[event#1, event#2]) = CL_SUCCESS
           device_times call=8 ended=5)");
  EXPECT_THAT(Cltape({"dump", kTrace}).out,
              AllOf(HasSubstr("restored by the next 3 calls"), HasSubstr("CL_DEVICE_NAME) = CL_SUCCESS -> size 4\n"),
                    HasSubstr("     9  clEnqueueMarkerWithWaitList(queue#1, after [event#1, event#2])"),
                    HasSubstr("call 9 waited")));
  EXPECT_THAT(Fields(), AllOf(HasSubstr("\"num_events\":2"), HasSubstr("\"param_value_size\":4")));
  ExpectRoundTrip();
}

TEST_F(Text, ReadsTheSameFromAWindowsEditor) {
  // Longer than the reader's buffer, with a character of two UTF-16 units all over.
  std::u16string wide = u"10 clCreateProgramWithSource(context=context#1) = CL_SUCCESS -> result=program#1\nsource\n";
  std::string narrow(wide.begin(), wide.end());
  for (int i = 0; i < 9000; ++i) {
    wide += u"| // \U0001F600\n";
    narrow += "| // \xf0\x9f\x98\x80\n";
  }
  Given(narrow);
  const std::string expected = Fields();
  const std::string crlf = Replaced(kOpening + narrow + "ending", "\n", "\r\n");
  wide = u"\uFEFF" + std::u16string(kOpening, kOpening + std::string(kOpening).size()) + wide + u"ending";
  std::string little;
  std::string big;
  for (const char16_t unit : wide) {
    if (unit == u'\n') std::tie(little, big) = std::pair(little + '\r' + '\0', big + '\0' + '\r');
    little += {static_cast<char>(unit & 255), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit & 255)};
  }
  for (const std::string& saved : {crlf, Replaced(crlf, "\r", " \t\r"), "\xef\xbb\xbf" + crlf, little, big}) {
    ASSERT_THAT(ImportWhole(saved), PassesQuietly());
    EXPECT_TRUE(Fields() == expected);
  }
  EXPECT_THAT(ImportWhole(little + std::string("\r\0\n\0?\0", 6)),
              FailsInOneLine("t.txt, line 9012: expected nothing"));
}

TEST_F(Text, AnErrorNamesItsLineAndLeavesTheOutputAlone) {
  const std::string write =
      "clEnqueueWriteBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=8) = 0";
  Given("");
  const std::string earlier = ReadFile(folder / kTrace);
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"clFinnish(command_queue=queue#1) = 0", "line 9: \"clFinnish\" is not a function"},
           {"\n# a comment\nclFinish(queue=queue#1) = 0", "line 11: clFinish has no parameter \"queue\""},
           {"clFinish() = 0", "line 9: clFinish needs command_queue"},
           {"clFinish(command_queue=1) = 0", "line 9: command_queue must be an object"},
           {"clFinish(command_queue=queue#1) = CL_SUCESS", "line 9: \"CL_SUCESS\" is not a number or a constant"},
           {"clFinish(command_queue=queue#1) = 0 later", "line 9: this call returns \"later\""},
           {"clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=2) = 0", "line 9: arg_value must be an object, or"},
           {write, "line 9: this call moves 8 bytes, but no upload follows it"},
           {"clEnqueueReadBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=8) = 0",
            "line 9: this call moves 8 bytes, but no download follows it"},
           {write + "\nupload object=buffer#2\nint 1 2", "line 9: the upload names buffer#2"},
           {write + "\nupload\nint 1", "line 9: the upload has 4 bytes, but its call moves 8"},
           {write + "\nupload\nfloat 1,5", "line 11: elements are separated by spaces"},
           {write + "\nupload\nflaot 1 2", "line 11: expected data"},
           {write + "\nupload\nuchar 256", "line 11: \"256\" is not a value of the type uchar"},
           {write + "\nupload\n| gr\xfc\xdf", "line 11: \"\\xfc\\xdf\" is not printable UTF-8"},
           {write + "\nupload\nrepeat 99999999999 int 0", "line 11: a line can hold at most"},
           {write + "\nupload\nint 1 2\nrelocation offset=4 target=svm#1", "line 9: a relocation lies outside"},
           {"device_times call=77", "line 9: no call above has the number 77"},
           {"note txt=\"x\"", "line 9: \"txt\" is not a field"},
           {"note text=\"x", "line 9: a string has no closing quote"},
           {"note text=" + std::string(1000, '['), "line 9: lists are nested"},
           {"checkpoint", "line 9: this checkpoint has no checkpoint_end"},
           {"incomplete reason=\"cut\"", "line 9: the trace was incomplete"}}) {
    EXPECT_THAT(Import(text), FailsInOneLine("t.txt, " + message)) << text;
  }
  EXPECT_THAT(ImportWhole(""), FailsInOneLine("not a text trace"));
  EXPECT_EQ(ReadFile(folder / kTrace), earlier);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(Text, DamagedDataFailsDiffAndEveryExport) {
  std::string numbers;
  for (uint32_t i = 1; i <= 1024; ++i) numbers += " " + std::to_string(i * i * 2654435761U);
  ASSERT_THAT(
      Import("clCreateBuffer(context=context#1, flags=CL_MEM_COPY_HOST_PTR, size=4096, host_ptr=pointer) = 0 -> "
             "result=buffer#2\nupload\nuint" +
             numbers),
      PassesQuietly());
  std::string bytes = ReadFile(folder / kTrace);
  bytes[bytes.size() / 2] ^= 1;
  WriteFile(folder / "damaged", bytes);
  const Outcome diff = Cltape({"diff", "--json", kTrace, "damaged"});
  EXPECT_THAT(diff, Ends(3, HasSubstr("damaged is damaged")));
  EXPECT_THAT(diff.out, HasSubstr("\"equal\": false"));
  for (const char* format : {"perfetto", "json", "text"}) {
    EXPECT_EQ(Cltape({"export", "damaged", "--to", format, "-o", "-"}).status, 3) << format;
  }
}

TEST_F(Text, ATraceThatIsCutShortStaysSo) {
  Record(Client({"launch=1", "raise=9"}));
  EXPECT_EQ(Export("text").status, 3);
  ExpectRoundTrip();
  EXPECT_THAT(ImportWhole(kOpening), Ends(3, HasSubstr("is cut short")));
}

}  // namespace
}  // namespace cltape::test
