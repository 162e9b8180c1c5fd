// The lines of a text trace that are a keyword and fields: `exit status=0 inside_call=14`.
//
// VisitFields() lists the fields of each struct once, for writing and for reading. It takes the struct apart, so that
// it stops compiling when the struct gains a field that the text would lose.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "analysis/text/text_syntax.h"
#include "cltape/records.h"

namespace cltape::text {

// The number in front of a call is a label, so that calls can be added and removed by hand.
class CallLabels {
 public:
  // Returns the call's number: the label if that is above the last number, and else the next one. Label 0 is none.
  uint64_t Add(uint64_t label);

  // Of the latest call with the label.
  std::optional<uint64_t> Find(uint64_t label) const;

 private:
  std::map<uint64_t, uint64_t> kept_;  // The first and last of each run of labels that are their calls' numbers.
  std::map<uint64_t, uint64_t> moved_;
  uint64_t last_ = 0;
};

// Zeros and empty strings are left out.
class FieldWriter {
 public:
  FieldWriter(std::string_view keyword, const CallLabels& labels) : text_(keyword), labels_(labels) {}

  void Flag(std::string_view name, bool on);
  void Call(std::string_view name, uint64_t number);
  void Field(std::string_view name, const std::string& bytes);
  void Field(std::string_view name, ObjectName object);
  void Field(std::string_view name, const std::vector<Range>& ranges);
  void Field(std::string_view name, const std::optional<uint64_t>& number);
  template <std::integral T>
  void Field(std::string_view name, T number) {
    if (number != 0) Put(name, std::to_string(number));
  }

  const std::string& text() const { return text_; }

 private:
  void Put(std::string_view name, const std::string& value);

  std::string text_;
  const CallLabels& labels_;
};

// Takes the rest of a line. Methods throw Error.
class FieldReader {
 public:
  FieldReader(Line& line, const CallLabels& labels);

  void Flag(std::string_view name, bool& on);
  void Call(std::string_view name, uint64_t& number);
  void Field(std::string_view name, std::string& bytes);
  void Field(std::string_view name, ObjectName& object);
  void Field(std::string_view name, std::vector<Range>& ranges);
  void Field(std::string_view name, std::optional<uint64_t>& number);
  template <std::integral T>
  void Field(std::string_view name, T& number) {
    std::optional<uint64_t> given;
    Field(name, given);
    number = static_cast<T>(given.value_or(0));
    if (static_cast<uint64_t>(number) != given.value_or(0)) Refuse(name, "a number that fits 32 bits");
  }

  // Refuses the fields that nothing has asked for.
  void Finish() const;

 private:
  std::optional<Value> Take(std::string_view name, Value::Type type, std::string_view what);
  [[noreturn]] static void Refuse(std::string_view name, std::string_view what);

