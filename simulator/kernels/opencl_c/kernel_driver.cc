#include "simulator/kernels/opencl_c/kernel_driver.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "api/call/ask.h"
#include "base/bytes/raw.h"
#include "base/os/memory/faults.h"
#include "base/os/process.h"
#include "base/os/threads.h"
#include "simulator/calls/state.h"
#include "simulator/kernels/opencl_c/dialect.h"
#include "simulator/kernels/opencl_c/oclgrind.h"

namespace cltape::sim {
namespace {

// Oclgrind hands these to Clang, and by itself turns on no feature of OpenCL C 3.0.
constexpr std::string_view kOclgrindFeatures =
    " -cl-ext=+__opencl_c_fp64,+__opencl_c_images,+__opencl_c_3d_image_writes,+__opencl_c_read_write_images,"
    "+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst";

std::atomic<bool> process_is_exiting = false;

// `query` is a clGet*Info call that lacks its last three arguments.
template <typename T>
std::vector<T> DriverList(Backend& api, auto query, auto... keys) {
  return ElementsIn<T>(AskBytes(query, api, keys...).value_or(""));
}

template <typename T, typename... Arguments>
T DriverValue(Backend& api, Arguments... arguments) {
  const std::vector<T> list = DriverList<T>(api, arguments...);
  return list.empty() ? T{} : list[0];
}

template <typename... Arguments>
std::string DriverText(Backend& api, Arguments... arguments) {
  const std::vector<char> text = DriverList<char>(api, arguments...);
  return {text.begin(), std::ranges::find(text, '\0')};
}

// Any other device might have memory of its own, and could not run over the simulator's.
cl_device_id FindDriverDevice(Backend& api, bool oclgrind) {
  for (cl_platform_id platform : AskList<cl_platform_id>(&ICL10::GetPlatformIDs, api)) {
    const std::string name = DriverText(api, &Backend::GetPlatformInfo, platform, CL_PLATFORM_NAME);
    cl_device_id device = nullptr;
    if (name == (oclgrind ? "Oclgrind" : "Portable Computing Language") &&
        api.GetDeviceIDs(platform, oclgrind ? CL_DEVICE_TYPE_ALL : CL_DEVICE_TYPE_CPU, 1, &device, nullptr) ==
            CL_SUCCESS) {
      return device;
    }
  }
  throw Error(oclgrind
                  ? "the driver is not Oclgrind (on Debian or Ubuntu: apt install oclgrind)"
                  : "no OpenCL platform is PoCL with a CPU device (on Debian or Ubuntu: apt install pocl-opencl-icd)");
}

}  // namespace

DriverProgram::~DriverProgram() {
  const std::lock_guard lock(driver->mutex_);
  for (const DriverKernel& kernel : kernels) driver->unused_kernels_.push_back(kernel.handle);
  driver->unused_programs_.insert(driver->unused_programs_.end(), handles.rbegin(), handles.rend());
}

const DriverKernel* DriverProgram::Find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(kernels, [&](const DriverKernel& kernel) { return kernel.signature.name == name; });
  return found != kernels.end() ? &*found : nullptr;
}

KernelDriver& KernelDriver::Of(State& state) {
  if (!state.kernel_driver) {
    state.kernel_driver = std::make_shared<KernelDriver>(state.options);
    state.kernel_driver->WatchForExit();
    state.kernel_driver->before_exit_ = [&state] { state.RunLeftoversUnlessBusy(); };
  }
  return *state.kernel_driver;
}

// Exit handlers run last to first, so this one runs while all that the driver has made so far is whole. The program's
// own handlers may wait for a kernel later, when it could no longer run.
void KernelDriver::WatchForExit() {
  if (!absence_.empty()) return;
  CallAtExit([weak = weak_from_this(), process = ThisProcessId()](int /*status*/) {
    const std::shared_ptr<KernelDriver> driver = weak.lock();
    if (driver && process == ThisProcessId() && !process_is_exiting) driver->before_exit_();
    process_is_exiting = true;
  });
}

KernelDriver::KernelDriver(const SimulatorOptions& options) : is_oclgrind_(options.kernels == KernelRunner::kOclgrind) {
  try {
    if (!process_is_exiting) Open(options);
  } catch (const Error& error) {
    absence_ = error.what();
  }
}

