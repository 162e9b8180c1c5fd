// cltape export: buffers, images, arrays, source and the timeline.
#include <gmock/gmock.h>
#include <png.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "cli/text_fixture.h"

namespace cltape::test {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;

// The RGBA bytes of a PNG file.
std::vector<uint8_t> Pixels(const std::string& file, uint32_t expected_width) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  EXPECT_TRUE(png_image_begin_read_from_memory(&png, file.data(), file.size()));
  std::vector<uint8_t> rgba(PNG_IMAGE_SIZE(png));
  EXPECT_TRUE(png_image_finish_read(&png, nullptr, rgba.data(), 0, nullptr));
  EXPECT_EQ(png.width, expected_width);
  return rgba;
}

class Exports : public TextFixture {
 protected:
  // The bytes, or else the message.
  std::string Held(const std::string& object, const Words& flags = {}) const {
    const Outcome outcome = Export("bytes", Words{"--object", object} + flags);
    return outcome.status == 0 ? outcome.out : outcome.err;
  }

  // A line with a blocking transfer of buffer#1 on a queue, and its data.
  static std::string Moves(const std::string& verb, int offset, const std::string& bytes, int queue = 1) {
    return "clEnqueue" + verb + "Buffer(command_queue=queue#" + std::to_string(queue) +
           ", buffer=buffer#1, blocking=CL_TRUE, offset=" + std::to_string(offset) +
           ", size=" + std::to_string(bytes.size()) + ") = 0\n" + (verb == "Read" ? "download" : "upload") + "\n\"" +
           bytes + "\"\n";
  }

  static constexpr const char* kLaunch = R"(clSetKernelArg(kernel=kernel#1, arg_index=0, arg_value=buffer#1) = 0
      20 clEnqueueNDRangeKernel(command_queue=queue#1, kernel=kernel#1, global_work_size=[1]) = 0
  )";
};

