#include <map>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "analysis/text/text_calls.h"
#include "analysis/text/text_data.h"
#include "analysis/text/text_fields.h"
#include "analysis/text/text_values.h"
#include "analysis/text/trace_text.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "model/program/program_text.h"
#include "model/state/model.h"

namespace cltape::text {
namespace {

// What the model adds to a call's line.
struct Annotation {
  std::string comment;
  std::string value_type;  // Of a kernel's argument.
};

Annotation AnnotationOf(const Record& record, const Step& step) {
  Annotation annotation;
  for (const Use& use : step.uses) {
    const KernelObject* kernel = As<KernelObject>(use.object);
    if (kernel == nullptr) continue;
    annotation.comment = "  # " + Quoted(kernel->function_name);
    const auto& call = std::get<TracedCall>(record.body);
    const std::string& bytes = call[Param::kArgValue].bytes;
    const DeclaredParameter* parameter = bytes.empty() ? nullptr : ParameterOf(kernel, call[Param::kArgIndex].number);
    const std::optional<NumericType> type = parameter != nullptr ? parameter->TypeOfValue(bytes.size()) : std::nullopt;
    if (type) annotation.value_type = TypeName({type->scalar});
  }
  return annotation;
}

// A fact doesn't say which function it is a query of, but no two functions share a number.
QueryInfo AnyQuery(cl_uint name) {
  for (const QueryInfo& query : AllQueries()) {
    if (query.name == name) return query;
  }
  return {.name = name};
}

class Exporter {
 public:
  Exporter(const TraceReader& trace, std::ostream& out) : trace_(trace), out_(out) {}

  void Run(const Integrity& integrity) {
    out_ << "cltape text 2  # from a trace written by " << Quoted(trace_.header().writer) << '\n';
    Put("trace", trace_.header());
    if (integrity.state != Integrity::State::kComplete)
      out_ << "incomplete reason=" << Quoted(integrity.reason) << '\n';
    for (const DeviceInfo& device : trace_.devices()) {
      Put("device", device);
      for (const auto& [query, answer] : device.answers) {
        PutFact(query, SpellAnswer(AnyQuery(query), Value::Bytes(answer)));
      }
    }
    for (size_t i = 0; i < trace_.processes().size(); ++i) PutProcess(i);
    if (!trace_.ending()) return;
    out_ << '\n';
    Put("ending", *trace_.ending());
  }

 private:
  template <typename T>
  std::string Spelled(std::string_view keyword, const T& fields) const {
    FieldWriter writer(keyword, labels_);
    VisitFields(writer, fields);
    return writer.text();
  }

  template <typename T>
  void Put(std::string_view keyword, const T& fields) {
    out_ << Spelled(keyword, fields) << '\n';
  }

  void PutFact(cl_uint query, const std::string& answer) {
    out_ << "    fact " << EnumName(AnyQuery(query).group, query) << " = " << answer << '\n';
  }

  // Each record waits for the next, which shows whether a call returned at once.
  void PutProcess(size_t process) {
    labels_ = {};
    thread_ = 1;
    out_ << '\n';
    Put("process", trace_.processes()[process]);
    Model model;
    std::optional<Record> waiting;
    Annotation annotation;
    FollowRecords(trace_, process, model, [&](const Record& record, const Step& step) {
      if (waiting) PutRecord(*waiting, &record, annotation);
      waiting = record;
      annotation = AnnotationOf(record, step);
      return out_.good();
    });
    if (waiting) PutRecord(*waiting, nullptr, annotation);
    PutReturnsBefore(UINT64_MAX);
    if (checkpoint_calls_) EndCheckpoint();
    if (!trace_.ending()) return;
    for (const Unchecked& unchecked : trace_.ending()->unchecked) {
      if (unchecked.process == process) Put("unchecked", unchecked);
    }
  }

  void PutRecord(const Record& record, const Record* next, const Annotation& annotation) {
    PutReturnsBefore(record.tick);
    if (std::exchange(thread_, record.thread) != record.thread) out_ << "thread " << thread_ << '\n';
    std::visit(
        [&]<typename Body>(const Body& body) {
          if constexpr (std::is_same_v<Body, TracedCall>) {
            PutCall(body, next, annotation);
          } else {
            PutBody(body);
          }
        },
        record.body);
    if (checkpoint_calls_ == 0) EndCheckpoint();
  }

