#include "analysis/text/text_fields.h"

#include <iterator>

#include "analysis/text/text_values.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::text {

uint64_t CallLabels::Add(uint64_t label) {
  if (last_ == UINT64_MAX) throw Error("no number is left for this call");
  if (label <= last_) {
    if (label != 0) moved_[label] = last_ + 1;
    return ++last_;
  }
  const bool continues = !kept_.empty() && kept_.rbegin()->second + 1 == label;
  (continues ? kept_.rbegin()->second : kept_[label]) = label;
  return last_ = label;
}

std::optional<uint64_t> CallLabels::Find(uint64_t label) const {
  if (const auto moved = moved_.find(label); moved != moved_.end()) return moved->second;
  const auto after = kept_.upper_bound(label);
  return after != kept_.begin() && std::prev(after)->second >= label ? std::optional(label) : std::nullopt;
}

void FieldWriter::Put(std::string_view name, const std::string& value) { text_ += Format(" {}={}", name, value); }

void FieldWriter::Flag(std::string_view name, bool on) {
  if (on) text_.append(" ").append(name);
}

// A trace that starts in the middle of a run can refer to a call that it lacks.
void FieldWriter::Call(std::string_view name, uint64_t number) {
  Field(labels_.Find(number) ? std::string(name) : Format("absent_{}", name), number);
}

void FieldWriter::Field(std::string_view name, const std::string& bytes) {
  if (!bytes.empty()) Put(name, Quoted(bytes));
}

void FieldWriter::Field(std::string_view name, ObjectName object) {
  if (object) Put(name, ToString(object));
}

void FieldWriter::Field(std::string_view name, const std::vector<Range>& ranges) {
  Value list = Value::List({});
  for (const Range range : ranges) {
    list.items.push_back(Value::List({Value::Number(range.offset), Value::Number(range.size)}));
  }
  Put(name, Spell(list));
}

void FieldWriter::Field(std::string_view name, const std::optional<uint64_t>& number) {
  if (number) Put(name, std::to_string(*number));
}

FieldReader::FieldReader(Line& line, const CallLabels& labels) : labels_(labels) {
  while (!line.AtEnd()) {
    const std::string_view name = line.Word("the name of a field");
    const auto [field, added] = fields_.try_emplace(std::string(name));
    if (!added) throw Error(Format("{} is given twice", name));
    if (line.Take("=")) field->second = ReadValue(line);
  }
}

void FieldReader::Flag(std::string_view name, bool& on) {
  known_.emplace_back(name);
  const auto node = fields_.extract(known_.back());
  on = !node.empty();
  if (on && node.mapped()) throw Error(Format("{} takes no value; leave it out to turn it off", name));
}

void FieldReader::Call(std::string_view name, uint64_t& number) {
  Field(Format("absent_{}", name), number);
  known_.pop_back();
  std::optional<uint64_t> label;
  Field(name, label);
  if (!label) return;
  const std::optional<uint64_t> found = labels_.Find(*label);
  if (!found) throw Error(Format("no call above has the number {}", *label));
  number = *found;
}

void FieldReader::Field(std::string_view name, std::string& bytes) {
  bytes = Take(name, Value::Type::kBytes, "a string").value_or(Value{}).bytes;
}

void FieldReader::Field(std::string_view name, ObjectName& object) {
  object = Take(name, Value::Type::kObject, "an object").value_or(Value{}).object;
}

void FieldReader::Field(std::string_view name, std::vector<Range>& ranges) {
  constexpr std::string_view kForm = "a list of [OFFSET, SIZE]";
  const Value list = Take(name, Value::Type::kList, kForm).value_or(Value{});
  for (const Value& pair : list.items) {
    ranges.push_back({pair[0].number, pair[1].number});
    if (pair != Value::List({Value::Number(pair[0].number), Value::Number(pair[1].number)})) Refuse(name, kForm);
    if (ranges.back().end() < ranges.back().offset) throw Error("a range ends beyond 2^64");
  }
}

void FieldReader::Field(std::string_view name, std::optional<uint64_t>& number) {
  const std::optional<Value> value = Take(name, Value::Type::kNumber, "a number");
  number = value ? std::optional(value->number) : std::nullopt;
}

void FieldReader::Finish() const {
  if (fields_.empty()) return;
  throw Error(Format("{} is not a field of this line, which can have {}", Quote(fields_.begin()->first, 40),
                     known_.empty() ? "none" : Join(known_, ", ")));
}

std::optional<Value> FieldReader::Take(std::string_view name, Value::Type type, std::string_view what) {
  known_.emplace_back(name);
  auto node = fields_.extract(known_.back());
  if (node.empty()) return std::nullopt;
  std::optional<Value> value = std::move(node.mapped());
  if (!value || value->type != type) Refuse(name, what);
  return value;
}

void FieldReader::Refuse(std::string_view name, std::string_view what) {
  throw Error(Format("{} must be {}", name, what));
}

}  // namespace cltape::text