TEST_F(Exports, BytesFollowWritesFillsCopiesAndSubBuffers) {
  Given("10 " + Moves("Write", 0, "abcdefgh") + R"(
      11 clEnqueueFillBuffer(command_queue=queue#1, buffer=buffer#1, pattern="xy", offset=4, size=4) = 0
      12 clCreateSubBuffer(buffer=buffer#1, flags=0, buffer_create_type=0x1220, buffer_create_info=[5, 3]) = 0 -> result=buffer#2
      13 clEnqueueCopyBuffer(command_queue=queue#1, src_buffer=buffer#2, dst_buffer=buffer#1, src_offset=0, dst_offset=1, size=2) = 0
      14 clEnqueueFillBuffer(command_queue=queue#1, buffer=buffer#1, pattern="!", offset=0, size=8) = CL_INVALID_VALUE
      15 clEnqueueWriteBufferRect(command_queue=queue#1, buffer=buffer#1, blocking=1, buffer_origin=[3, 0, 0], host_origin=[0, 0, 0], region=[1, 2, 1], buffer_row_pitch=4, buffer_slice_pitch=0, host_row_pitch=0, host_slice_pitch=0) = 0
      upload
      "12")");
  EXPECT_EQ(Held("buffer#1", {"--call", "11", "--before"}), "abcdefgh");
  EXPECT_EQ(Held("buffer#1", {"--call", "11"}), "abcdxyxy");
  EXPECT_EQ(Held("buffer#2", {"--call", "12"}), "yxy");
  EXPECT_EQ(Held("buffer#1"), "ayx1xyx2");
  EXPECT_THAT(Held("buffer#2", {"--call", "11"}), HasSubstr("there is no buffer#2 at call 11"));
  EXPECT_THAT(Held("buffer#1", {"--call", "99"}), HasSubstr("has no call 99"));
}

TEST_F(Exports, BytesThatNoCallShowsAreNeverGuessed) {
  Given("10 " + Moves("Write", 0, "abcd") + kLaunch + Moves("Read", 0, "ABCDEF") + Moves("Write", 0, "12345678") +
        "30 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = 0");
  EXPECT_THAT(Held("buffer#1", {"--call", "10"}), HasSubstr("bytes 4-7: nothing has written them since call 5"));
  EXPECT_THAT(Held("buffer#1", {"--call", "20"}), AllOf(HasSubstr("does not show 2 of the 8 bytes"),
                                                        HasSubstr("bytes 6-7: call 20 (clEnqueueNDRangeKernel)")));
  EXPECT_EQ(Held("buffer#1", {"--call", "20", "--partial"}), std::string("ABCDEF\0\0", 8));
  EXPECT_THAT(Held("buffer#1", {"--partial"}), HasSubstr("bytes 0-7: call 30"));
  WriteFile(folder / "out", "earlier");
  EXPECT_EQ(Cltape({"export", kTrace, "--to", "bytes", "--object", "buffer#1", "-o", "out"}).status, 2);
  EXPECT_EQ(ReadFile(folder / "out"), "earlier");
}

class SvmExports : public Exports {
 protected:
  static constexpr const char* kFilled =
      R"(10 clSVMAlloc(context=context#1, flags=0, size=8, alignment=0) = 0 -> result=svm#1
      11 clEnqueueSVMMemFill(command_queue=queue#1, svm_ptr=svm#1+0, pattern="x", size=8) = 0
  )";
};

TEST_F(SvmExports, AReadIntoSvmChangesIt) {
  Given(std::string(kFilled) + R"(
      12 clEnqueueReadBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, offset=0, size=2, ptr=svm#1+4) = 0
      download
      "ab")");
  EXPECT_EQ(Held("svm#1"), "xxxxabxx");
}

TEST_F(SvmExports, AMigrationDiscardsOnlyItsRange) {
  Given(std::string(kFilled) + R"(
      12 clEnqueueSVMMigrateMem(command_queue=queue#1, svm_pointers=[svm#1+2], sizes=[3], flags=CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) = 0)");
  EXPECT_THAT(Held("svm#1"), HasSubstr("bytes 2-4: call 12 left them undefined"));
}

TEST_F(Exports, AFillOfNoBytesChangesNone) {
  Given(Moves("Write", 0, "abcdefgh") +
        R"(clEnqueueFillBuffer(command_queue=queue#1, buffer=buffer#1, pattern="!", offset=0, size=0) = 0)");
  EXPECT_EQ(Held("buffer#1"), "abcdefgh");
}

TEST_F(Exports, SnapshotsShowBothSidesOfALaunch) {
  Given(std::string(kLaunch) + R"(snapshot object=buffer#1 pending
      late_data call=20
      snapshot object=buffer#1
      "ABCDEFGH"
      baseline
      "abcdefgh")");
  EXPECT_EQ(Held("buffer#1", {"--call", "20", "--before"}), "abcdefgh");
  EXPECT_EQ(Held("buffer#1", {"--call", "20"}), "ABCDEFGH");
}

TEST_F(Exports, BytesOfARaceAreNotKnown) {
  Given(std::string(kLaunch) + Moves("Read", 0, "ABCDEFGH", 2));
  EXPECT_THAT(Held("buffer#1", {"--call", "20"}), HasSubstr("does not show 8 of the 8 bytes"));
  Given(kLaunch + Moves("Write", 0, "abcdefgh", 2));
  EXPECT_THAT(Held("buffer#1"), HasSubstr("nothing orders calls 20 and 21"));
  Given(kLaunch + ("clFinish(command_queue=queue#1) = 0\n" + Moves("Write", 0, "abcdefgh", 2)));
  EXPECT_EQ(Held("buffer#1"), "abcdefgh");
}

TEST_F(Exports, MappedBytesAreKnownAtTheUnmap) {
  Given(
      R"(10 clEnqueueMapBuffer(command_queue=queue#1, buffer=buffer#1, blocking=1, map_flags=CL_MAP_WRITE, offset=0, size=8) = 0 -> result=buffer#1+0
           download
           "abcdefgh"
           11 clFlush(command_queue=queue#1) = 0
           12 clEnqueueUnmapMemObject(command_queue=queue#1, memobj=buffer#1, mapped_ptr=buffer#1+0) = 0
           upload
           "abcDefgh")");
  EXPECT_EQ(Held("buffer#1", {"--call", "10"}), "abcdefgh");
  EXPECT_THAT(Held("buffer#1", {"--call", "11"}), HasSubstr("mapped them for writing"));
  EXPECT_EQ(Held("buffer#1"), "abcDefgh");
}

TEST_F(Exports, AnImageBecomesAPicture) {
  const std::string fill =
      "clEnqueueFillImage(command_queue=queue#1, image=image#1, origin=[1, 1, 0], region=[1, 1, 1], ";
  Given(
      R"(clCreateImage2D(context=context#1, flags=CL_MEM_COPY_HOST_PTR, image_format=[CL_BGRA, CL_UNORM_INT8], image_width=2, image_height=2, image_row_pitch=64, host_ptr=pointer) = 0 -> result=image#1
           upload
           hex 010203ff 040506ff 07080980 00000000
           10 )" +
      fill + "fill_color=float{1 0 0 1}) = 0\n" + fill + "fill_color=float{0.5 0 0 1}) = 0");
  EXPECT_THAT(Pixels(Export("png", {"--object", "image#1", "--call", "10"}).out, 2),
              ::testing::ElementsAre(3, 2, 1, 255, 6, 5, 4, 255, 9, 8, 7, 128, 255, 0, 0, 255));
  EXPECT_THAT(Held("image#1"), HasSubstr("bytes 12-15: call 11 (clEnqueueFillImage) filled them with a color that"));
  EXPECT_THAT(Export("values", {"--object", "image#1", "--call", "10"}).out,
              HasSubstr(": 2x2 unorm8x4\n[0,0]  1 2 3 255\n[0,1]  4 5 6 255\n"));
}

TEST_F(Exports, AnAlphaOfSixteenBitsKeepsItsShades) {
  Given(
      R"(clCreateImage2D(context=context#1, flags=CL_MEM_COPY_HOST_PTR, image_format=[CL_RGBA, CL_UNSIGNED_INT16], image_width=2, image_height=1, image_row_pitch=0, host_ptr=pointer) = 0 -> result=image#1
           upload
           hex ffff0000 0000ffff 0000ffff 00000080)");
  EXPECT_THAT(Pixels(Export("png", {"--object", "image#1"}).out, 2),
              ::testing::ElementsAre(255, 0, 0, 255, 0, 255, 0, 128));
}

class ArrayExports : public Exports {
 protected:
  // A launch of 3 by 2 work-items at call `first` + 6, which takes `in` and turns zeros into `out`.
  static std::string Scaling(const std::string& out, int first = 10) {
    return std::to_string(first) + R"( clCreateProgramWithSource(context=context#1) = 0 -> result=program#1
      source
      | typedef struct { int a, b; } Pair;
      | kernel void scale(global const Pair* in, global T* out) {}
      clBuildProgram(program=program#1, options="-DT=float") = 0
      clCreateKernel(program=program#1, kernel_name="scale") = 0 -> result=kernel#2
      clCreateBuffer(context=context#1, flags=0, size=24) = 0 -> result=buffer#2
      clSetKernelArg(kernel=kernel#2, arg_index=0, arg_value=buffer#1) = 0
      clSetKernelArg(kernel=kernel#2, arg_index=1, arg_value=buffer#2) = 0
      clEnqueueNDRangeKernel(command_queue=queue#1, kernel=kernel#2, global_work_size=[3, 2]) = 0
      snapshot object=buffer#1
      short 1 2 3 -4
      baseline
      short 1 2 3 -4
      snapshot slot=1 object=buffer#2
      float )" +
           out + "\nbaseline\nfloat 0 0 0 0 0 0\n";
  }

  void GivenOther(const std::string& calls) const {
    Given(calls);
    std::filesystem::rename(folder / kTrace, folder / "other.cltape");
  }

  std::string Values(const Words& flags) const {
    const std::string text = Export("values", flags).out;
    return text.substr(std::min(text.find('\n') + 1, text.size()));
  }

  // Its type, shape and elements, as NumPy loads them.
  std::string InNumPy(const Words& flags) const {
    WriteFile(folder / "a.npy", Export("npy", flags).out);
    const Outcome outcome =
        RunProgram({"/usr/bin/python3", "-c",
                    "import numpy; a = numpy.load('a.npy'); print(a.dtype, a.shape, a.tolist(), end='')"},
                   options);
    return outcome.out + outcome.err;
  }

  const Words out_ = {"--kernel", "scale", "--argument", "out"};
};

TEST_F(ArrayExports, ValuesHaveTheDeclaredTypeAndTheShapeOfTheLaunch) {
  Given(Scaling("0 0.5 1 -2 1e10 4"));
  const std::string expected = "[0,0]  0\n[0,1]  0.5\n[0,2]  1\n[1,0]  -2\n[1,1]  10000000000\n[1,2]  4\n";
  EXPECT_EQ(Export("values", out_).out,
            "# values of buffer#2 after call 16, argument 1 \"out\" of kernel \"scale\": 2x3 float\n" + expected);
  EXPECT_EQ(Values({"--call", "16", "--argument", "1"}), expected);
  EXPECT_EQ(Values({"--object", "buffer#2"}), expected);
  EXPECT_EQ(Values(out_ + Words{"--before", "--type", "uint2"}), "[0]  0 0\n[1]  0 0\n[2]  0 0\n");
}

TEST_F(ArrayExports, AKernelsNameMeansItsLastLaunch) {
  Given(Scaling("1 1 1 1 1 1") + R"(clEnqueueTask(command_queue=queue#1, kernel=kernel#2) = 0
      snapshot slot=1 object=buffer#2
      float 7 1 1 1 1 1
      baseline
      float 1 1 1 1 1 1)");
  EXPECT_EQ(Values(out_ + Words{"--changed"}), "[0]  7  before 1\n# 1 of 6 elements differs\n");
}

TEST_F(ArrayExports, AnArgumentThatPointsIntoSvmStartsThere) {
  Given(R"(10 clSVMAlloc(context=context#1, flags=0, size=8, alignment=0) = 0 -> result=svm#1
      11 clEnqueueSVMMemFill(command_queue=queue#1, svm_ptr=svm#1+4, pattern="x", size=2) = 0
      12 clSetKernelArgSVMPointer(kernel=kernel#1, arg_index=0, arg_value=svm#1+5) = 0
      13 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = 0)");
  const Words argument = {"--call", "13", "--before", "--argument", "0"};
  EXPECT_EQ(Values(argument + Words{"--type", "uchar"}), "[0]  120\n[1]  ?\n[2]  ?\n");
  EXPECT_EQ(Export("bytes", argument + Words{"--partial"}).out, std::string("x\0\0", 3));
  EXPECT_THAT(Export("npy", argument + Words{"--type", "uchar"}), Ends(2, HasSubstr("bytes 1-2: ")));
}

TEST_F(ArrayExports, NumPyLoadsThem) {
  Given(Scaling("0 0.5 1 -2 3 4"));
  EXPECT_EQ(InNumPy(out_), "float32 (2, 3) [[0.0, 0.5, 1.0], [-2.0, 3.0, 4.0]]");
  EXPECT_EQ(InNumPy(out_ + Words{"--shape", "2"}), "float32 (2,) [0.0, 0.5]");
  const Words in = {"--call", "16", "--argument", "in", "--type"};
  EXPECT_EQ(InNumPy(in + Words{"short2"}), "int16 (2, 2) [[1, 2], [3, -4]]");
  EXPECT_EQ(InNumPy(in + Words{"uchar3"}), "uint8 (2, 3) [[1, 0, 2], [3, 0, 252]]");
}

TEST_F(ArrayExports, ABufferIsDrawnFromItsLeastValueToItsGreatest) {
  Given(Scaling("10 11 12 13 15 nan"));
  const Outcome outcome = Export("png", out_);
  EXPECT_THAT(Pixels(outcome.out, 3), ::testing::ElementsAre(0, 0, 0, 255, 51, 51, 51, 255, 102, 102, 102, 255, 153,
                                                             153, 153, 255, 255, 255, 255, 255, 255, 0, 255, 255));
  EXPECT_THAT(outcome.err, HasSubstr("black stands for 10, and white for 15"));
  EXPECT_THAT(Pixels(Export("png", out_ + Words{"--shape", "1x1x3"}).out, 1), ::testing::ElementsAre(0, 128, 255, 255));
}

TEST_F(ArrayExports, ElementsThatDifferInAnotherTraceAreListedAndMarked) {
  GivenOther(Scaling("0 0 0 1.0000001 5 nan", 50));
  Given(Scaling("0 0 0 1 1 nan"));
  const Words against = out_ + Words{"--against", "other.cltape"};
  EXPECT_EQ(Values(against), "[1,0]  1  other 1.0000001\n[1,1]  1  other 5\n# 2 of 6 elements differ\n");
  const Outcome outcome = Export("png", against + Words{"--ulp", "1", "--shape", "1x5"});
  EXPECT_THAT(Pixels(outcome.out, 5),
              ::testing::ElementsAre(0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255, 255, 255, 0, 0, 255));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("1 of 5 elements differs"), HasSubstr("leave out the last 4 bytes")));
}

TEST_F(ArrayExports, AWrongChoiceSaysWhatThereIs) {
  GivenOther("");
  Given(Scaling("1 2 3 4 5 6"));
  const auto refused = [&](const Words& flags) { return Export("values", flags); };
  EXPECT_THAT(refused({"--call", "16", "--argument", "y"}), FailsInOneLine("those are 0 \"in\", 1 \"out\""));
  EXPECT_THAT(refused({"--call", "15", "--argument", "out"}), FailsInOneLine("call 15 is no launch"));
  EXPECT_THAT(refused({"--kernel", "blur", "--argument", "out"}), FailsInOneLine("it launches \"scale\""));
  EXPECT_THAT(refused({"--argument", "out"}), FailsInOneLine("needs a launch"));
  EXPECT_THAT(refused({"--call", "16", "--argument", "in"}), FailsInOneLine("give one with --type"));
  EXPECT_THAT(refused(out_ + Words{"--type", "real"}), FailsInOneLine("is not a type of OpenCL C"));
  EXPECT_THAT(refused(out_ + Words{"--shape", "2x0"}), FailsInOneLine("is not a shape"));
  EXPECT_THAT(refused(out_ + Words{"--shape", "4294967296x4294967296"}), FailsInOneLine("too few for --shape"));
  EXPECT_THAT(refused(out_ + Words{"--against", "other.cltape"}), FailsInOneLine("other.cltape launches no kernel"));
  EXPECT_THAT(Export("png", out_ + Words{"--type", "double"}), FailsInOneLine("add --shape"));
}

TEST_F(ArrayExports, TheyReplaceOnlyTheirOwnKind) {
  Given(Scaling("1 2 3 4 5 6"));
  for (const char* format : {"npy", "values"}) {
    const Words command = Words{"export", kTrace, "--to", format, "-o", format} + out_;
    EXPECT_THAT(Cltape(command), PassesQuietly());
    EXPECT_THAT(Cltape(command), PassesQuietly());
    WriteFile(folder / format, "notes");
    EXPECT_EQ(Cltape(command).status, 2);
    EXPECT_EQ(ReadFile(folder / format), "notes");
  }
}

TEST_F(Exports, TheTimelineHasTracksRunsAndArrows) {
  Given(R"(10 clEnqueueTask(command_queue=queue#1, kernel=kernel#1) = 0
           time entry=1000000 result=1001000
           thread 2
           11 clEnqueueMarkerWithWaitList(command_queue=queue#1) = 0
           time entry=1002000 result=1003000
           device_times call=10 queued=500 started=4500 ended=7500
           device_times call=11 queued=2600 started=5500 ended=9500)");
  std::map<int64_t, std::string> tracks;
  std::multiset<std::string> events;
  const json timeline = json::parse(Export("perfetto").out);
  for (const json& event : timeline.at("traceEvents")) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "M") continue;
    events.insert(json{tracks.at(event["tid"]), event["ph"], event["name"], event["ts"], event.value("dur", json()),
                       event.value("id", json())}
                      .dump());
  }
  EXPECT_THAT(events,
              ::testing::UnorderedElementsAre(
                  R"(["host thread 1","X","clEnqueueTask",0.0,1.0,null])",
                  R"(["host thread 2","X","clEnqueueMarkerWithWaitList",2.0,1.0,null])",
                  R"(["queue#1","X","k",4.0,3.0,null])", R"(["queue#1, lane 2","X","MarkerWithWaitList",5.0,4.0,null])",
                  R"(["host thread 1","s","enqueue",0.0,null,1])", R"(["queue#1","f","enqueue",4.0,null,1])",
                  R"(["host thread 2","s","enqueue",2.0,null,2])", R"(["queue#1, lane 2","f","enqueue",5.0,null,2])"));
}

TEST_F(Exports, OddNamesSourceAndOptionsStayText) {
  const std::string odd = "../../x\"\\\n*/ #";
  const std::string spelled = R"("../../x\"\\\n*/ #")";
  Given(
      "clCreateProgramWithSource(context=context#1) = 0 -> result=program#1\nsource\n" + spelled +
      "\nclBuildProgram(program=program#1, options=" + spelled + ") = 0\nheader name=" + spelled +
      "\n\"one\"\nheader slot=1 name=\"source.cl\"\n\"two\"\nclCreateKernel(program=program#1, kernel_name=" + spelled +
      R"() = 0 -> result=kernel#2
        10 clEnqueueTask(command_queue=queue#1, kernel=kernel#2) = 0
        time entry=1 result=2
        device_times call=10 started=1 ended=2)");
  EXPECT_EQ(Export("source", {"--kernel", odd}).out, odd);
  EXPECT_EQ(json::parse(Export("json").out)["processes"][0]["records"][6]["arguments"]["options"]["text"], odd);
  EXPECT_EQ(json::parse(Export("perfetto").out)["traceEvents"][4]["name"], odd);
  EXPECT_EQ(json::parse(Cltape({"stats", "--json", kTrace}).out)["kernels"][0]["name"], odd);
  const std::string text = Export("text").out;
  ASSERT_THAT(ImportWhole(text), PassesQuietly());
  EXPECT_EQ(Export("text").out, text);

  ASSERT_THAT(Cltape({"export", kTrace, "--to", "source", "-o", "a/b"}), PassesQuietly());
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    const std::string name = entry.path().lexically_relative(folder.path());
    if (entry.is_regular_file() && !name.starts_with("t.")) files[name] = ReadFile(entry.path());
  }
  EXPECT_EQ(files, (std::map<std::string, std::string>{{"a/b/program1/source.cl", odd},
                                                       {"a/b/program1/options.txt", odd},
                                                       {"a/b/program1/_._.._x_______", "one"},
                                                       {"a/b/program1/2-source.cl", "two"}}));
}

TEST_F(Exports, WhatCannotBeDoneSaysWhy) {
  ASSERT_EQ(Record(Client({"undefined"}), {"--no-data"}).status, 0);
  EXPECT_THAT(Export("source", {"--kernel", "tick"}), FailsInOneLine("--no-data"));
  EXPECT_THAT(Export("bytes", {"--object", "buffer#1"}), FailsInOneLine("--no-data"));
  EXPECT_THAT(Export("source", {"--kernel", "tock"}), FailsInOneLine("it has \"tick\""));
  EXPECT_THAT(Export("xml"), FailsInOneLine("is not a format"));
  EXPECT_THAT(Export("text", {"--call", "1"}), FailsInOneLine("takes no --call"));
  EXPECT_THAT(Export("perfetto"), Ends(0, HasSubstr("record with --timing")));
  EXPECT_THAT(Cltape({"export", kTrace, "--to", "json", "-o", kTrace}), FailsInOneLine("is the trace itself"));
  EXPECT_THAT(Cltape({"export", kTrace, "--to", "json", "-o", "no/where"}), FailsInOneLine("cannot write no/where"));
}

}  // namespace
}  // namespace cltape::test
