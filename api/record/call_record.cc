#include "cltape/call_record.h"

namespace cltape {

const Value& Value::Null() {
  static const auto* const null = new Value;  // Never destroyed: programs call OpenCL during exit.
  return *null;
}

bool Value::operator==(const Value& other) const {
  return type == other.type && number == other.number && object == other.object && bytes == other.bytes &&
         items == other.items;
}

const Value& Description::operator[](cl_uint query) const {
  for (const Fact& fact : facts) {
    if (fact.query == query) return fact.answer;
  }
  return Value::Null();
}

QueryInfo CallRecord::AnswerInfo() const {
  const FunctionInfo& table = info();
  if (table.Has(Role::kQuery)) return FindQuery(table.Parameter(Role::kQuery).group, (*this)[Role::kQuery].number);
  if (!table.Has(Role::kAnswer)) return {};
  const ParameterInfo& answer = table.Parameter(Role::kAnswer);
  const AnswerType plain = answer.id == Param::kImageFormats ? AnswerType::kImageFormat : AnswerType::kUnknown;
  return {.type = answer.kind == ObjectKind::kNone ? plain : AnswerType::kObject, .array = true, .kind = answer.kind};
}

}  // namespace cltape
