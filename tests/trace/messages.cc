#include "trace/messages.h"

#include <utility>

namespace cltape::test {
namespace {

void Set(proto::Object* out, ObjectName name) {
  out->set_kind(static_cast<proto::ObjectKind>(name.kind));
  out->set_number(name.number);
}

void Set(proto::Value* out, const Value& value) {
  using Type = Value::Type;
  if (value.type == Type::kNumber) out->set_number(value.number);
  if (value.type == Type::kObject) Set(out->mutable_object(), value.object);
  if (value.type == Type::kPointer) out->set_pointer(true);
  if (value.type == Type::kBytes) out->set_bytes(value.bytes);
  if (value.type == Type::kAddress) {
    Set(out->mutable_address()->mutable_object(), value.object);
    out->mutable_address()->set_offset(value.number);
  }
  if (value.type == Type::kList) {
    proto::List* list = out->mutable_list();
    for (const Value& item : value.items) Set(list->add_items(), item);
  }
}

void Set(proto::Data* out, const Data& data) {
  out->set_size(data.size);
  out->set_bytes(data.bytes);
  for (const Digest& digest : data.chunks) {
    for (const uint64_t half : {digest.low, digest.high}) {
      for (int shift = 0; shift < 64; shift += 8) out->mutable_chunks()->push_back(static_cast<char>(half >> shift));
    }
  }
}

void Set(proto::Transfer* out, const Transfer& transfer) {
  out->set_purpose(static_cast<proto::Purpose>(transfer.purpose));
  out->set_slot(transfer.slot);
  out->set_state(static_cast<proto::Transfer::State>(transfer.state));
  if (transfer.object) Set(out->mutable_object(), transfer.object);
  out->set_name(transfer.name);
  if (transfer.data != Data{}) Set(out->mutable_data(), transfer.data);
  if (transfer.baseline) Set(out->mutable_baseline(), *transfer.baseline);
  for (const Relocation& relocation : transfer.relocations) {
    proto::Relocation* added = out->add_relocations();
    added->set_offset(relocation.offset);
    Set(added->mutable_target(), relocation.target);
  }
  for (const Relocation& relocation : transfer.baseline_relocations) {
    proto::Relocation* added = out->add_baseline_relocations();
    added->set_offset(relocation.offset);
    Set(added->mutable_target(), relocation.target);
  }
  for (const Inclusion& inclusion : transfer.included_by) {
    proto::Inclusion* added = out->add_included_by();
    added->set_file(inclusion.file);
    added->set_name(inclusion.name);
    added->set_angled(inclusion.angled);
  }
  for (const Feed& feed : transfer.feeds) {
    proto::Feed* added = out->add_feeds();
    added->mutable_range()->set_offset(feed.range.offset);
    added->mutable_range()->set_size(feed.range.size);
    added->set_call(feed.call);
    added->set_slot(feed.slot);
    added->set_source_offset(feed.source_offset);
  }
}

void Set(proto::Description* out, const Description& description) {
  Set(out->mutable_object(), description.object);
  for (const Description::Fact& fact : description.facts) {
    proto::Description::Fact* added = out->add_facts();
    added->set_query(fact.query);
    Set(added->mutable_answer(), fact.answer);
  }
}

class StreamBuilder {
 public:
  void Add(const Record& record) {
    proto::Record* out = Begin(record.tick);
    if (std::exchange(thread_, record.thread) != record.thread) out->set_thread(record.thread);
    std::visit([&](const auto& body) { SetBody(out, body); }, record.body);
  }

  const proto::Records& records() const { return records_; }

 private:
  proto::Record* Begin(uint64_t tick) {
    proto::Record* out = records_.add_records();
    out->set_records_between(tick - std::exchange(tick_, tick) - 1);
    return out;
  }

  void SetBody(proto::Record* out, const TracedCall& call) {
    proto::Entry* entry = out->mutable_entry();
    if (call.info().fetched) {
      entry->set_name(std::string(call.info().name));
    } else {
      entry->set_function(static_cast<uint32_t>(call.function));
    }
    for (const Value& argument : call.arguments) Set(entry->add_arguments(), argument);
    entry->set_calls_between(call.number - std::exchange(call_, call.number) - 1);
    if (call.entry_time) entry->set_time(*call.entry_time - std::exchange(time_, *call.entry_time));
    entry->set_place(call.place);
    if (!call.returned) return;
    proto::Result* result = Begin(call.result_tick)->mutable_result();
    result->set_status(call.status);
    if (!call.result.null()) Set(result->mutable_result(), call.result);
    for (const Value& output : call.outputs) Set(result->add_outputs(), output);
    for (const Transfer& transfer : call.transfers) Set(result->add_transfers(), transfer);
    for (const Description& description : call.descriptions) Set(result->add_descriptions(), description);
    if (call.result_time) result->set_time(*call.result_time - std::exchange(time_, *call.result_time));
  }
  static void SetBody(proto::Record* out, const LateData& data) {
    out->mutable_late_data()->set_call(data.call);
    Set(out->mutable_late_data()->mutable_transfer(), data.transfer);
  }
  static void SetBody(proto::Record* out, const CallbackBegin& callback) {
    proto::CallbackBegin* body = out->mutable_callback_begin();
    body->set_call(callback.call);
    body->set_status(callback.status);
    body->set_error_text(callback.error_text);
    body->set_private_info(callback.private_info);
    body->set_inside_call(callback.inside_call);
  }
  static void SetBody(proto::Record* out, const CallbackEnd& callback) {
    out->mutable_callback_end()->set_call(callback.call);
  }
  static void SetBody(proto::Record* out, const DeviceTimes& times) {
    proto::DeviceTimes* body = out->mutable_device_times();
    body->set_call(times.call);
    body->set_queued(times.queued);
    body->set_submitted(times.submitted);
    body->set_started(times.started);
    body->set_ended(times.ended);
  }
  static void SetBody(proto::Record* out, const Note& note) {
    out->mutable_note()->set_kind(static_cast<proto::Note::Kind>(note.kind));
    out->mutable_note()->set_call(note.call);
    out->mutable_note()->set_text(note.text);
  }
  static void SetBody(proto::Record* out, const Exit& exit) {
    out->mutable_exit()->set_status(exit.status);
    out->mutable_exit()->set_inside_call(exit.inside_call);
  }
  static void SetBody(proto::Record* out, const Checkpoint& checkpoint) {
    out->mutable_checkpoint()->set_calls(checkpoint.calls);
    out->mutable_checkpoint()->set_skipped_calls(checkpoint.skipped_calls);
    out->mutable_checkpoint()->set_skipped_launches(checkpoint.skipped_launches);
  }

  proto::Records records_;
  uint64_t tick_ = 0;
  uint64_t call_ = 0;
  uint64_t time_ = 0;
  uint32_t thread_ = 0;
};

}  // namespace

proto::Records ToMessage(const std::vector<Record>& records) {
  StreamBuilder builder;
  for (const Record& record : records) builder.Add(record);
  return builder.records();
}

}  // namespace cltape::test
