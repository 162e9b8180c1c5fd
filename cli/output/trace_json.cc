#include "cli/output/trace_json.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/reports/launch_arguments.h"
#include "analysis/reports/narrator.h"
#include "analysis/text/text_fields.h"
#include "analysis/walk/record_walk.h"

namespace cltape::cli {
namespace {

// The fields of a line of a text trace as members, for the structs whose two forms have the same names.
struct JsonFields {
  void Field(std::string_view name, const auto& value) { json[std::string(name)] = value; }
  void Field(std::string_view name, ObjectName object) { Field(name, ToString(object)); }
  void Flag(std::string_view name, bool on) { Field(name, on); }
  void Call(std::string_view name, uint64_t number) { Field(name, number); }

  Json json;
};

template <typename T>
Json ToJson(const T& fields, Json first = {}) {
  JsonFields members{std::move(first)};
  text::VisitFields(members, fields);
  return std::move(members.json);
}

// "hex" has every byte; "text" is there for people and for grep.
void AddBytes(Json& json, std::string_view bytes) {
  json["hex"] = text::HexDigits(bytes);
  if (bytes.ends_with('\0')) bytes.remove_suffix(1);
  const auto printable = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t' || c == '\r'; };
  if (!bytes.empty() && std::ranges::all_of(bytes, printable)) json["text"] = bytes;
}

Json ToJson(const Value& value) {
  Json json;
  switch (value.type) {
    case Value::Type::kNull:
      break;
    case Value::Type::kNumber:
      return value.number;
    case Value::Type::kObject:
      return ToString(value.object);
    case Value::Type::kAddress:
      return {{"object", ToString(value.object)}, {"offset", value.number}};
    case Value::Type::kPointer:
      return "pointer";
    case Value::Type::kBytes:
      AddBytes(json, value.bytes);
      break;
    case Value::Type::kList:
      json = Json::array();
      for (const Value& item : value.items) json.push_back(ToJson(item));
      break;
  }
  return json;
}

Json ToJson(Range range) { return {{"offset", range.offset}, {"size", range.size}}; }

Json ToJson(const Data& data) {
  Json json = {{"size", data.size}};
  if (!data.bytes.empty()) AddBytes(json, data.bytes);
  for (const Digest& digest : data.chunks) json["chunks"].push_back(ToString(digest));
  return json;
}

Json ToJson(const Transfer& transfer) {
  constexpr std::array kStates = {"stored", "pending", "withheld"};
  Json json = {{"purpose", ToString(transfer.purpose)},
               {"slot", transfer.slot},
               {"state", kStates.at(static_cast<size_t>(transfer.state))},
               {"data", ToJson(transfer.data)}};
  if (transfer.object) json["object"] = ToString(transfer.object);
  if (!transfer.name.empty()) json["name"] = transfer.name;
  for (const Inclusion& inclusion : transfer.included_by) json["included_by"].push_back(ToJson(inclusion));
  if (transfer.baseline) json["baseline"] = ToJson(*transfer.baseline);
  for (const Relocation& relocation : transfer.relocations) json["relocations"].push_back(ToJson(relocation));
  for (const Relocation& relocation : transfer.baseline_relocations)
    json["baseline_relocations"].push_back(ToJson(relocation));
  for (const Feed& feed : transfer.feeds) {
    json["feeds"].push_back({{"range", ToJson(feed.range)},
                             {"call", feed.call},
                             {"slot", feed.slot},
                             {"source_offset", feed.source_offset}});
  }
  return json;
}

Json ToJson(const Description& description) {
  Json json = {{"object", ToString(description.object)}, {"facts", Json::array()}};
  for (const Description::Fact& fact : description.facts) {
    json["facts"].push_back({{"query", fact.query}, {"answer", ToJson(fact.answer)}});
  }
  return json;
}

Json ToJson(const TracedCall& call) {
  const auto& parameters = call.info().parameters;
  Json json = {{"type", "call"}, {"call", call.number}, {"function", call.info().name}, {"arguments", Json::object()}};
  for (size_t i = 0; i < parameters.size(); ++i) {
    json["arguments"][std::string(parameters[i].name)] = ToJson(call.arguments[i]);
  }
  json["returned"] = call.returned;
  if (call.returned) json["status"] = StatusName(call.status);
  if (!call.result.null()) json["result"] = ToJson(call.result);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (!call.outputs[i].null()) json["outputs"][std::string(parameters[i].name)] = ToJson(call.outputs[i]);
  }
  for (const Transfer& transfer : call.transfers) json["transfers"].push_back(ToJson(transfer));
  for (const Description& description : call.descriptions) json["descriptions"].push_back(ToJson(description));
  if (!call.place.empty()) json["place"] = call.place;
  if (call.entry_time) json["entry_time"] = *call.entry_time;
  if (call.result_time) json["result_time"] = *call.result_time;
  return json;
}

Json ToJson(const LateData& data) {
  return {{"type", "late_data"}, {"call", data.call}, {"transfer", ToJson(data.transfer)}};
}

Json ToJson(const CallbackBegin& callback) {
  Json json = {{"type", "callback_begin"},
               {"call", callback.call},
               {"status", callback.status},
               {"inside_call", callback.inside_call}};
  if (!callback.error_text.empty()) json["error_text"] = callback.error_text;
  if (!callback.private_info.empty()) AddBytes(json["private_info"], callback.private_info);
  return json;
}

Json ToJson(const CallbackEnd& callback) { return ToJson(callback, {{"type", "callback_end"}}); }
Json ToJson(const DeviceTimes& times) { return ToJson(times, {{"type", "device_times"}}); }
Json ToJson(const Exit& exit) { return ToJson(exit, {{"type", "exit"}}); }

Json ToJson(const Note& note) {
  constexpr std::array kKinds = {"remark", "limit", "not_replayable"};
  return {
      {"type", "note"}, {"kind", kKinds.at(static_cast<size_t>(note.kind))}, {"call", note.call}, {"note", note.text}};
}

Json ToJson(const Checkpoint& checkpoint) {
  return ToJson(checkpoint, {{"type", "checkpoint"}, {"calls", checkpoint.calls}});
}

Json ToJson(const Ending& ending) {
  Json json = {{"status", ending.status}, {"signal", ending.signal}};
  for (const Unchecked& unchecked : ending.unchecked) {
    Json ranges = Json::array();
    for (const Range range : unchecked.ranges) ranges.push_back(ToJson(range));
    json["unchecked"].push_back(
        {{"process", unchecked.process + 1},
         {"call", unchecked.call},
         {"purpose", unchecked.purpose == Purpose::kNone ? "argument" : ToString(unchecked.purpose)},
         {"slot", unchecked.slot},
         {"ranges", std::move(ranges)}});
  }
  return json;
}

std::string SummaryJson(const TraceReader& trace) {
  Json json = ToJson(trace.header(), {{"format", trace.format_version()}, {"writer", trace.header().writer}});
  json["devices"] = Json::array();
  json["ending"] = trace.ending() ? ToJson(*trace.ending()) : Json();
  for (const DeviceInfo& device : trace.devices()) {
    json["devices"].push_back(ToJson(device));
    for (const auto& [query, answer] : device.answers) {
      Json fact = {{"query", query}};
      AddBytes(fact["answer"], answer);
      json["devices"].back()["answers"].push_back(std::move(fact));
    }
  }
  return JsonText(json);
}

Json ToJson(const ShownArgument& argument) {
  Json json = {{"kernel", argument.kernel}, {"index", argument.index}, {"value", argument.value}};
  if (argument.set_by != 0) json["set_by"] = argument.set_by;
  if (argument.declaration.empty()) return json;
  json["name"] = argument.name;
  json["type"] = argument.type;
  json["declaration"] = argument.declaration;
  return json;
}

std::string RecordJson(const Record& record, const Step& step, const Model& model) {
  Json json = std::visit([](const auto& body) { return ToJson(body); }, record.body);
  json["thread"] = record.thread;
  json["tick"] = record.tick;
  json["text"] = Narrate(record, model);
  for (const ShownArgument& argument : ShowArguments(record, step, model)) {
    json["kernel_arguments"].push_back(ToJson(argument));
  }
  return JsonText(json);
}

}  // namespace

