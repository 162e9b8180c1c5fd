#include "simulator/calls/request.h"

#include <algorithm>

#include "base/os/memory/readable.h"
#include "cltape/own_calls.h"
#include "model/state/call_notes.h"
#include "model/state/stale_handles.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"

namespace cltape::sim {
namespace {

bool IsFailedBuild(cl_int status) {
  return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
         status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS ||
         status == CL_INVALID_COMPILER_OPTIONS || status == CL_INVALID_LINKER_OPTIONS ||
         status == CL_COMPILER_NOT_AVAILABLE || status == CL_LINKER_NOT_AVAILABLE;
}

// With its name. Two have a list that ends with 0.
size_t LengthOfProperty(const uint64_t* name) {
  size_t length = 2;
  const bool lists = *name == CL_MEM_DEVICE_HANDLE_LIST_KHR || *name == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR;
  while (lists && name[length - 1] != 0) ++length;
  return length;
}

}  // namespace

std::optional<uint64_t> Properties::Find(uint64_t name) const {
  for (size_t i = 0; i + 1 < words.size(); i += LengthOfProperty(&words[i])) {
    if (words[i] == name) return words[i + 1];
  }
  return std::nullopt;
}

Answer Properties::ToAnswer() const {
  std::vector<uint64_t> all = words;
  if (given) all.push_back(0);
  return Answer::Array(all);
}

std::shared_ptr<Object> Request::LookupKind(const void* handle, ObjectKind kind, cl_int error) const {
  const Registry::Entry* entry = state.objects.Find(handle);
  const std::string_view wanted = IsMemory(kind) ? "memory object" : ToString(kind);
  if (entry == nullptr && LooksLikeHandle(handle)) {
    state.reporter->Mention(Format(
        "stale handle: {} is given a handle that this simulator doesn't know, and fails.\n{}", site, kStaleHandleCure));
  }
  if (entry == nullptr) Refuse(error, "the {} is {}", wanted, handle == nullptr ? "null" : "not one of this platform");
  if (entry->name.kind != kind && !(IsMemory(kind) && entry->name.kind == ObjectKind::kImage)) {
    Refuse(error, "{} is no {}", ToString(entry->name), wanted);
  }
  if (entry->held) return entry->held;
  if (entry->object != nullptr && (entry->object->revealed || OwnCalls::active())) {
    return entry->object->shared_from_this();
  }
  ReportUseAfterRelease(*entry);
  throw Refusal{error, Format("{} was released by {}", ToString(entry->name), entry->released), Refusal::Kind::kTold};
}

void Request::ReportUseAfterRelease(const Registry::Entry& entry) const {
  state.reporter->Report(HazardKind::kUseAfterRelease,
                         "{} uses {}, whose last reference {} released. Release it later, or retain it.", site,
                         ToString(entry.name), entry.released);
}

std::span<const void* const> Request::Pointers(Param list, cl_int mismatch) const {
  const ParameterInfo& parameter = call.info().Parameter(list);
  const auto* handles = Get<const void* const*>(list);
  const auto count = call.At<cl_uint>(parameter.length_from);
  Require((handles == nullptr) == (count == 0), mismatch, "{} is {}, and its length is {}", parameter.name,
          handles == nullptr ? "null" : "given", count);
  Require(IsReadable(handles, count * sizeof(void*)), mismatch, "{} can't be read", parameter.name);
  return {handles, count};
}

Properties Request::ReadProperties(std::initializer_list<uint64_t> known, cl_int error) const {
  Properties properties;
  if (!call.Has(Role::kProperties)) return properties;
  const auto* word = Get<const uint64_t*>(Role::kProperties);
  properties.given = word != nullptr;
  for (; word != nullptr && *word != 0; word += LengthOfProperty(word)) {
    Require(std::ranges::find(known, *word) != known.end(), error, "the property {} is not supported",
            EnumName(EnumGroup::kProperty, *word));
    Require(!properties.Find(*word), error, "the property {} stands twice", EnumName(EnumGroup::kProperty, *word));
    properties.words.insert(properties.words.end(), word, word + LengthOfProperty(word));
  }
  return properties;
}

void Request::CheckCallback() const {
  Require(Get(Role::kCallback) != 0 || Get(Role::kUserData) == 0, CL_INVALID_VALUE,
          "user_data is given without a callback");
}

void* Request::Publish(const std::shared_ptr<sim::Object>& object, ObjectKind kind) const {
  return state.objects.Add(object, kind, site);
}

void Request::Reply(const Answer& answer) const {
  answer.WriteTo(call, FindQuery(call.info().Parameter(Role::kQuery).group, query()));
  if (call.status() != CL_SUCCESS) Fail(call.status(), "param_value_size is too small for the answer");
}

void Request::ReplyFrom(std::initializer_list<Fact> facts) const {
  const Fact* fact = std::ranges::find(facts, query(), &Fact::query);
  if (fact == facts.end() || fact->since > state.platform->version) {
    Refuse(CL_INVALID_VALUE, "there is no query {} here", EnumName(call.info().Parameter(Role::kQuery).group, query()));
  }
  Reply(fact->object != nullptr ? Answer::Pointer(fact->object->Reveal()) : fact->answer);
}

Triple Request::Sizes(Param param) const {
  const auto* sizes = Get<const size_t*>(param);
  Require(sizes != nullptr, CL_INVALID_VALUE, "{} is null", call.info().Parameter(param).name);
  return {sizes[0], sizes[1], sizes[2]};
}

void Request::Fail(cl_int status, const std::string& rule, Refusal::Kind kind) const {
  call.Fail(status);
  CallNotes::Explain(rule);
  Reporter& reporter = *state.reporter;
  if (IsFailedBuild(status)) reporter.NoteFailedBuild(site.Label());
  if (kind == Refusal::Kind::kNotSimulated) return reporter.NotSimulated(rule);
  const std::string text = Format("{} fails with {}: {}.", site, StatusName(status), rule);
  if (kind == Refusal::Kind::kDeviceLimit) return reporter.Report(HazardKind::kDeviceLimit, "{}", text);
  if (OwnCalls::active()) return;
  if (kind == Refusal::Kind::kInvalid) reporter.MentionFailure(text);
  if (kind == Refusal::Kind::kHarmless) reporter.Remember(text);
}

}  // namespace cltape::sim
