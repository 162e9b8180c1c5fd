#include "cltape/fault.h"

#include <gmock/gmock.h>

#include "cltape/error.h"

namespace cltape {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(FaultText, EachKindIsReadAndWrittenAlike) {
  const std::pair<const char*, Fault> cases[] = {
      {"clFinish=CL_OUT_OF_RESOURCES", {Function::kFinish, 0, CL_OUT_OF_RESOURCES}},
      {"clCreateBuffer@3=-9999", {Function::kCreateBuffer, 3, -9999}},
      {"clEnqueueTask@1=CL_INVALID_VALUE:later", {Function::kEnqueueTask, 1, CL_INVALID_VALUE, FaultKind::kLater}},
      {"clCreateImage=CL_MAP_FAILURE:first-use", {Function::kCreateImage, 0, CL_MAP_FAILURE, FaultKind::kFirstUse}},
      {"clFlush@2=CL_INVALID_VALUE:lost", {Function::kFlush, 2, CL_INVALID_VALUE, FaultKind::kLostDevice}},
      {"clBuildProgram=CL_BUILD_PROGRAM_FAILURE:log=a.cl:1: x@y = z",
       {Function::kBuildProgram, 0, CL_BUILD_PROGRAM_FAILURE, FaultKind::kCall, "a.cl:1: x@y = z"}}};
  for (const auto& [text, fault] : cases) {
    EXPECT_EQ(ParseFault(text), fault) << text;
    EXPECT_EQ(ToString(fault), text);
  }
  EXPECT_EQ(ParseFault("Finish=OUT_OF_RESOURCES"), ParseFault("clFinish=-5"));
}

TEST(FaultText, WhatIsWrongIsNamed) {
  const std::pair<const char*, const char*> cases[] = {{"clFinish", "is not FUNCTION[@NTH]=ERROR"},
                                                       {"clFinnish=-5", "\"clFinnish\" is no OpenCL function"},
                                                       {"=-5", "\"\" is no OpenCL function"},
                                                       {"clFinish=CL_OOPS", "\"CL_OOPS\" is no OpenCL error"},
                                                       {"clFinish=", "\"\" is no OpenCL error"},
                                                       {"clFinish=CL_SUCCESS", "errors are negative"},
                                                       {"clFinish=5", "errors are negative"},
                                                       {"clFinish@0=-5", "they count from 1"},
                                                       {"clFinish@-1=-5", "they count from 1"},
                                                       {"clFinish=-5:soon", "\":soon\" is none of"},
                                                       {"clFinish=-5:later", "clFinish enqueues no command"},
                                                       {"clSVMAlloc=-5:first-use", "makes no buffer"},
                                                       {"clSVMFree=-5", "returns nothing"},
                                                       {"clBuildProgram=-5:log=x", "only a failed build has a log"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { ParseFault(bad.first); }, ThrowsMessage<Error>(HasSubstr(bad.second))) << bad.first;
  }
}

TEST(RuntimeErrorsOfAFunction, AreThoseOfTheSpecification) {
  EXPECT_THAT(RuntimeErrors(Function::kGetPlatformIDs), ElementsAre(CL_OUT_OF_HOST_MEMORY));
  EXPECT_THAT(RuntimeErrors(Function::kUnloadCompiler), ElementsAre());
  const auto with = [](auto... errors) { return ElementsAre(errors..., CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY); };
  for (const Function function : {Function::kSetKernelArg, Function::kEnqueueUnmapMemObject, Function::kFinish,
                                  Function::kEnqueueSVMMemcpy, Function::kEnqueueMarkerWithWaitList}) {
    EXPECT_THAT(RuntimeErrors(function), with()) << Info(function).name;
  }
  for (const Function function : {Function::kCreateBuffer, Function::kCreateImage, Function::kEnqueueNDRangeKernel,
                                  Function::kEnqueueCopyImage, Function::kEnqueueMigrateMemObjects}) {
    EXPECT_THAT(RuntimeErrors(function), with(CL_MEM_OBJECT_ALLOCATION_FAILURE)) << Info(function).name;
  }
  EXPECT_THAT(RuntimeErrors(Function::kEnqueueMapBuffer), with(CL_MAP_FAILURE, CL_MEM_OBJECT_ALLOCATION_FAILURE));
  EXPECT_THAT(RuntimeErrors(Function::kBuildProgram), with(CL_BUILD_PROGRAM_FAILURE));
  EXPECT_THAT(RuntimeErrors(Function::kCreateContextFromType), with(CL_DEVICE_NOT_AVAILABLE));
}

}  // namespace
}  // namespace cltape