void KernelDriver::Open(const SimulatorOptions& options) {
  if (!options.open_kernel_driver) throw Error("this simulator was given no kernel driver");
  TakeFaults();  // Before LLVM, whose handler hides whether the one before it would have ended the process.
  const KeepSignalStack signal_stack;
  std::optional<OclgrindSettings> settings;
  if (is_oclgrind_) {
    reports_ = std::make_unique<OclgrindLog>();
    settings.emplace(*reports_);
  }
  api_ = options.open_kernel_driver();
  if (!api_) throw Error("this simulator was given no kernel driver");
  device_ = FindDriverDevice(*api_, is_oclgrind_);
  cl_int status = CL_SUCCESS;
  context_ = api_->CreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
  if (context_ != nullptr) queue_ = api_->CreateCommandQueue(context_, device_, 0, &status);
  if (queue_ == nullptr) throw Error(Format("the kernel driver does not start: {}", StatusName(status)));

  local_mem_size_ = DriverValue<cl_ulong>(*api_, &Backend::GetDeviceInfo, device_, CL_DEVICE_LOCAL_MEM_SIZE);
  macros_ = SplitWords(DriverText(*api_, &Backend::GetDeviceInfo, device_, CL_DEVICE_EXTENSIONS));
  for (const auto& feature :
       DriverList<cl_name_version>(*api_, &Backend::GetDeviceInfo, device_, CL_DEVICE_OPENCL_C_FEATURES)) {
    macros_.emplace_back(feature.name);
  }
}

KernelDriver::~KernelDriver() {
  if (process_is_exiting) return;
  ReleaseUnused();
  if (queue_ != nullptr) api_->ReleaseCommandQueue(queue_);
  if (context_ != nullptr) api_->ReleaseContext(context_);
}

std::string_view KernelDriver::Absence() const {
  return process_is_exiting ? std::string_view("the process is exiting") : absence_;
}

void KernelDriver::ReleaseUnused() {
  for (cl_kernel kernel : std::exchange(unused_kernels_, {})) api_->ReleaseKernel(kernel);
  for (cl_program program : std::exchange(unused_programs_, {})) api_->ReleaseProgram(program);
}

void KernelDriver::Check(cl_int status, std::string_view what) const {
  if (status == CL_SUCCESS) return;
  NotSimulated(Format("{}, which {} turns down with {}", what, is_oclgrind_ ? "Oclgrind" : "PoCL", StatusName(status)),
               CL_OUT_OF_RESOURCES);
}

cl_program KernelDriver::NewProgram(const std::string& source, DriverProgram& program) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program handle = api_->CreateProgramWithSource(context_, 1, &text, nullptr, &status);
  Check(status, "a source");
  return program.handles.emplace_back(handle);
}

bool KernelDriver::Compile(const TranslationUnit& unit, const DeviceProfile& profile, std::string_view macros,
                           bool and_link, DriverProgram& program) {
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const auto& [name, content] : unit.headers) {
    // PoCL writes each to a file of that name.
    if (name.starts_with('/') || name.find("..") != std::string::npos) continue;
    headers.push_back(NewProgram(content + '\n', program));
    names.push_back(name.c_str());
  }
  const std::string prelude = Format("{}{}#line 1 \"<source>\"\n", Prelude(unit.options, profile, macros_), macros);
  cl_program handle = NewProgram(prelude + unit.source + '\n', program);

  // Neither driver can run the generic address space, which every function on pointers has in OpenCL C 2.0.
  const int language = unit.options.Language(profile);
  std::string flags = Format("-cl-kernel-arg-info -cl-std=CL{}{}",
                             language < 12    ? "1.1"
                             : language == 12 ? "1.2"
                                              : "3.0",
                             unit.options.Flags());
  if (is_oclgrind_ && language > 12) flags += kOclgrindFeatures;
  if (!HasDouble(profile)) flags += " -cl-single-precision-constant";
  // An optimizer moves loads and merges lines, and makes instructions that Oclgrind doesn't know.
  if (is_oclgrind_) flags += " -cl-opt-disable";

  const cl_int status = and_link ? api_->BuildProgram(handle, 1, &device_, flags.c_str(), nullptr, nullptr)
                                 : api_->CompileProgram(handle, 1, &device_, flags.c_str(), headers.size(),
                                                        headers.empty() ? nullptr : headers.data(),
                                                        headers.empty() ? nullptr : names.data(), nullptr, nullptr);
  const std::string log = DriverText(*api_, &Backend::GetProgramBuildInfo, handle, device_, CL_PROGRAM_BUILD_LOG);
  program.log += CleanLog(is_oclgrind_ ? OclgrindBuildLog(log, std::ranges::count(prelude, '\n')) : log);
  return status == CL_SUCCESS;
}