  void PutCall(const TracedCall& call, const Record* next, const Annotation& annotation) {
    const auto* next_call = next != nullptr ? std::get_if<TracedCall>(&next->body) : nullptr;
    const uint64_t next_tick = next != nullptr ? next->tick : UINT64_MAX;
    const bool later = call.returned && (next_tick < call.result_tick ||
                                         (!running_.empty() && running_.begin()->first < call.result_tick));
    if (later) running_.emplace(call.result_tick, call.number);
    if (checkpoint_calls_) --*checkpoint_calls_;
    labels_.Add(call.number);
    out_ << call.number << ' '
         << SpellCall(call, next_call != nullptr && AsksSizeFor(call, *next_call), annotation.value_type)
         << (later ? " later" : "") << annotation.comment << '\n';
    if (call.entry_time || call.result_time) {
      FieldWriter times("  time", labels_);
      times.Field("entry", call.entry_time);
      times.Field("result", call.result_time);
      out_ << times.text() << '\n';
    }
    if (!call.place.empty()) {
      FieldWriter place("  place", labels_);
      place.Field("frames", call.place);
      out_ << place.text() << '\n';
    }
    for (const Description& description : call.descriptions) {
      out_ << "  description " << ToString(description.object) << '\n';
      for (const auto& [query, answer] : description.facts) PutFact(query, Spell(answer, AnyQuery(query).value_group));
    }
    for (const Transfer& transfer : call.transfers) PutTransfer(transfer);
  }

  void PutTransfer(const Transfer& transfer) {
    const Data& data = transfer.data;
    const bool size_only = data.size != 0 && data.bytes.empty() && data.chunks.empty();
    out_ << "  " << Spelled(ToString(transfer.purpose), transfer) << (size_only ? Format(" size={}", data.size) : "")
         << '\n';
    for (const Inclusion& inclusion : transfer.included_by) Put("    included_by", inclusion);
    const Purpose purpose = transfer.purpose;
    WriteData(trace_, data,
              purpose == Purpose::kSource || purpose == Purpose::kHeader || purpose == Purpose::kAnswer ||
                  purpose == Purpose::kPrinted,
              shared_.For(transfer), out_);
    for (const Relocation& relocation : transfer.relocations) Put("    relocation", relocation);
    for (const Feed& feed : transfer.feeds) Put("    feed", feed);
    if (!transfer.baseline) return;
    // A mapping's baseline must not follow an edit of the data, since the difference is what the program wrote.
    const bool same = purpose == Purpose::kSnapshot && transfer.baseline == data;
    out_ << (same ? "  baseline same\n" : "  baseline\n");
    if (!same) WriteData(trace_, *transfer.baseline, false, shared_.For(transfer), out_);
    for (const Relocation& relocation : transfer.baseline_relocations) Put("    relocation", relocation);
  }

  void PutBody(const LateData& late) {
    Put("late_data", late);
    PutTransfer(late.transfer);
  }
  void PutBody(const CallbackBegin& callback) { Put("callback_begin", callback); }
  void PutBody(const CallbackEnd& callback) { Put("callback_end", callback); }
  void PutBody(const DeviceTimes& times) { Put("device_times", times); }
  void PutBody(const Note& note) { Put("note", note); }
  void PutBody(const Exit& exit) { Put("exit", exit); }
  void PutBody(const Checkpoint& checkpoint) {
    if (checkpoint_calls_) EndCheckpoint();
    Put("checkpoint", checkpoint);
    checkpoint_calls_ = checkpoint.calls;
  }

  void EndCheckpoint() {
    FieldWriter end("checkpoint_end", labels_);
    end.Field("absent_calls", std::exchange(checkpoint_calls_, std::nullopt).value_or(0));
    out_ << end.text() << '\n';
  }

  void PutReturnsBefore(uint64_t tick) {
    while (!running_.empty() && running_.begin()->first < tick) {
      out_ << "return call=" << running_.extract(running_.begin()).mapped() << '\n';
    }
  }

  const TraceReader& trace_;
  std::ostream& out_;
  CallLabels labels_;
  SharedBefore shared_;
  uint32_t thread_ = 1;
  std::map<uint64_t, uint64_t> running_;      // The calls marked "later", by the ticks of their results.
  std::optional<uint64_t> checkpoint_calls_;  // Those still to come.
};

}  // namespace
}  // namespace cltape::text

void cltape::WriteTraceText(const TraceReader& trace, const Integrity& integrity, std::ostream& out) {
  text::Exporter(trace, out).Run(integrity);
}
