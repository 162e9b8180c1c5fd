// Holds the table against cl.h and against PoCL. The signatures are checked in templates/signatures.cc.in.
#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "cltape/call.h"
#include "cltape/enums.h"
#include "cltape/real_backend.h"

namespace cltape {
namespace {

std::string WordAt(const std::string& text, size_t begin) {
  size_t end = begin;
  while (end < text.size() && (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_')) ++end;
  return text.substr(begin, end - begin);
}

struct Header {
  std::map<std::string, int> functions;          // With the version of their #ifdef.
  std::map<std::string, std::string> constants;  // With the type that the comment above them names.
};

Header ReadHeader(const std::string& path = OPENCL_HEADER) {
  std::ifstream file(path);
  Header header;
  std::vector<int> versions = {10};
  std::string section;
  for (std::string line; std::getline(file, line);) {
    const size_t start = std::min(line.find_first_not_of(' '), line.size());
    const std::string word = WordAt(line, start);
    if (line.starts_with("#if")) {
      const bool guards = line.starts_with("#ifdef CL_VERSION_");
      versions.push_back(guards ? (line[18] - '0') * 10 + (line[20] - '0') : versions.back());
    } else if (line.starts_with("#endif")) {
      versions.pop_back();
    } else if (line.starts_with("/* ") && line.ends_with("*/")) {
      section = WordAt(line, 3);
    } else if (line.starts_with("#define CL_")) {
      header.constants[WordAt(line, 8)] = section;
    } else if (word.size() > 2 && word.starts_with("cl") && std::isupper(word[2]) != 0 && !word.ends_with("_t") &&
               line[start + word.size()] == '(') {
      header.functions[word] = versions.back();
    }
  }
  return header;
}

TEST(Table, HasTheFunctionsOfClHAndNoOtherCoreFunction) {
  std::set<std::string> declared;
  for (const auto& [name, version] : ReadHeader().functions) declared.insert(name);
  std::set<std::string> core;
  for (const FunctionInfo& info : kFunctions) {
    if (!info.extension && (info.version <= 30 || declared.contains(std::string(info.name)))) core.emplace(info.name);
  }
  EXPECT_EQ(core, declared);
  EXPECT_GE(core.size(), 114U);
}

// The newer PoCL comes with newer headers.
TEST(Table, HasTheExtensionFunctionsOfTheHeadersForLinuxAndAndroid) {
  std::set<std::string> declared;
  const std::filesystem::path newer = CLTAPE_SOURCE "/build-pocl7/include/CL";
  for (const std::filesystem::path& folder : {std::filesystem::path(OPENCL_HEADER).parent_path(), newer}) {
    for (const char* file : {"cl_ext.h", "cl_gl.h", "cl_egl.h", "cl_va_api_media_sharing_intel.h"}) {
      for (const auto& [name, version] : ReadHeader(folder / file).functions) declared.insert(name);
    }
  }
  EXPECT_GT(declared.size(), 70U);
  for (const std::string& name : declared) {
    const bool for_loaders = name.starts_with("clIcd");
    const bool for_others = name.ends_with("APPLE");
    EXPECT_EQ(FindFunction(name) == nullptr, for_loaders || for_others) << name;
  }
}

TEST(Table, KnowsAnExtensionOnlyWithAllItsFunctions) {
  for (const FunctionInfo& info : kFunctions) {
    if (info.fetched && info.id != Function::kUnknownFunction) {
      EXPECT_TRUE(IsKnownExtension(info.extension_name)) << info.name;
    }
  }
  EXPECT_TRUE(IsKnownExtension("cl_khr_fp16"));
  EXPECT_FALSE(IsKnownExtension("cl_khr_d3d11_sharing"));
  EXPECT_FALSE(IsKnownExtension("cl_exp_tensor"));
}

TEST(Table, GivesEachFunctionTheVersionOfClH) {
  for (const auto& [name, version] : ReadHeader().functions) {
    const FunctionInfo* info = FindFunction(name);
    ASSERT_NE(info, nullptr) << name;
    EXPECT_EQ(info->version, version) << name;
  }
}

TEST(Table, NamesEveryConstantAndQueryOfClH) {
  std::set<std::string_view> named;
  for (const Constant& constant : AllConstants()) named.insert(constant.name);
  // Other names for the same values, and macros that are not values of a parameter.
  const std::set<std::string> unnamed = {"CL_BLOCKING",
                                         "CL_NON_BLOCKING",
                                         "CL_DEVICE_QUEUE_PROPERTIES",
                                         "CL_DEVICE_PARTITION_BY_COUNTS_LIST_END",
                                         "CL_NAME_VERSION_MAX_NAME_SIZE",
                                         "CL_MAKE_VERSION",
                                         "CL_NO_CORE_PROTOTYPES",
                                         "CL_KHRONOS_VENDOR_ID_CODEPLAY"};
  const Header header = ReadHeader();
  ASSERT_GT(header.constants.size(), 400U);
  for (const auto& [name, section] : header.constants) {
    if (name.starts_with("CL_VERSION_") || unnamed.contains(name)) continue;
    EXPECT_TRUE(named.contains(name)) << name;
    if (!section.ends_with("_info") || section == "cl_kernel_exec_info") continue;
    const auto is_query = [&name = name](const Constant& constant) {
      return constant.name == name && FindQuery(constant.group, constant.value).type != AnswerType::kUnknown;
    };
    EXPECT_TRUE(std::ranges::any_of(AllConstants(), is_query)) << name << " has no type";
  }
}

// Traces store these numbers. The digest covers the names of the first 133, in order.
TEST(Table, FunctionNumbersNeverChange) {
  uint64_t digest = 0xcbf2'9ce4'8422'2325;  // FNV-1a
  for (int number = 1; number <= 133; ++number) {
    const FunctionInfo& info = Info(static_cast<Function>(number));
    EXPECT_EQ(static_cast<int>(info.id), number);
    for (const char c : info.name) digest = (digest ^ static_cast<uint8_t>(c)) * 0x100'0000'01b3;
  }
  EXPECT_EQ(digest, 0x1bd47214067d70c2U);
  EXPECT_EQ(static_cast<int>(Function::kSetKernelArg), 39);
}

// One object of each kind, by the group of queries that is asked of it.
std::map<EnumGroup, void*> MakeObjects(Backend& api, cl_device_id& device) {
  cl_platform_id platform = nullptr;
  api.GetPlatformIDs(1, &platform, nullptr);
  api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = api.CreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = api.CreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_mem image = api.CreateImage2D(context, CL_MEM_READ_WRITE, &format, 4, 4, 0, nullptr, nullptr);
  const char* source = "kernel void k(global int* x) {}";
  cl_program program = api.CreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  api.BuildProgram(program, 0, nullptr, "-cl-kernel-arg-info", nullptr, nullptr);
  cl_kernel kernel = api.CreateKernel(program, "k", nullptr);
  cl_event event = nullptr;
  api.EnqueueMarker(queue, &event);
  api.Finish(queue);
  return {{EnumGroup::kPlatformInfo, platform},
          {EnumGroup::kDeviceInfo, device},
          {EnumGroup::kContextInfo, context},
          {EnumGroup::kCommandQueueInfo, queue},
          {EnumGroup::kMemInfo, image},
          {EnumGroup::kImageInfo, image},
          {EnumGroup::kSamplerInfo, api.CreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr)},
          {EnumGroup::kProgramInfo, program},
          {EnumGroup::kProgramBuildInfo, program},
          {EnumGroup::kKernelInfo, kernel},
          {EnumGroup::kKernelArgInfo, kernel},
          {EnumGroup::kKernelWorkGroupInfo, kernel},
          {EnumGroup::kEventInfo, event},
          {EnumGroup::kProfilingInfo, event}};
}

TEST(Table, QueryTypesHaveTheSizesOfPoclsAnswers) {
  RealBackend real("libpocl.so.2");
  cl_device_id device = nullptr;
  const std::map<EnumGroup, void*> objects = MakeObjects(real, device);
  int answered = 0;
  for (const FunctionInfo& info : kFunctions) {
    if (!info.Has(Role::kQuery)) continue;
    const EnumGroup group = info.parameters[info.Position(Role::kQuery)].group;
    for (const QueryInfo& query : AllQueries()) {
      if (query.group != group || !objects.contains(group)) continue;
      size_t size = 0;
      Call call(info.id, objects.at(group));
      if (call.Has(Param::kDevice)) call.Set(Param::kDevice, device);
      call.Set(Role::kQuery, query.name);
      call.Set(Role::kAnswerSize, &size);
      Invoke(real, call);
      if (call.status() != CL_SUCCESS || query.type == AnswerType::kText) continue;
      // PoCL 3.1 answers this one with 4 bytes, though cl.h makes it a cl_bitfield.
      if (query.name == CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES) continue;
      ++answered;
      EXPECT_EQ(query.array ? size % ElementSize(query.type) : size, query.array ? 0 : ElementSize(query.type))
          << EnumName(group, query.name);
    }
  }
  EXPECT_GT(answered, 140);
}

}  // namespace
}  // namespace cltape
