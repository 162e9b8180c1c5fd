#include "cltape/mock_matchers.h"

#include <functional>
#include <optional>

#include "base/os/memory/readable.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "testkit/mock/mock_call.h"

namespace cltape {
namespace {

using internal::BytesMatcher;
using internal::MockCall;
using internal::SizeMatcher;
using testing::MatchResultListener;

// What a matcher found behind an argument.
struct Found {
  enum class Kind : uint8_t { kBytes, kNothing, kCantTell };
  Kind kind;
  std::string text;  // The bytes, or the reason.

  static Found Bytes(std::string bytes) { return {Kind::kBytes, std::move(bytes)}; }
  static Found Nothing(std::string reason = {}) { return {Kind::kNothing, std::move(reason)}; }
  static Found CantTell(std::string reason) { return {Kind::kCantTell, std::move(reason)}; }
};

// Every matcher here finds bytes behind a pointer, and hands them to another.
struct BehindPointer {
  using is_gtest_matcher = void;

  const char* name;
  std::string article;  // "a" or "an", or empty.
  std::string noun;
  std::function<Found(const MockCall&, const void*)> find;  // Runs with the model locked.
  BytesMatcher matcher;

  bool MatchAndExplain(const void* pointer, MatchResultListener* listener) const {
    MockCall* call = MockCall::Current(name);
    if (call == nullptr) return false;
    std::unique_lock lock(call->known().mutex);
    const Found found = find(*call, pointer);
    lock.unlock();
    if (found.kind == Found::Kind::kCantTell) call->ReportMisuse(Format("{} {}", name, found.text));
    if (found.kind == Found::Kind::kNothing) *listener << found.text;
    if (found.kind != Found::Kind::kBytes) return false;
    if (!listener->IsInterested()) return matcher.Matches(found.text);
    testing::StringMatchResultListener details;
    const bool matches = matcher.MatchAndExplain(found.text, &details);
    if (!details.str().empty()) *listener << "whose " << noun << ' ' << details.str();
    return matches;
  }
  void DescribeTo(std::ostream* out) const { matcher.DescribeTo(&(*out << "has " << Subject())); }
  void DescribeNegationTo(std::ostream* out) const { matcher.DescribeTo(&(*out << "doesn't have " << Subject())); }
  std::string Subject() const { return Format("{}{}{} that ", article, article.empty() ? "" : " ", noun); }
};

// Text, which the call's own line doesn't show.
struct ShownText {
  using is_gtest_matcher = void;

  BytesMatcher matcher;

  bool MatchAndExplain(const std::string& text, MatchResultListener* listener) const {
    constexpr size_t kLimit = 200;
    if (listener->IsInterested()) *listener << "is " << Quote(text, kLimit);
    return matcher.Matches(text);
  }
  void DescribeTo(std::ostream* out) const { matcher.DescribeTo(out); }
  void DescribeNegationTo(std::ostream* out) const { matcher.DescribeNegationTo(out); }
};

// An array of sizes, described as the formatter prints one: [64, 64].
struct SizesPattern {
  using is_gtest_matcher = void;

  std::vector<SizeMatcher> sizes;

  bool MatchAndExplain(const std::string& bytes, MatchResultListener* /*listener*/) const {
    if (bytes.size() != sizes.size() * sizeof(size_t)) return false;
    for (size_t i = 0; i < sizes.size(); ++i) {
      size_t size = 0;
      bytes.copy(reinterpret_cast<char*>(&size), sizeof size, i * sizeof size);
      if (!sizes[i].Matches(size)) return false;
    }
    return true;
  }
  void DescribeTo(std::ostream* out) const { *out << "is " << Text(); }
  void DescribeNegationTo(std::ostream* out) const { *out << "isn't " << Text(); }