std::shared_ptr<DriverProgram> KernelDriver::Build(const ProgramCode& code, const DeviceProfile& profile,
                                                   std::string_view macros) {
  auto program = std::make_shared<DriverProgram>(shared_from_this());
  const std::lock_guard lock(mutex_);
  const KeepSignalStack signal_stack;
  ReleaseUnused();
  const bool executable = code.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  const bool one_step = executable && code.units.size() == 1 && code.units[0].headers.empty();
  std::vector<cl_program> objects;
  for (const TranslationUnit& unit : code.units) {
    if (!Compile(unit, profile, macros, one_step, *program)) return program;
    objects.push_back(program->handles.back());
  }
  if (!one_step && code.type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT) {
    cl_int status = CL_SUCCESS;
    cl_program linked = api_->LinkProgram(context_, 1, &device_, executable ? nullptr : "-create-library",
                                          objects.size(), objects.data(), nullptr, nullptr, &status);
    if (linked != nullptr) {
      program->handles.push_back(linked);
      program->log += CleanLog(DriverText(*api_, &Backend::GetProgramBuildInfo, linked, device_, CL_PROGRAM_BUILD_LOG));
    }
    if (status != CL_SUCCESS) {
      program->log += "error: the link failed: something is defined twice, or not at all\n";
      return program;
    }
  }
  std::string names =
      executable ? DriverText(*api_, &Backend::GetProgramInfo, program->handles.back(), CL_PROGRAM_KERNEL_NAMES) : "";
  std::ranges::replace(names, ';', ' ');
  for (const std::string& name : SplitWords(names)) {
    // Oclgrind finds out only now.
    cl_kernel kernel = api_->CreateKernel(program->handles.back(), name.c_str(), nullptr);
    if (kernel == nullptr) {
      program->log += Format("error: kernel {} calls a function that is not defined\n", Quote(name));
      return program;
    }
    program->kernels.push_back(Describe(kernel));
  }
  program->built = true;
  if (!std::exchange(has_built_, true)) WatchForExit();
  return program;
}

DriverKernel KernelDriver::Describe(cl_kernel handle) {
  Backend& api = *api_;
  DriverKernel kernel{.handle = handle};
  kernel.local_size =
      DriverValue<cl_ulong>(api, &Backend::GetKernelWorkGroupInfo, handle, device_, CL_KERNEL_LOCAL_MEM_SIZE);
  KernelSignature& signature = kernel.signature;
  signature.name = DriverText(api, &Backend::GetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  signature.certain = true;
  // Oclgrind 21.10 answers CL_KERNEL_ATTRIBUTES from freed memory.
  if (!is_oclgrind_) {
    signature.attributes = FindAttributes(DriverText(api, &Backend::GetKernelInfo, handle, CL_KERNEL_ATTRIBUTES));
  } else if (const auto size = DriverValue<Triple>(api, &Backend::GetKernelWorkGroupInfo, handle, device_,
                                                   CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
             size[0] != 0) {
    signature.attributes = Format("reqd_work_group_size({},{},{})", size[0], size[1], size[2]);
  }
  const auto count = DriverValue<cl_uint>(api, &Backend::GetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0; i < count; ++i) {
    const auto query = &Backend::GetKernelArgInfo;
    signature.parameters.push_back({
        .name = DriverText(api, query, handle, i, CL_KERNEL_ARG_NAME),
        .type = DriverText(api, query, handle, i, CL_KERNEL_ARG_TYPE_NAME),
        .address = DriverValue<cl_uint>(api, query, handle, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
        .access = DriverValue<cl_uint>(api, query, handle, i, CL_KERNEL_ARG_ACCESS_QUALIFIER),
        .qualifiers = DriverValue<cl_bitfield>(api, query, handle, i, CL_KERNEL_ARG_TYPE_QUALIFIER),
    });
  }
  return kernel;
}

}  // namespace cltape::sim
