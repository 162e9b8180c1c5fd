#include "trace/format/no_data.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/os/process.h"
#include "support/scratch_folder.h"

namespace cltape::test {
namespace {

using testing::StartsWith;

class LeavingOut : public testing::Test {
 protected:
  // That of SipHash's own test vectors: the bytes from 0 to 15.
  LeavingOut() {
    WriteFile(folder_ / "key", "0f0e0d0c0b0a09080706050403020100\n");
    SetVariable("CLTAPE_KEY_FILE", folder_ / "key");
    key_ = HashKey::ForRecording();
    SetVariable("CLTAPE_KEY_FILE", "");
  }

  // What becomes of the last argument.
  Value Hidden(Function function, uint64_t index, const Value& value) const {
    TracedCall call;
    call.function = function;
    call.arguments = {{}, Value::Number(index), Value::Number(4), value};
    LeaveOutData(call, key_);
    return call.arguments.back();
  }

  ScratchFolder folder_;
  std::optional<HashKey> key_;
};

TEST_F(LeavingOut, TheHashIsSipHash) { EXPECT_EQ(ToString(key_.value().Hash("")), "930255c71472f66de6a825ba047f81a3"); }

TEST_F(LeavingOut, EqualValuesOfOtherArgumentsDoNotLookAlike) {
  const Value pin = Value::Bytes("4711");
  const Value first = Hidden(Function::kSetKernelArg, 0, pin);
  EXPECT_EQ(first, Hidden(Function::kSetKernelArg, 0, pin));
  EXPECT_NE(first, Hidden(Function::kSetKernelArg, 1, pin));
  const Value constant = Hidden(Function::kSetProgramSpecializationConstant, 0, pin);
  EXPECT_NE(first, constant);
  EXPECT_THAT(constant.bytes, StartsWith("keyed:"));
}

TEST_F(LeavingOut, AStructKeepsOnlyItsPointers) {
  const Value pointer = Value::Address({ObjectKind::kSvm, 1}, 8);
  const Value hidden = Hidden(Function::kSetKernelArg, 0, Value::List({Value::Bytes("4711"), pointer}));
  EXPECT_THAT(hidden[0].bytes, StartsWith("keyed:"));
  EXPECT_EQ(hidden[1], pointer);
}

TEST_F(LeavingOut, ANoteLosesWhatItQuotes) {
  Record::Body body = Note{.text = R"(a kernel has "#include \"secret\\", and "b")"};
  LeaveOutData(body, key_);
  EXPECT_EQ(std::get<Note>(body).text, R"(a kernel has "...", and "...")");
}

TEST_F(LeavingOut, AnUnkeyedRecordGetsTheKeyedHashesOfTheFullOne) {
  Record::Body full = LateData{1, {.name = "secret.h", .data = {.size = 4, .bytes = "4711"}}};
  Record::Body unkeyed = full;
  LeaveOutData(unkeyed, std::nullopt);
  EXPECT_THAT(std::get<LateData>(unkeyed).transfer.data.chunks, testing::ElementsAre(Hash("4711")));
  LeaveOutData(unkeyed, key_);
  LeaveOutData(full, key_);
  EXPECT_TRUE(std::get<LateData>(unkeyed).transfer == std::get<LateData>(full).transfer);
}

}  // namespace
}  // namespace cltape::test
