#include "cltape/mock_actions.h"

#include <limits>

#include "base/text/text.h"
#include "cltape/error.h"
#include "model/device/answer.h"
#include "testkit/mock/mock_call.h"

namespace cltape {
namespace {

using internal::ActionResult;
using internal::MockCall;

CallAction OnCurrentCall(const char* name, std::function<ActionResult(MockCall&)> perform) {
  return CallAction([name, perform = std::move(perform)] {
    MockCall* call = MockCall::Current(name);
    return call != nullptr ? perform(*call) : ActionResult{nullptr, CL_INVALID_OPERATION};
  });
}

ActionResult Misfit(MockCall& call, const std::string& message) {
  call.ReportMisuse(message);
  return call.Return(nullptr, CL_INVALID_OPERATION);
}

bool ReadsToHost(const CallRecord& call) {
  const EffectRule& rule = RuleOf(call.function);
  return rule.kind == EffectKind::kCopy && (rule.to.where == Operand::Where::kHost ||
                                            (rule.to.where == Operand::Where::kSvm && !call[*rule.to.base].object));
}

std::optional<HostAccess> ReadTarget(const MockCall& call) {
  const std::lock_guard lock(call.known().mutex);
  std::optional<HostAccess> target = EffectsOf(call.record(), call.step()).download;
  if (!target) target = UncheckedTransfer(call.record(), call.step());
  return target && target->base != nullptr ? target : std::nullopt;
}

ActionResult PerformFillRead(MockCall& call, const std::string& bytes) {
  if (!ReadsToHost(call.record())) return Misfit(call, "FillRead needs a call that reads into host memory");
  const std::optional<HostAccess> target = ReadTarget(call);
  if (!target) {
    return Misfit(call,
                  "FillRead has nothing to fill: the pointer is null, the range is empty or outside its object, or the "
                  "object was not made through this mock");
  }
  if (target->region.size() != bytes.size()) {
    return Misfit(call, Format("FillRead has {}, and the call reads {}", ByteSize(bytes.size()),
                               ByteSize(target->region.size())));
  }
  call.FillRead(*target, bytes);
  return call.Delegate();
}

bool IsInteger(AnswerType type) {
  return type == AnswerType::kUint || type == AnswerType::kUlong || type == AnswerType::kSize ||
         type == AnswerType::kEnum || type == AnswerType::kFlags || type == AnswerType::kVersion;
}

// The size of the elements that AnswerWith was given, or this for text.
constexpr size_t kTextElements = 0;

// Empty if the answer fits the call.
std::string AnswerMisfit(const CallRecord& call, size_t size, size_t element_size) {
  if (!call.info().Has(Role::kAnswer)) return "AnswerWith needs a query";
  const QueryInfo query = call.AnswerInfo();
  if (query.type == AnswerType::kUnknown) return {};
  if (query.type == AnswerType::kBinaries) return "AnswerWith can't give binaries, which go through pointers";
  const bool wants_text = query.type == AnswerType::kText || query.type == AnswerType::kCode;
  const bool is_text = element_size == kTextElements;
  if (wants_text) return is_text || element_size == 1 ? "" : "AnswerWith needs text for this query";
  if (is_text) return "AnswerWith has text, and the answer to this query is not text";
  const size_t wanted = ElementSize(query.type);
  if (element_size != wanted) {
    return Format("AnswerWith has values of {}, and this query's have {}", ByteSize(element_size), ByteSize(wanted));
  }
  const bool is_list = query.array || query.type == AnswerType::kProperties;
  return is_list || size == wanted ? "" : Format("AnswerWith has {} values, and this query has one", size / wanted);
}

ActionResult PerformAnswer(MockCall& call, const std::string& bytes, size_t element_size) {
  const std::string misfit = AnswerMisfit(call.record(), bytes.size(), element_size);
  if (!misfit.empty()) return Misfit(call, misfit);
  Call answered = call.call();
  answered.Return(nullptr);
  if (answered.Has(Role::kQuery)) {
    Answer::Bytes(bytes).WriteTo(answered, call.record().AnswerInfo());
  } else {
    WriteList(answered, bytes.data(), bytes.size() / element_size);
  }
  return call.Return(nullptr, answered.status());
}

ActionResult PerformIntegerAnswer(MockCall& call, uint64_t number, size_t own_size) {
  const AnswerType type = call.record().AnswerInfo().type;
  if (call.call().Has(Role::kAnswer) && type != AnswerType::kUnknown && !IsInteger(type)) {
    return Misfit(call, "AnswerWith has an integer, and the answer to this query is not one");
  }
  const size_t size = IsInteger(type) ? ElementSize(type) : own_size;
  const auto value = static_cast<int64_t>(number);
  if (size == sizeof(cl_uint) &&
      (value > std::numeric_limits<cl_uint>::max() || value < std::numeric_limits<cl_int>::min())) {
    return Misfit(call, Format("AnswerWith has {}, which doesn't fit this query's 32 bits", value));
  }
  return PerformAnswer(call, std::string(reinterpret_cast<const char*>(&number), size), size);
}

}  // namespace

internal::ErasedAction CallAction::erased() const { return *this; }

CallAction CallThrough() { return OnCurrentCall("CallThrough", &MockCall::Delegate); }

CallAction FailWith(cl_int error) {
  if (error >= 0) throw Error(Format("FailWith needs an error, which is negative, and got {}", StatusName(error)));
  return OnCurrentCall("FailWith", [error](MockCall& call) {
    if (call.call().info().returns == Returns::kNothing) return Misfit(call, "FailWith needs a call that can fail");
    return call.Return(nullptr, error);
  });
}

CallAction internal::FillReadWithBytes(std::string_view bytes) {
  return OnCurrentCall("FillRead", [own = std::string(bytes)](MockCall& call) { return PerformFillRead(call, own); });
}

CallAction internal::AnswerWithElements(std::string_view bytes, size_t element_size, bool floating) {
  return OnCurrentCall("AnswerWith", [own = std::string(bytes), element_size, floating](MockCall& call) {
    if (floating && IsInteger(call.record().AnswerInfo().type)) {
      return Misfit(call, "AnswerWith has a floating-point value, and the answer to this query is an integer");
    }
    return PerformAnswer(call, own, element_size);
  });
}

CallAction internal::AnswerWithInteger(uint64_t number, size_t size) {
  return OnCurrentCall("AnswerWith", [=](MockCall& call) { return PerformIntegerAnswer(call, number, size); });
}

CallAction AnswerWith(std::string_view text) {
  return internal::AnswerWithElements(std::string(text) + '\0', kTextElements, false);
}

}  // namespace cltape
