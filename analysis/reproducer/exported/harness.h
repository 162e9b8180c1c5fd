// Written by cltape export: the device, the files and the errors of a reproducer.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/opencl.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "status_names.h"

inline constexpr int kExitCannotRun = 2;
inline constexpr int kExitWrong = 3;

using Address = char*;  // In host memory, a mapping or SVM.

inline cl_platform_id platform;
inline cl_device_id device;
inline cl_int status;
inline bool on_recorded_device = false;     // With the recorded version of its driver.
inline bool uses_recorded_kernels = false;  // In place of those in kernels/, which were edited.

struct Options {
  std::string device;
  std::filesystem::path folder;
  std::vector<std::filesystem::path> guessed_folders;
  double ulp = 0;
  double tolerance = 0;
  bool compare_unwritten = false;
  bool allow_unchecked = false;
};
inline Options options;

// Commands may still be running, so no destructor must free their memory.
[[noreturn]] inline void Stop(int exit_status, const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message.c_str());
  std::_Exit(exit_status);
}

// ---- Calls. `number` is the call's in the trace.

inline void Require(long long number, const char* call, cl_int result) {
  if (result == CL_SUCCESS) return;
  if (uses_recorded_kernels) {
    Stop(options.allow_unchecked ? 0 : kExitCannotRun,
         "NOT CHECKED: the recorded kernels can't run here, to show whether they write what the edited ones don't: "
         "call " +
             std::to_string(number) + " gave " + StatusName(result));
  }
  Stop(kExitWrong, "FAILED: call " + std::to_string(number) + " gave " + StatusName(result) + " (" +
                       std::to_string(result) + "): " + call);
}

inline void RequireBuilt(long long number, const char* call, cl_int result, cl_program program) {
  size_t size = 0;
  if (result != CL_SUCCESS && program != nullptr &&
      clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size) == CL_SUCCESS) {
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    std::fprintf(stderr, "%s\n", log.c_str());
  }
  Require(number, call, result);
}

// For a call that returns its status; one that sets `status`; and one that builds a program.
#define CL(number, ...) Require(number, #__VA_ARGS__, __VA_ARGS__)
#define CL_NEW(number, ...) ((__VA_ARGS__), Require(number, #__VA_ARGS__, status))
#define CL_BUILD(number, program, ...) ((__VA_ARGS__), RequireBuilt(number, #__VA_ARGS__, status, program))

// clSVMAlloc has no status of its own.
inline char* Allocated(void* svm) {
  status = svm != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return static_cast<char*>(svm);
}

// ---- Arguments. Each lasts until the end of its statement.

template <typename T>
const T* One(const T& value) {
  return &value;
}

template <typename T>
T* Array(std::initializer_list<T> values) {
  return const_cast<T*>(values.begin());
}

inline const size_t* Sizes(std::initializer_list<size_t> sizes) { return sizes.begin(); }

inline cl_image_desc ImageDesc(cl_mem_object_type type, size_t width, size_t height, size_t depth, size_t array_size,
                               size_t row_pitch, size_t slice_pitch, cl_uint mip_levels, cl_uint samples,
                               cl_mem buffer) {
  return {type, width, height, depth, array_size, row_pitch, slice_pitch, mip_levels, samples, {buffer}};
}

// ---- Files

// The folder is the first of the guesses that has the first file that is asked for.
inline std::filesystem::path Locate(const char* name) {
  std::error_code error;
  for (const std::filesystem::path& guess : options.guessed_folders) {
    if (options.folder.empty() && std::filesystem::exists(guess / name, error)) options.folder = guess;
  }
  if (options.folder.empty()) Stop(kExitCannotRun, std::string("cannot find ") + name + "; give --folder");
  const bool recorded = uses_recorded_kernels && std::string(name).rfind("kernels/", 0) == 0;
  return (recorded ? options.folder / "recorded" : options.folder) / name;
}

// The contents of a file, or the fields of a struct.
class Bytes {
 public:
  Bytes() = default;

  explicit Bytes(const char* file) {
    const std::filesystem::path path = Locate(file);
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    bytes_.resize(error ? 0 : size);
    std::FILE* stream = error ? nullptr : std::fopen(path.string().c_str(), "rb");
    if (stream == nullptr || std::fread(bytes_.data(), 1, bytes_.size(), stream) != bytes_.size()) {
      Stop(kExitCannotRun, "cannot read " + path.string());
    }
    std::fclose(stream);
  }

  // A file of data that has another size would be read or written out of bounds.
  Bytes(const char* file, size_t size) : Bytes(file) {
    if (bytes_.size() != size) Stop(kExitCannotRun, file + (" should have " + std::to_string(size) + " bytes"));
  }

  Bytes& Add(const void* field, size_t size) {
    bytes_.append(static_cast<const char*>(field), size);
    return *this;
  }

