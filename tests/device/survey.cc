// Prints how a device answers every query and each call with one argument changed, and when it takes the source of a
// write: a line "question<TAB>answer" for each.
//
//   survey [PROFILE]     the first device of the machine's driver, or a simulated one
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <iomanip>
#include <list>
#include <sstream>

#include "cltape/enums.h"
#include "cltape/real_backend.h"
#include "cltape/simulator.h"
#include "late_sources.h"
#include "model/state/model.h"
#include "simulator/valid_calls.h"

namespace cltape::test {
namespace {

constexpr unsigned kPatienceSeconds = 20;

// A driver may crash or hang. The parent then starts another child at the next question.
struct Place {
  size_t next = 0;
  std::array<char, 200> question = {};
};

struct Change {
  template <typename T>
  Change(std::string label, T value) : label(std::move(label)), word(Call(Function::kFinish, value).At(0)) {}

  std::string label;
  uint64_t word;
};

class Subjects : public ValidCalls {
 public:
  explicit Subjects(Host& host) : ValidCalls(host) {
    cl_program program = nullptr;
    host.api.GetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), static_cast<void*>(&program), nullptr);
    int* p = data.data();
    for (const Call& call : {
             Call(kGetPlatformInfo, host.platform, CL_PLATFORM_NAME, kBytes, p),
             Call(kGetDeviceIDs, host.platform, CL_DEVICE_TYPE_ALL, 1, p),
             Call(kGetDeviceInfo, host.device, CL_DEVICE_NAME, kBytes, p),
             Call(kGetProgramInfo, program, CL_PROGRAM_CONTEXT, kBytes, p),
             Call(kGetProgramBuildInfo, program, host.device, CL_PROGRAM_BUILD_STATUS, kBytes, p),
             Call(kCreateKernel, program, "add"),
             Call(kCloneKernel, kernel),
             Call(kSetKernelArg, kernel, 1, sizeof(int), p),
             Call(kSetKernelArgSVMPointer, kernel, 0, svm),
             Call(kGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, kBytes, p),
             Call(kGetKernelWorkGroupInfo, kernel, host.device, CL_KERNEL_WORK_GROUP_SIZE, kBytes, p),
         }) {
      valid.emplace(call.function(), call);
    }
  }
};

// No change gives a wild address, which could only show a crash.
std::vector<Change> ChangesOf(const Call& call, size_t position, const Subjects& subjects, const Host& stranger) {
  static constexpr Sizes kNine = {9, 1, 1};
  static constexpr Sizes kOutside = {300, 1, 1};
  static constexpr std::array<intptr_t, 3> kUnknown = {0x7777, 1, 0};
  const ParameterInfo& parameter = call.info().parameters[position];
  const bool counts_a_list = std::ranges::any_of(call.info().parameters, [&](const ParameterInfo& other) {
    return static_cast<size_t>(other.length_from) == position && call.Get(other.id) != 0;
  });
  std::vector<Change> changes;
  if (call.At(position) != 0 && parameter.role != Role::kBlocking) changes.emplace_back("0", 0);
  if (parameter.role == Role::kNumber && (!counts_a_list || call.Has(Param::kPattern) || call.Has(Role::kArgument))) {
    const bool is_enum = parameter.group != EnumGroup::kNone;
    for (const int number : {3, is_enum ? 1 : 256, is_enum ? 1 << 20 : 4096})
      changes.emplace_back(number == 1 << 20 ? "2^20" : std::to_string(number), number);
  } else if (parameter.role == Role::kNumbers) {
    changes.emplace_back("zeros", kZero.data());
    IsLaunch(call.function()) ? changes.emplace_back("[9]", kNine.data())
                              : changes.emplace_back("[300 1 1]", kOutside.data());
  } else if (parameter.role == Role::kHandle) {
    if (parameter.kind == ObjectKind::kQueue) changes.emplace_back("of another context", stranger.queue);
    if (call.At<cl_mem>(position) == subjects.buffer) changes.emplace_back("an image", subjects.image);
    if (call.At<cl_mem>(position) == subjects.image) changes.emplace_back("a buffer", subjects.buffer);
  } else if (parameter.role == Role::kHandles) {
    changes.emplace_back("a null handle", kZero.data());
  } else if (parameter.role == Role::kProperties) {
    changes.emplace_back("an unknown property", kUnknown.data());
  } else if (parameter.role == Role::kQuery || parameter.role == Role::kCapacity) {
    for (const int number : {1, 512}) changes.emplace_back(std::to_string(number), number);
  } else if (parameter.role == Role::kUserData || parameter.role == Role::kAnswerSize ||
             parameter.id == Param::kHostPtr) {
    changes.emplace_back("an address", subjects.data.data());
  }
  return changes;
}