std::string IntegrityJson(const Integrity& integrity, const TraceCounts& counts) {
  constexpr std::array kStates = {"complete", "interrupted", "truncated", "damaged"};
  return JsonText({{"state", kStates.at(static_cast<size_t>(integrity.state))},
                   {"reason", integrity.reason},
                   {"offset", integrity.offset ? Json(*integrity.offset) : Json()},
                   {"file_bytes", counts.file_bytes},
                   {"processes", counts.processes},
                   {"threads", counts.threads},
                   {"records", counts.records},
                   {"calls", counts.calls},
                   {"unfinished_calls", counts.unfinished_calls},
                   {"chunks", counts.chunks},
                   {"chunk_bytes", counts.chunk_bytes}});
}

// Put together by hand, a record on each line, so that a trace of any length takes little memory.
Integrity WriteJson(const TraceReader& trace, RecordFilter& filter, std::ostream& out) {
  out << "{\"trace\":" << SummaryJson(trace) << ",\n\"processes\":[";
  for (size_t i = 0; i < trace.processes().size(); ++i) {
    out << (i == 0 ? "\n" : ",\n") << "{\"process\":" << JsonText(ToJson(trace.processes()[i])) << ",\"records\":[";
    Model model;
    const char* separator = "\n";
    const bool wanted = filter.BeginProcess(i);
    FollowRecords(trace, i, model, [&](const Record& record, const Step& step) {
      if (!wanted || !filter.Keeps(record, step)) return wanted;
      out << std::exchange(separator, ",\n") << RecordJson(record, step, model);
      return out.good();
    });
    out << "\n]}";
  }
  TraceCounts counts;
  Integrity integrity = trace.Check(&counts);
  out << "],\n\"integrity\":" << IntegrityJson(integrity, counts) << "}\n";
  return integrity;
}

}  // namespace cltape::cli
