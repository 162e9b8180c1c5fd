#include "trace/format/no_data.h"

#include <string>
#include <string_view>

namespace cltape {
namespace {

void ReplaceByHash(std::string& bytes) {
  constexpr std::string_view kPrefix = "xxh128:";
  const bool is_hash = bytes.size() == kPrefix.size() + 2 * sizeof(Digest) && bytes.starts_with(kPrefix);
  if (!bytes.empty() && !is_hash) bytes = std::string(kPrefix) + ToString(Hash(bytes));
}

void ReplaceByHash(Data& data) {
  if (data.bytes.empty()) return;
  data.chunks = {Hash(data.bytes)};
  data.bytes.clear();
}

void ReplaceByHash(Transfer& transfer) {
  ReplaceByHash(transfer.name);
  for (Inclusion& inclusion : transfer.included_by) ReplaceByHash(inclusion.name);
  ReplaceByHash(transfer.data);
  if (transfer.baseline) ReplaceByHash(*transfer.baseline);
}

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

}  // namespace

void LeaveOutData(TracedCall& call) {
  const auto hide = [](std::vector<Value>& values, int position) {
    if (position < 0 || position >= std::ssize(values)) return;
    ReplaceByHash(values[position].bytes);
    for (Value& item : values[position].items) ReplaceByHash(item.bytes);
  };
  for (const Param param : {Param::kPattern, Param::kFillColor, Param::kHeaderIncludeNames}) {
    hide(call.arguments, call.info().Position(param));
  }
  if (AnswerCanQuoteKernel(call)) hide(call.outputs, call.info().Position(Role::kAnswer));
  for (Transfer& transfer : call.transfers) ReplaceByHash(transfer);
}

void LeaveOutData(Record::Body& body) {
  if (auto* call = std::get_if<TracedCall>(&body)) LeaveOutData(*call);
  if (auto* late = std::get_if<LateData>(&body)) ReplaceByHash(late->transfer);
  if (auto* callback = std::get_if<CallbackBegin>(&body)) {
    ReplaceByHash(callback->error_text);
    ReplaceByHash(callback->private_info);
  }
}

}  // namespace cltape