std::string Shown(const QueryInfo& query, std::string_view bytes) {
  using enum AnswerType;
  std::ostringstream text;
  if (query.type == kText) {
    for (const char c : bytes.substr(0, bytes.find('\0'))) text << (c == '\n' ? ' ' : c);
  } else if (query.type == kObject || query.type == kPointer || query.type == kCode || query.type == kBinaries ||
             query.group == EnumGroup::kProfilingInfo) {
    text << bytes.size() << " bytes";
  } else {
    for (const unsigned char byte : bytes) text << std::hex << std::setw(2) << std::setfill('0') << int{byte};
  }
  return '"' + text.str() + '"';
}

class Survey {
 public:
  Survey(Backend& backend, Place& place) : host_(backend), stranger_(backend), place_(place) {
    subjects_.emplace_back(host_);
  }

  void Run() {
    for (const auto& [function, call] : subjects_.front().valid) {
      const std::string name(call.info().name);
      Try(name, function, [](Call&) {});
      for (size_t i = 0; i < call.info().parameters.size(); ++i) {
        const ParameterInfo& parameter = call.info().parameters[i];
        const std::vector<Change> changes = ChangesOf(call, i, subjects_.front(), stranger_);
        for (size_t n = 0; n < changes.size(); ++n) {
          Try(name + ": " + std::string(parameter.name) + " = " + changes[n].label, function, [&](Call& changed) {
            changed.Set(parameter.id, ChangesOf(changed, i, subjects_.back(), stranger_)[n].word);
          });
        }
      }
      for (const QueryInfo& query : AllQueries()) {
        if (call.Has(Role::kQuery) && query.group == call.info().Parameter(Role::kQuery).group) Query(function, query);
      }
    }
    // The simulator sends the right bytes, and reports that the device would not.
    auto* simulator = dynamic_cast<Simulator*>(&host_.api);
    for (const LateSource& write : LateSources()) {
      Ask(write.question, [&] {
        if (simulator != nullptr) simulator->ClearHazards();
        return write.Arrives(host_) && (simulator == nullptr || simulator->hazards().empty()) ? "right" : "stale";
      });
    }
  }

 private:
  void Ask(const std::string& question, const std::function<std::string()>& answer) {
    if (asked_++ < place_.next) return;
    std::snprintf(place_.question.data(), place_.question.size(), "%s", question.c_str());
    place_.next = asked_;
    alarm(kPatienceSeconds);
    std::printf("%s\t%s\n", question.c_str(), answer().c_str());
    std::fflush(stdout);
  }

  void Try(const std::string& question, Function function, const std::function<void(Call&)>& change) {
    Ask(question, [&] {
      Call call = subjects_.back().valid.at(function);
      change(call);
      Invoke(host_.api, call);
      const bool took_effect = call.status() == CL_SUCCESS && call.info().category != Category::kQuery;
      if (host_.api.Finish(host_.queue) != CL_SUCCESS || host_.api.Finish(stranger_.queue) != CL_SUCCESS) std::abort();
      if (took_effect) subjects_.emplace_back(host_);
      return StatusName(call.status());
    });
  }

  void Query(Function function, const QueryInfo& query) {
    Ask(std::string(Info(function).name) + ": " + EnumName(query.group, query.name), [&] {
      std::string bytes(size_t{64} << 10, '\0');
      size_t size = 0;
      Call call = subjects_.back().valid.at(function);
      call.Set(Role::kQuery, query.name);
      call.Set(Role::kCapacity, bytes.size());
      call.Set(Role::kAnswer, query.type == AnswerType::kBinaries ? nullptr : bytes.data());
      call.Set(Role::kAnswerSize, &size);
      Invoke(host_.api, call);
      return call.status() == CL_SUCCESS ? Shown(query, bytes.substr(0, size)) : StatusName(call.status());
    });
  }

  Host host_;
  Host stranger_;
  std::list<Subjects> subjects_;  // The last are as new.
  Place& place_;
  size_t asked_ = 0;
};

[[noreturn]] void RunChild(const char* profile, Place& place) {
  std::unique_ptr<Backend> backend;
  if (profile != nullptr) {
    auto device =
        std::make_unique<Simulator>(DeviceProfile::Named(profile), SimulatorOptions{.on_hazard = [](const Hazard&) {}});
    device->DefineKernel("add", [](WorkItem item, std::span<int> a, int n) { a[item.GlobalId(0)] += n; });
    backend = std::move(device);
  } else {
    backend = std::make_unique<RealBackend>();
  }
  Survey survey(*backend, place);
  survey.Run();
  _exit(0);
}

}  // namespace
}  // namespace cltape::test

int main(int argc, char** argv) {
  using cltape::test::Place;
  Place& place = *new (mmap(nullptr, sizeof(Place), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Place;
  while (true) {
    const size_t first = place.next;
    if (fork() == 0) cltape::test::RunChild(argc > 1 ? argv[1] : nullptr, place);
    int status = 0;
    wait(&status);
    if (status == 0) return 0;
    if (place.next == first) return std::fputs("survey: the device could not be set up\n", stderr), 1;
    std::printf("%s\tcrash\n", place.question.data());
    std::fflush(stdout);
  }
}
