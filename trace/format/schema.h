// The messages of trace.proto, as the members that hold their fields. The encoder and the decoder both go by these
// lists, and a test holds them against the code that protoc generates.
//
// A field's number is its place in the list, from 1, so a new one goes at the end. Its member's type says how it is
// written: a signed number in zigzag form, a vector as a repeated field, a std::optional even if its value is zero.
#pragma once

#include <concepts>

#include "cltape/records.h"

namespace cltape::trace {

// The message, const or not.
template <typename T, typename Message>
concept Is = std::same_as<std::remove_const_t<T>, Message>;

void ListFields(Is<ObjectName> auto& m, auto list) { list(m.kind, m.number); }
void ListFields(Is<Description::Fact> auto& m, auto list) { list(m.query, m.answer); }
void ListFields(Is<Description> auto& m, auto list) { list(m.object, m.facts); }
void ListFields(Is<Range> auto& m, auto list) { list(m.offset, m.size); }
void ListFields(Is<Data> auto& m, auto list) { list(m.size, m.bytes, m.chunks); }
void ListFields(Is<Relocation> auto& m, auto list) { list(m.offset, m.target); }
void ListFields(Is<Feed> auto& m, auto list) { list(m.range, m.call, m.slot, m.source_offset); }
void ListFields(Is<Inclusion> auto& m, auto list) { list(m.file, m.name, m.angled); }
void ListFields(Is<Transfer> auto& m, auto list) {
  list(m.purpose, m.slot, m.state, m.object, m.name, m.data, m.baseline, m.relocations, m.feeds, m.baseline_relocations,
       m.included_by);
}

void ListFields(Is<LateData> auto& m, auto list) { list(m.call, m.transfer); }
void ListFields(Is<CallbackBegin> auto& m, auto list) {
  list(m.call, m.status, m.error_text, m.private_info, m.inside_call);
}
void ListFields(Is<CallbackEnd> auto& m, auto list) { list(m.call); }
void ListFields(Is<DeviceTimes> auto& m, auto list) { list(m.call, m.queued, m.submitted, m.started, m.ended); }
void ListFields(Is<Note> auto& m, auto list) { list(m.kind, m.call, m.text); }
void ListFields(Is<Exit> auto& m, auto list) { list(m.status, m.inside_call); }
void ListFields(Is<Checkpoint> auto& m, auto list) { list(m.calls, m.skipped_calls, m.skipped_launches); }

void ListFields(Is<TraceHeader> auto& m, auto list) {
  list(m.writer, m.program, m.from_source, m.passthrough, m.timing, m.no_data, m.unevaluated_includes, m.zeroed_heap,
       m.key_id, m.launcher_options);
}
void ListFields(Is<ProcessInfo> auto& m, auto list) { list(m.program, m.pid, m.parent_pid); }
void ListFields(Is<DeviceInfo> auto& m, auto list) { list(m.name, m.platform, m.driver_version, m.answers); }
void ListFields(Is<Unchecked> auto& m, auto list) { list(m.process, m.call, m.purpose, m.slot, m.ranges); }

// The messages that are no plain list of members have their numbers here. A Value's are those of its Value::Type.
inline constexpr uint32_t kRecordsField = 1;
enum RecordField : uint8_t { kRecordsBetweenField = 1, kThreadField, kEntryField, kResultField };
enum EntryField : uint8_t {
  kFunctionField = 1,
  kCallsBetweenField = 3,
  kEntryTimeField,
  kFunctionNameField,
  kPlaceField
};
enum ResultField : uint8_t { kOutputsField = 3, kResultTimeField = 6 };
inline constexpr uint32_t kChunksField = 1;  // In a chunk journal.

// The other bodies of a Record follow its result, in the order of Record::Body.
inline constexpr uint32_t kLastBodyField = kResultField + std::variant_size_v<Record::Body> - 1;

}  // namespace cltape::trace