  std::map<std::string, std::optional<Value>, std::less<>> fields_;  // A flag has no value.
  std::vector<std::string> known_;
  const CallLabels& labels_;
};

// An enum, as a flag for each value but 0.
template <typename Visitor, typename Enum>
void VisitChoice(Visitor& visitor, std::string_view name, Enum& value, std::remove_const_t<Enum> meaning) {
  bool on = value == meaning;
  visitor.Flag(name, on);
  if constexpr (!std::is_const_v<Enum>) {
    if (on) value = meaning;
  }
}

// `T` is const for a writer. What has lines of its own is left out here.
template <typename Visitor, typename T>
void VisitFields(Visitor& v, T& fields) {
  using Struct = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Struct, TraceHeader>) {
    auto& [writer, program, from_source, passthrough, timing, no_data, unevaluated_includes, zeroed_heap, key_id,
           launcher_options] = fields;
    v.Field("program", program);
    v.Flag("from_source", from_source);
    v.Flag("passthrough", passthrough);
    v.Flag("timing", timing);
    v.Flag("no_data", no_data);
    v.Flag("unevaluated_includes", unevaluated_includes);
    v.Flag("zeroed_heap", zeroed_heap);
    v.Field("key_id", key_id);
    v.Field("launcher_options", launcher_options);
  } else if constexpr (std::is_same_v<Struct, DeviceInfo>) {
    auto& [name, platform, driver_version, answers] = fields;
    v.Field("name", name);
    v.Field("platform", platform);
    v.Field("driver_version", driver_version);
  } else if constexpr (std::is_same_v<Struct, ProcessInfo>) {
    auto& [program, pid, parent_pid] = fields;
    v.Field("program", program);
    v.Field("pid", pid);
    v.Field("parent_pid", parent_pid);
  } else if constexpr (std::is_same_v<Struct, Transfer>) {
    auto& [purpose, slot, state, object, name, data, baseline, relocations, feeds, baseline_relocations, included_by] =
        fields;
    v.Field("object", object);
    v.Field("slot", slot);
    v.Field("name", name);
    VisitChoice(v, "pending", state, Transfer::State::kPending);
    VisitChoice(v, "withheld", state, Transfer::State::kWithheld);
  } else if constexpr (std::is_same_v<Struct, Inclusion>) {
    auto& [file, name, angled] = fields;
    v.Field("file", file);
    v.Field("name", name);
    v.Flag("angled", angled);
  } else if constexpr (std::is_same_v<Struct, Relocation>) {
    auto& [offset, target] = fields;
    v.Field("offset", offset);
    v.Field("target", target);
  } else if constexpr (std::is_same_v<Struct, Feed>) {
    auto& [range, call, slot, source_offset] = fields;
    v.Field("offset", range.offset);
    v.Field("size", range.size);
    v.Call("call", call);
    v.Field("slot", slot);
    v.Field("source_offset", source_offset);
  } else if constexpr (std::is_same_v<Struct, LateData>) {
    auto& [call, transfer] = fields;
    v.Call("call", call);
  } else if constexpr (std::is_same_v<Struct, CallbackBegin>) {
    auto& [call, status, error_text, private_info, inside_call] = fields;
    v.Call("call", call);
    v.Field("status", status);
    v.Field("error_text", error_text);
    v.Field("private_info", private_info);
    v.Call("inside_call", inside_call);
  } else if constexpr (std::is_same_v<Struct, CallbackEnd>) {
    auto& [call] = fields;
    v.Call("call", call);
  } else if constexpr (std::is_same_v<Struct, DeviceTimes>) {
    auto& [call, queued, submitted, started, ended] = fields;
    v.Call("call", call);
    v.Field("queued", queued);
    v.Field("submitted", submitted);
    v.Field("started", started);
    v.Field("ended", ended);
  } else if constexpr (std::is_same_v<Struct, Note>) {
    auto& [kind, call, text] = fields;
    VisitChoice(v, "limit", kind, Note::Kind::kLimit);
    VisitChoice(v, "not_replayable", kind, Note::Kind::kNotReplayable);
    v.Call("call", call);
    v.Field("text", text);
  } else if constexpr (std::is_same_v<Struct, Exit>) {
    auto& [status, inside_call] = fields;
    v.Field("status", status);
    v.Call("inside_call", inside_call);
  } else if constexpr (std::is_same_v<Struct, Checkpoint>) {
    auto& [calls, skipped_calls, skipped_launches] = fields;
    v.Field("skipped_calls", skipped_calls);
    v.Field("skipped_launches", skipped_launches);
  } else if constexpr (std::is_same_v<Struct, Ending>) {
    auto& [status, signal, unchecked] = fields;
    v.Field("status", status);
    v.Field("signal", signal);
  } else {
    static_assert(std::is_same_v<Struct, Unchecked>);
    auto& [process, call, purpose, slot, ranges] = fields;
    v.Call("call", call);
    for (auto i = static_cast<int>(Purpose::kUpload); i <= static_cast<int>(kLastPurpose); ++i) {
      VisitChoice(v, ToString(static_cast<Purpose>(i)), purpose, static_cast<Purpose>(i));
    }
    v.Field("slot", slot);
    v.Field("ranges", ranges);
  }
}

}  // namespace cltape::text
