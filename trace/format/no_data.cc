#include "trace/format/no_data.h"

#include <string>
#include <string_view>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "language/build_options.h"

namespace cltape {
namespace {

// A query that the table doesn't know could answer with anything: vendors hand out assembly this way.
bool AnswerCanQuoteKernel(const CallRecord& call) {
  const uint64_t query = call[Role::kQuery].number;
  const bool unknown = call.info().Has(Role::kQuery) && call.AnswerInfo().type == AnswerType::kUnknown;
  switch (call.function) {
    case Function::kGetPlatformInfo:
    case Function::kGetDeviceInfo:
      return false;
    case Function::kGetProgramBuildInfo:
      return unknown || query == CL_PROGRAM_BUILD_LOG;
    case Function::kGetKernelInfo:
      return unknown || query == CL_KERNEL_ATTRIBUTES;
    case Function::kGetKernelArgInfo:
      return unknown || query == CL_KERNEL_ARG_NAME || query == CL_KERNEL_ARG_TYPE_NAME;
    default:
      return unknown;
  }
}

// The names of kernels and functions, a launch's shape and a switch. Bytes of any other parameter are hidden.
bool StaysReadable(const CallRecord& call, const ParameterInfo& parameter) {
  return parameter.role == Role::kText || parameter.id == Param::kInputValue ||
         (parameter.role == Role::kExecInfo &&
          call[Param::kParamName].number == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM);
}

// A message has all that comes from the program in the quotes of Quote().
std::string WithoutQuotations(std::string_view text) {
  std::string kept;
  bool inside = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      inside = !inside;
      kept += inside ? "\"..." : "\"";
    } else if (!inside) {
      kept += text[at];
    } else if (text[at] == '\\') {
      ++at;
    }
  }
  return kept;
}

// A keyed hash is taken of the unkeyed one where that exists, so bulk data is read only once, by the faster hash.
class Mask {
 public:
  explicit Mask(const std::optional<HashKey>& key) : key_(key ? &*key : nullptr) {}

  void Hide(std::string& bytes) const {
    constexpr std::string_view kPrefix = "xxh128:";
    const bool is_hash = bytes.size() == kPrefix.size() + 2 * sizeof(Digest) && bytes.starts_with(kPrefix);
    if (!bytes.empty() && !is_hash) bytes = std::string(kPrefix) + ToString(Hash(bytes));
    AddKey(bytes, "text");
  }

  void Hide(Value& value) const {
    Hide(value.bytes);
    for (Value& item : value.items) Hide(item);
  }

  void Hide(Data& data) const {
    if (!data.bytes.empty()) data.chunks = {Hash(data.bytes)};
    data.bytes.clear();
    if (key_ == nullptr) return;
    for (Digest& digest : data.chunks) digest = key_->Hash(std::string("data:").append(BytesOf(digest)));
  }

  void Hide(Transfer& transfer) const {
    Hide(transfer.name);
    for (Inclusion& inclusion : transfer.included_by) Hide(inclusion.name);
    Hide(transfer.data);
    if (transfer.baseline) Hide(*transfer.baseline);
  }

  void Hide(TracedCall& call) const {
    const FunctionInfo& info = call.info();
    for (size_t i = 0; i < call.arguments.size(); ++i) HideArgument(call, info.parameters[i], call.arguments[i]);
    if (const int answer = info.Position(Role::kAnswer); answer >= 0 && answer < std::ssize(call.outputs)) {
      if (AnswerCanQuoteKernel(call)) Hide(call.outputs[answer]);
      if (call.function == Function::kGetProgramBuildInfo && call[Role::kQuery].number == CL_PROGRAM_BUILD_OPTIONS) {
        AddKey(call.outputs[answer], "answer");
      }
    }
    for (Transfer& transfer : call.transfers) Hide(transfer);
  }

 private:
  void HideArgument(const CallRecord& call, const ParameterInfo& parameter, Value& value) const {
    const Param id = parameter.id;
    if (id == Param::kPattern || id == Param::kFillColor || id == Param::kHeaderIncludeNames) return Hide(value);
    if (key_ == nullptr || (value.bytes.empty() && value.items.empty()) || StaysReadable(call, parameter)) return;
    if (parameter.role == Role::kOptions) value.bytes = WithoutIncludePaths(value.bytes);  // As a comparison has them.
    // Each argument has hashes of its own, or one that counts a loop would be a dictionary for the others.
    AddKey(value, Format("{} {} {}", parameter.name, call[Param::kArgIndex].number, call[Param::kSpecId].number));
  }

  void AddKey(std::string& bytes, std::string_view use) const {
    if (key_ == nullptr || bytes.empty()) return;
    bytes = std::string(kKeyedPrefix) + ToString(key_->Hash(std::string(use) + ':' + bytes));
  }

  void AddKey(Value& value, std::string_view use) const {
    AddKey(value.bytes, use);
    for (Value& item : value.items) AddKey(item, use);
  }

  const HashKey* key_;
};

}  // namespace

void LeaveOutData(TracedCall& call, const std::optional<HashKey>& key) { Mask(key).Hide(call); }

void LeaveOutData(Record::Body& body, const std::optional<HashKey>& key) {
  const Mask mask(key);
  if (auto* call = std::get_if<TracedCall>(&body)) mask.Hide(*call);
  if (auto* late = std::get_if<LateData>(&body)) mask.Hide(late->transfer);
  if (auto* note = std::get_if<Note>(&body)) note->text = WithoutQuotations(note->text);
  if (auto* callback = std::get_if<CallbackBegin>(&body)) {
    mask.Hide(callback->error_text);
    mask.Hide(callback->private_info);
  }
}

void RequireSameHiding(const TraceHeader& trace, const TraceHeader& adding, const std::string& path) {
  if (trace.no_data == adding.no_data && trace.key_id == adding.key_id) return;
  throw FileError(Format("cannot add to {}, which was recorded {} --no-data{}; remove it first", path,
                         trace.no_data ? "with" : "without",
                         trace.no_data && adding.no_data ? " and another key" : ""));
}

}  // namespace cltape
