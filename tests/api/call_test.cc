// Calls as data, the adapter, callbacks, handles, and calls as text.
#include <gtest/gtest.h>

#include <set>

#include "base/text/text.h"
#include "cltape/callback.h"
#include "cltape/format.h"
#include "cltape/handles.h"
#include "cltape/layer.h"
#include "cltape/real_backend.h"
#include "cltape/spy_backend.h"

namespace cltape {
namespace {

TEST(Call, EveryFunctionKeepsItsArgumentsAndOutcomeThroughALayer) {
  SpyBackend spy;
  Layer layer(spy);
  for (const FunctionInfo& info : kFunctions) {
    SCOPED_TRACE(info.name);
    Call call(info.id, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116);
    Invoke(layer, call);
    ASSERT_EQ(spy.seen->function(), info.id);
    for (size_t i = 0; i < info.parameters.size(); ++i) {
      if (info.parameters[i].role == Role::kStatus) continue;
      EXPECT_EQ(spy.seen->At(i), 101 + i) << info.parameters[i].name;
    }
    const bool has_status = info.returns == Returns::kStatus || info.Has(Role::kStatus);
    const bool has_result = info.returns != Returns::kStatus && info.returns != Returns::kNothing;
    EXPECT_EQ(call.status(), has_status ? SpyBackend::kStatus : CL_SUCCESS);
    EXPECT_EQ(call.result(), has_result ? &spy : nullptr);
  }
}

TEST(Call, KeepsWideAndNegativeNumbers) {
  SpyBackend spy;
  Layer layer(spy);
  layer.CreateBuffer(nullptr, cl_mem_flags{1} << 63, size_t{5} << 40, nullptr, nullptr);
  EXPECT_EQ(spy.seen->Get(Param::kFlags), uint64_t{1} << 63);
  EXPECT_EQ(spy.seen->Get(Param::kSize), uint64_t{5} << 40);
  layer.SetUserEventStatus(nullptr, -5);
  EXPECT_EQ(spy.seen->Get<cl_int>(Param::kExecutionStatus), -5);
}

struct OnlyFinish : ICL12 {
  cl_int Finish(cl_command_queue /*queue*/) override { return CL_OUT_OF_RESOURCES; }
};

TEST(Adapter, PassesOnWhatAnOlderInterfaceHas) {
  OnlyFinish fake;
  EXPECT_EQ(Adapter(fake).Finish(nullptr), CL_OUT_OF_RESOURCES);
}

TEST(Adapter, NamesEachFunctionThatIsMissing) {
  OnlyFinish fake;
  Adapter adapter(fake);
  for (const FunctionInfo& info : kFunctions) {
    if (info.id == Function::kFinish) continue;
    Call call(info.id);
    testing::internal::CaptureStderr();
    Invoke(adapter, call);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              Format("cltape: this backend has no {}; the call returns CL_INVALID_OPERATION\n", info.name));
    const bool has_status = info.returns == Returns::kStatus || info.Has(Role::kStatus);
    EXPECT_EQ(call.status(), has_status || info.fetched ? CL_INVALID_OPERATION : CL_SUCCESS) << info.name;
    EXPECT_EQ(call.result(), nullptr) << info.name;
  }
}

TEST(Callback, AnInterceptedOneReachesTheProgramOnceWithItsOwnUserData) {
  SpyBackend spy;
  struct Accepting : Layer {
    using Layer::Layer;
    void Handle(Call& call) override {
      Layer::Handle(call);
      call.Return(nullptr);
    }
  } backend(spy);
  std::vector<cl_int> statuses;
  const EventCallback notify = [](cl_event, cl_int status, void* list) {
    static_cast<std::vector<cl_int>*>(list)->push_back(status);
  };
  Call call(Function::kSetEventCallback, nullptr, CL_COMPLETE, notify, &statuses);
  InvokeIntercepted(backend, call, Callback(call));
  const Callback drivers_copy(*spy.seen);
  drivers_copy({.status = -9});
  drivers_copy({.status = -9});
  EXPECT_EQ(statuses, std::vector<cl_int>{-9});
}

TEST(Handles, AreNeverReused) {
  std::set<void*> handles;
  for (int i = 0; i < 20000; ++i) {
    void* handle = NewHandle();
    ASSERT_TRUE(handles.insert(handle).second);
    RetireHandle(handle);
  }
}

TEST(Handles, GiveAMessageAndNoCrashInTheRealLoader) {
  RealBackend real;
  testing::internal::CaptureStderr();
  EXPECT_EQ(real.Finish(static_cast<cl_command_queue>(NewHandle())), CL_INVALID_OPERATION);
  EXPECT_TRUE(testing::internal::GetCapturedStderr().starts_with("cltape: clFinish was called past cltape"));
}

TEST(Names, FlagsAreJoinedAndUnknownBitsAreKept) {
  EXPECT_EQ(EnumName(EnumGroup::kMapFlags, CL_MAP_READ | CL_MAP_WRITE | 0x100), "CL_MAP_READ|CL_MAP_WRITE|0x100");
  EXPECT_EQ(EnumName(EnumGroup::kMapFlags, 0), "0");
  EXPECT_EQ(EnumName(EnumGroup::kDeviceType, CL_DEVICE_TYPE_ALL), "CL_DEVICE_TYPE_ALL");
  EXPECT_EQ(StatusName(CL_OUT_OF_RESOURCES), "CL_OUT_OF_RESOURCES");
  EXPECT_EQ(StatusName(-9999), "-9999");
}

TEST(Names, ObjectNamesParseBack) {
  EXPECT_EQ(ParseObjectName("buffer#3"), (ObjectName{ObjectKind::kBuffer, 3}));
  for (const char* bad : {"buffer", "buffer#", "buffer#0", "buffer#3x", "thing#1", "#1"}) {
    EXPECT_FALSE(ParseObjectName(bad)) << bad;
  }
}

TEST(Formatter, ShowsWhatMattersOfACall) {
  CallRecord call{.function = Function::kEnqueueWriteBuffer};
  call.arguments = {Value::Object({ObjectKind::kQueue, 1}),
                    Value::Object({ObjectKind::kBuffer, 2}),
                    Value::Number(1),
                    Value::Number(0),
                    Value::Number(4096),
                    Value::Pointer(&call),
                    Value::Number(0),
                    {},
                    Value::Pointer(&call)};
  EXPECT_EQ(FormatCall(call), "clEnqueueWriteBuffer(queue#1, buffer#2, blocking, offset 0, 4 KiB)");
  call.returned = true;
  call.outputs.resize(call.arguments.size());
  call.outputs.back() = Value::Object({ObjectKind::kEvent, 1});
  EXPECT_EQ(FormatCall(call), FormatEntry(call) + " = CL_SUCCESS -> event#1");
}

TEST(Formatter, SaysAsWhatItReadsBytesOfUnknownType) {
  EXPECT_EQ(FormatBytes({"\0\0\0\x40", 4}), "1073741824 as int or 2.0f as float  (00 00 00 40)");
  EXPECT_EQ(FormatBytes({"\x07\0\0\0", 4}), "7 as int  (07 00 00 00)");
  EXPECT_EQ(FormatBytes("\xff\xff\xff\xff"), "-1 as int  (ff ff ff ff)");
  EXPECT_EQ(FormatBytes("\x01\x02\x03"), "01 02 03");
}

// A damaged trace can put any value in any place.
TEST(Formatter, GivesOneLineForAnyValueInAnyFunction) {
  const Value list = Value::List({Value::Number(~uint64_t{0}), Value::Bytes("a\nb"), Value::List({})});
  for (const FunctionInfo& info : kFunctions) {
    for (const Value& value : {Value{}, Value::Number(CL_DEVICE_NAME), Value::Bytes("x\ny"), list}) {
      const std::vector<Value> values(info.parameters.size(), value);
      const std::string text =
          FormatCall({.function = info.id, .arguments = values, .returned = true, .result = value, .outputs = values});
      const bool named = info.id == Function::kUnknownFunction || text.starts_with(info.name);
      EXPECT_TRUE(named && text.find('\n') == std::string::npos) << text;
    }
  }
}

}  // namespace
}  // namespace cltape