  // The 8 bytes at each offset are a distance into `svm`, and become a pointer.
  Bytes& PointingInto(const char* svm, std::initializer_list<size_t> offsets) {
    for (const size_t offset : offsets) {
      cl_ulong pointer = 0;
      std::memcpy(&pointer, &bytes_[offset], sizeof pointer);
      pointer += reinterpret_cast<size_t>(svm);
      std::memcpy(&bytes_[offset], &pointer, sizeof pointer);
    }
    return *this;
  }

  const char* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }
  bool operator!=(const Bytes& other) const { return bytes_ != other.bytes_; }

 private:
  std::string bytes_;
};

inline bool KernelsAreEdited() {
  const std::filesystem::path recorded = options.folder / "recorded";
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(recorded, error)) {
    if (!entry.is_regular_file()) continue;
    const std::string name = entry.path().lexically_relative(recorded).generic_string();
    if (!std::filesystem::exists(options.folder / name, error)) return true;
    if (Bytes(name.c_str()) != Bytes(("recorded/" + name).c_str())) return true;
  }
  return false;
}

inline Bytes code;  // Of the program that is being created.

// For "-I .": drivers don't agree on how to quote a path with spaces.
inline void EnterHeaders(const char* folder) {
  std::error_code error;
  std::filesystem::current_path(Locate(folder), error);
  if (error) Stop(kExitCannotRun, "cannot enter " + Locate(folder).string() + ": " + error.message());
}

// ---- The command line

inline std::string DeviceName(cl_platform_id owner, cl_device_id id) {
  char platform_name[1024] = "";
  char device_name[1024] = "";
  clGetPlatformInfo(owner, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, nullptr);
  clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device_name - 1, device_name, nullptr);
  return std::string(device_name) + " (" + platform_name + ")";
}

// Takes the device with this number, or else the first with this text in its name. Returns the list of all.
inline std::string ChooseDevice(const std::string& wanted) {
  const bool by_number = !wanted.empty() && wanted.find_first_not_of("0123456789") == std::string::npos;
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) clGetPlatformIDs(count, platforms.data(), nullptr);
  std::string list;
  int number = 0;
  for (cl_platform_id owner : platforms) {
    if (clGetDeviceIDs(owner, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    clGetDeviceIDs(owner, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id id : devices) {
      const std::string name = DeviceName(owner, id);
      list += std::to_string(++number) + "  " + name + "\n";
      const bool matches = by_number ? wanted == std::to_string(number) : name.find(wanted) != std::string::npos;
      if (device != nullptr || !matches) continue;
      platform = owner;
      device = id;
    }
  }
  return list;
}

inline double Limit(const std::string& option, const char* text) {
  char* end = nullptr;
  const double limit = std::strtod(text, &end);
  if (end == text || *end != '\0' || !(limit >= 0)) Stop(kExitCannotRun, option + " takes a number, 0 or above");
  return limit;
}

inline void Start(int argc, char** argv, const char* source_file, const char* recorded_on) {
  namespace fs = std::filesystem;
  std::error_code error;
  const std::string usage = std::string("usage: ") + argv[0] +
                            " [--list] [--device NUMBER_OR_NAME] [--ulp N] [--tolerance X] [--compare-unwritten]"
                            " [--allow-unchecked] [--folder PATH]";
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--list" || word == "--help") {
      std::fputs((word == "--list" ? ChooseDevice("") : usage + "\n").c_str(), stdout);
      std::exit(0);
    }
    if (word == "--compare-unwritten" || word == "--allow-unchecked") {
      (word == "--allow-unchecked" ? options.allow_unchecked : options.compare_unwritten) = true;
      continue;
    }
    if (++i == argc) Stop(kExitCannotRun, usage);
    if (word == "--device") {
      options.device = argv[i];
    } else if (word == "--folder") {
      options.folder = fs::absolute(argv[i], error);
    } else if (word == "--ulp") {
      options.ulp = Limit(word, argv[i]);
    } else if (word == "--tolerance") {
      options.tolerance = Limit(word, argv[i]);
    } else {
      Stop(kExitCannotRun, usage);
    }
  }
  for (const char* file : {"/proc/self/exe", static_cast<const char*>(argv[0]), source_file}) {
    const fs::path path = fs::canonical(file, error);
    if (!error) options.guessed_folders.push_back(path.parent_path());
  }
  const std::string list = ChooseDevice(options.device);
  if (list.empty()) Stop(kExitCannotRun, "there is no OpenCL device");
  if (device == nullptr) Stop(kExitCannotRun, "no device matches \"" + options.device + "\"; there are:\n" + list);
  char driver[1024] = "";
  clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver - 1, driver, nullptr);
  const std::string running_on = DeviceName(platform, device) + ", driver " + driver;
  on_recorded_device = std::string(recorded_on).rfind(running_on, 0) == 0;
  std::printf("recorded on  %s\nrunning on   %s\n", recorded_on, running_on.c_str());
  std::fflush(stdout);
}
