// What the compiler is asked, and what it answers. A program is built in two steps: the front end turns its source
// into bitcode, and each kernel gets its host code only when it is launched.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/protocol/abi.h"
#include "language/kernel_signatures.h"

namespace cltape::engine {

// For a prelude to include, after the device's macros.
inline constexpr const char* kVendorsHeader = "/.cltape/vendors.h";

struct Unit {
  std::string source;  // OpenCL C or SPIR-V.
  std::string prelude = {};
  std::vector<std::string> flags = {};  // For Clang.
  std::map<std::string, std::string> headers = {};
};

struct BuildRequest {
  std::vector<Unit> units;
  bool executable = true;  // If not, functions may be missing.
  bool coverage = false;
  uint32_t address_bits = 64;
};

// The file of a unit's own source, for which OpenCL has no name.
std::string UnnamedFile(size_t unit);
inline bool IsUnnamedFile(std::string_view file) { return file.starts_with("<source"); }

// The lines of a file from one #line to the next.
struct Passage {
  std::string file;
  uint32_t first_line = 1;
  std::string text = {};
  std::vector<std::string> functions = {};  // Those that it defines. They tell apart passages with the same numbers.
};

struct Location {
  auto operator<=>(const Location&) const = default;

  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function = {};
};

struct KernelInfo {
  KernelSignature signature;
  std::vector<std::string> plain_types = {};  // Of its parameters, with each typedef resolved.
  std::vector<uint64_t> value_sizes = {};
  uint64_t local_size = 0;    // Of the variables that it declares.
  uint64_t private_size = 0;  // Of the arrays and structs along its most costly chain of calls.
  uint32_t required_sub_group_size = 0;
};

// What some counters mean for coverage.
struct Counted {
  enum class Kind : uint8_t { kFunction, kLine, kBranch };
  Kind kind = Kind::kLine;
  Location at;
  std::vector<uint32_t> counters;  // One for each block that has code of the line, or for each way of the branch.
};

// An argument or a variable.
struct Variable {
  std::string name;
  Space space = Space::kPrivate;
  uint64_t size = 0;     // 0 for an argument.
  uint64_t element = 1;  // The size of what an index counts.
  Location declared = {};
  uint32_t in_program = 0;  // One more than its position in BuildReply::variables, if it is there.

  // What the kernel may do with it. One cell serves `granule` bytes, since no access is finer.
  bool read = false;
  bool written = false;
  uint32_t granule = kLargestValue;
  uint32_t alignment = 1;  // The most that an access needs.
};

// One that lasts as long as its program.
struct ProgramVariable {
  struct Pointer {
    uint64_t at = 0;
    uint64_t target = 0;  // Another of them.
    int64_t offset = 0;
  };