  std::string Text() const {
    std::vector<std::string> parts;
    for (const SizeMatcher& size : sizes) {
      std::string text = testing::DescribeMatcher<size_t>(size);
      for (const std::string_view filler : {"is ", "equal to "}) {
        if (text.starts_with(filler)) text.erase(0, filler.size());
      }
      parts.push_back(text);
    }
    return '[' + Join(parts, ", ") + ']';
  }
};

template <typename T>
std::string WordBytes(T word) {
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

// Undoes the decoding of an argument that could be read.
std::string RawBytes(const Value& value) {
  if (value.type == Value::Type::kBytes) return value.bytes;
  if (value.type == Value::Type::kNumber) return WordBytes(value.number);
  if (value.type != Value::Type::kList) return WordBytes(value.pointer);
  std::string bytes;
  for (const Value& item : value.items) bytes += RawBytes(item);
  return bytes;
}

Found BytesBehind(const Value& argument) {
  if (argument.null()) return Found::Nothing();
  if (argument.type == Value::Type::kPointer) return Found::Nothing("which can't be read at the length given");
  return Found::Bytes(RawBytes(argument));
}

// A matcher is not told its position, so the pointer's value has to say which argument it is.
const Value* ArgumentAt(const MockCall& call, const void* pointer, std::initializer_list<Role> roles) {
  const auto& parameters = call.call().info().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    for (const Role role : roles) {
      if (parameters[i].role == role && call.call().At<const void*>(i) == pointer) return &call.record().arguments[i];
    }
  }
  return nullptr;
}

Found FindObjectName(const MockCall& call, const void* handle) {
  const ObjectPtr& object = call.known().model.objects().FindHandle(handle);
  return object ? Found::Bytes(ToString(object->name)) : Found::Nothing();
}

Found FindKernelName(const MockCall& call, const void* handle) {
  const KernelObject* kernel = As<KernelObject>(call.known().model.objects().FindHandle(handle));
  if (kernel == nullptr) return Found::Nothing();
  if (!kernel->function_name.empty()) return Found::Bytes(kernel->function_name);
  return Found::CantTell(
      Format("can't tell the name of {}: it was not made through this mock, and the backend "
             "doesn't know it",
             ToString(kernel->name)));
}

// `inspect` gets the argument as it was last set.
Found FindKernelArgument(const MockCall& call, const void* handle, cl_uint index,
                         Found (*inspect)(const KernelArgument&)) {
  const KernelObject* kernel = As<KernelObject>(call.known().model.objects().FindHandle(handle));
  if (kernel == nullptr) return Found::Nothing();
  const auto argument = kernel->settings.arguments.find(index);
  if (argument != kernel->settings.arguments.end()) return inspect(argument->second);
  if (kernel->origin == Object::Origin::kCreated) return Found::Nothing(Format("whose argument {} is not set", index));
  return Found::CantTell(
      Format("can't tell argument {} of {}: neither was the kernel made through this mock, nor the "
             "argument set",
             index, ToString(kernel->name)));
}

// SetKernelArgSVMPointer has no size, and its pointer is the value itself.
Found ValueOfArgument(const KernelArgument& argument) {
  if (argument.size == 0) return Found::Bytes(WordBytes(argument.value.pointer));
  if (!argument.value.null()) return BytesBehind(argument.value);
  return Found::Nothing(Format("where that argument is {} with no value", ByteSize(argument.size)));
}

Found SizeOfLocalArgument(const KernelArgument& argument) {
  if (argument.value.null() && argument.size != 0) return Found::Bytes(WordBytes(argument.size));
  return Found::Nothing("where that argument has a value");
}

Found FindArgValue(const MockCall& call, const void* pointer) {
  const Value* argument = ArgumentAt(call, pointer, {Role::kArgument});
  return argument != nullptr ? BytesBehind(*argument) : Found::CantTell("is for the arg_value of SetKernelArg");
}

Found FindSizes(const MockCall& call, const void* pointer, bool of_launch) {
  const Value* argument = ArgumentAt(call, pointer, {Role::kNumbers});
  if (argument != nullptr && call.call().Has(of_launch ? Param::kWorkDim : Param::kRegion)) {
    return BytesBehind(*argument);
  }
  return Found::CantTell(of_launch ? "is for the sizes of a launch" : "is for an origin or a region");
}

// The parameter that points to what a call uploads.
std::optional<Param> UploadParameter(const FunctionInfo& info) {
  const EffectRule& rule = RuleOf(info.id);
  const bool uploads =
      rule.kind == EffectKind::kCopy || rule.kind == EffectKind::kUnmap || rule.kind == EffectKind::kCreate;
  return uploads && rule.from.where != Operand::Where::kObject ? rule.from.base : std::nullopt;
}

Found WhyNoUpload(const MockCall& call) {
  const CallRecord& record = call.record();
  const EffectRule& rule = RuleOf(record.function);
  if (rule.kind == EffectKind::kCopy && rule.from.where == Operand::Where::kSvm && record[*rule.from.base].object)
    return Found::CantTell("can't read a copy from SVM");
  for (const Use& use : call.step().uses) {
    if (!IsMemory(use.object->name.kind) || use.object->origin == Object::Origin::kCreated) continue;
    return Found::CantTell(
        Format("can't tell the layout of {}: it was not made through this mock", ToString(use.object->name)));
  }
  if (rule.kind == EffectKind::kCreate) return Found::Nothing("which the flags or the size leave unused");
  if (!UnmappedPointer(record).null()) return Found::Nothing("which is not mapped for writing");
  return Found::Nothing("for a range that is empty or outside its object");
}

Found FindData(const MockCall& call, const void* pointer) {
  if (const Value* small = ArgumentAt(call, pointer, {Role::kBytes, Role::kColor})) return BytesBehind(*small);
  const std::optional<Param> source = UploadParameter(call.call().info());
  if (!source || call.call().Get<const void*>(*source) != pointer) {
    return Found::CantTell("is for a pointer that hands data to the device");
  }
  if (pointer == nullptr) return Found::Nothing();
  std::optional<HostAccess> upload = EffectsOf(call.record(), call.step()).upload;
  if (!upload) upload = UncheckedTransfer(call.record(), call.step());
  if (!upload) return WhyNoUpload(call);
  const Region& region = upload->region;
  if (!IsStillMapped(upload->begin(), region.span().size) || !IsReadable(upload->begin(), region.span().size)) {
    return Found::Nothing("which can't be read at the length given");
  }
  std::string bytes;
  region.ForEachRun({0, region.size()}, [&](uint64_t offset, uint64_t /*packed*/, uint64_t size) {
    bytes.append(upload->base + offset, size);
  });
  return Found::Bytes(std::move(bytes));
}

Found FindWaitList(const MockCall& call, const void* pointer) {
  if (!call.call().Has(Param::kEventList) || call.call().Get<const void*>(Param::kEventList) != pointer) {
    return Found::CantTell("is for a list of events to wait for");
  }
  if (pointer == nullptr && call.call().Get(Param::kNumEvents) == 0) return Found::Bytes({});
  return BytesBehind(call.record()[Param::kEventList]);
}

Found FindSource(const MockCall& call, const void* pointer) {
  if (!call.call().Has(Param::kStrings)) return Found::CantTell("is for the strings of CreateProgramWithSource");
  if (pointer == nullptr) return Found::Nothing();
  std::vector<std::string> code = DecodeCode(call.call());
  return code.empty() ? Found::Nothing("which can't be read at the lengths given") : Found::Bytes(std::move(code[0]));
}

testing::Matcher<const size_t*> WorkSizesAre(std::vector<SizeMatcher> sizes) {
  const auto find = [](const MockCall& call, const void* pointer) { return FindSizes(call, pointer, true); };
  return BehindPointer{"WorkSizeIs", "a", "value", find, SizesPattern{std::move(sizes)}};
}

}  // namespace

internal::HandleMatcher ObjectNamed(std::string_view name) {
  const std::optional<ObjectName> parsed = ParseObjectName(name);
  if (!parsed) throw Error(Format("ObjectNamed needs a name such as \"buffer#1\", and got {}", Quote(name)));
  return internal::HandleMatcher(BehindPointer{"ObjectNamed", "a", "name", FindObjectName, ToString(*parsed)});
}

testing::Matcher<cl_kernel> KernelNamed(const testing::Matcher<const std::string&>& name) {
  return BehindPointer{"KernelNamed", "a", "name", FindKernelName, name};
}

testing::Matcher<cl_kernel> internal::HasArgBytes(cl_uint index, const BytesMatcher& bytes) {
  const auto find = [index](const MockCall& call, const void* kernel) {
    return FindKernelArgument(call, kernel, index, ValueOfArgument);
  };
  return BehindPointer{"HasArg", "an", Format("argument {}", index), find, bytes};
}

testing::Matcher<cl_kernel> HasLocalArg(cl_uint index, const testing::Matcher<size_t>& bytes) {
  const auto find = [index](const MockCall& call, const void* kernel) {
    return FindKernelArgument(call, kernel, index, SizeOfLocalArgument);
  };
  return BehindPointer{"HasLocalArg", "a", Format("local size at argument {}", index), find,
                       internal::TypedBytes<size_t>(testing::SafeMatcherCast<const size_t&>(bytes))};
}

testing::Matcher<const void*> internal::ArgBytesAre(const BytesMatcher& bytes) {
  return BehindPointer{"ArgValueIs", "a", "value", FindArgValue, bytes};
}

testing::Matcher<const size_t*> WorkSizeIs(const SizeMatcher& x) { return WorkSizesAre({x}); }
testing::Matcher<const size_t*> WorkSizeIs(const SizeMatcher& x, const SizeMatcher& y) { return WorkSizesAre({x, y}); }
testing::Matcher<const size_t*> WorkSizeIs(const SizeMatcher& x, const SizeMatcher& y, const SizeMatcher& z) {
  return WorkSizesAre({x, y, z});
}

testing::Matcher<const size_t*> CoordinatesAre(const SizeMatcher& x, const SizeMatcher& y, const SizeMatcher& z) {
  const auto find = [](const MockCall& call, const void* pointer) { return FindSizes(call, pointer, false); };
  return BehindPointer{"CoordinatesAre", "a", "value", find, SizesPattern{{x, y, z}}};
}

internal::DataMatcher internal::DataBytesAre(const BytesMatcher& bytes) {
  return DataMatcher(BehindPointer{"DataIs", "", "data", FindData, bytes});
}

testing::Matcher<const cl_event*> WaitListIs(const testing::Matcher<const std::vector<cl_event>&>& events) {
  return BehindPointer{"WaitListIs", "a", "list", FindWaitList,
                       internal::TypedBytes<cl_event, std::vector<cl_event>>(events)};
}

testing::Matcher<const char**> SourceIs(const testing::Matcher<const std::string&>& source) {
  return BehindPointer{"SourceIs", "a", "source", FindSource, ShownText{source}};
}

}  // namespace cltape