  Variable declaration;
  std::string initial = {};  // Zeros follow.
  std::vector<Pointer> pointers = {};
};

struct BuildReply {
  bool built = false;
  bool repeatable = true;  // It has depended on nothing but the request.
  std::string log;
  std::string bitcode;
  std::vector<KernelInfo> kernels;
  std::vector<ProgramVariable> variables;
  std::vector<Passage> passages;
  std::string largest_constant;
  uint64_t largest_constant_size = 0;
  std::vector<Counted> counted;
  uint32_t counters = 0;
};

struct KernelRequest {
  std::string bitcode = {};
  std::string kernel;
  std::string processor = {};
  bool for_debugger = false;
  uint32_t sub_group_size = 1;
  bool size_is_required = false;                  // Then get_max_sub_group_size() gives it in a smaller group too.
  bool inexact = false;                           // The built-ins are to err,
  bool exact_sqrt = false;                        // but for that one.
  std::map<std::string, std::string> paths = {};  // Where a debugger finds each file.
};

enum class Operation : uint8_t {
  kOther,
  kLoad,
  kStore,
  kBranch,
  kAddress,
  kPrint,
  // Of an image.
  kReadPixel,
  kSample,
  kWritePixel,
  // The atomic ones.
  kAtomicLoad,
  kExchange,
  kCompareExchange,
  kAdd,
  kSubtract,
  kAnd,
  kOr,
  kXor,
  kMin,
  kMax,
  kUnsignedMin,
  kUnsignedMax,
  kMultiply,  // Only in a Collective.
};

// What the work-items of a sub-group or a group do together. Each gives a value and an index.
enum class Collective : uint8_t {
  kNone,
  kMeeting,    // At the end of a turn of a loop, so that none gets ahead of those that are still in it.
  kBarrier,    // Of a sub-group. The index has its flags.
  kBroadcast,  // The index names the source, and is the same for all.
  kShuffle,
  kReduce,  // In clusters as large as the index, unless that is 0.
  kInclusiveScan,
  kExclusiveScan,
};

struct PrintedValue {
  enum class Kind : uint8_t { kInteger, kFloat, kPointer };
  Kind kind = Kind::kInteger;
  uint32_t lanes = 1;
  uint32_t size = 4;  // Of each.
};

// A place in the compiled code that the runtime may hear of.
struct Site {
  // Whether a load takes these of its bytes only along with others, as lanes or a field that the kernel has no use for.
  // They are not entered in cells, and so can't race.
  bool Discards(uint64_t from, uint64_t count) const {
    if (unused_lanes == 0) return false;
    const uint64_t step = lane != 0 ? lane : size;
    for (uint64_t number = from / step; number * step < from + count; ++number) {
      if ((unused_lanes >> number & 1) == 0) return false;
    }
    return true;
  }

  Operation operation = Operation::kOther;
  bool padding = false;   // It moves the padding of a struct.
  uint8_t color = 0;      // Of an image function: its ColorKind.
  bool integers = false;  // Its coordinates are, or the values of its Collective.
  Collective collective = Collective::kNone;
  bool of_sub_group = false;  // Its Collective is.
  bool of_all = false;        // All of them must reach it.
  uint32_t size = 0;
  uint32_t alignment = 1;
  uint32_t skew = 0;          // The address that needs it is so many bytes before its own.
  uint32_t lane = 0;          // The size of one, if it moves a vector.
  uint64_t unused_lanes = 0;  // A bit for each that it loads, and that nothing takes.
  uint32_t mark = 0;          // Stands for it in a cell.
  uint32_t location = 0;      // A position in KernelFacts::locations,
  uint32_t caller = 0;        // and that of the kernel's own line that has led there.
  std::vector<PrintedValue> printed = {};
};

struct KernelFacts {
  std::vector<Variable> objects;  // One for each argument, and then the local and the constant variables.
  std::vector<Variable> privates;
  std::vector<Location> locations;  // The first is the kernel's head, and so is the first site.
  std::vector<Site> sites;
  std::vector<uint32_t> marked;  // A site for each mark.
  uint64_t frame_size = 0;
  uint64_t stack_size = 0;
  uint32_t sub_group_size = 1;
  uint32_t address_bits = 64;
  bool collects = false;  // It has a Collective.
  bool has_sub_group_barriers = false;
  bool has_doubles = false;  // It computes with them.
  bool serial = false;       // The order of its groups shows in its results.
  bool orders = false;       // It has atomics or fences that release or acquire.
  bool searches = false;     // It has pointers to global memory whose object is not known.
};

struct KernelReply {
  std::string unsupported;  // What the kernel uses that can't be compiled. If it is empty, the rest is there.
  std::string library;      // A shared library.
  KernelFacts facts;
};

// The compiler's arguments.
inline constexpr const char* kBuildCommand = "build";
inline constexpr const char* kKernelCommand = "kernel";

// For the requests and the replies. Decode() throws std::exception.
template <typename Message>
std::string Encode(const Message& message);
template <typename Message>
Message Decode(std::string_view bytes);

}  // namespace cltape::engine
