// Values in a text trace: 4, CL_MEM_READ_ONLY, buffer#1, svm#1+64, "text", float{1 2}, [a, b], pointer, null.
//
// How a value is spelled depends on where it stands, but what a spelling means does not.
#pragma once

#include <string>
#include <string_view>

#include "analysis/text/text_syntax.h"
#include "cltape/call_record.h"

namespace cltape::text {

std::string Spell(const Value& value, EnumGroup group = EnumGroup::kNone);
// Bytes are spelled as `type`, or with none as their likeliest.
std::string SpellArgument(const ParameterInfo& parameter, const Value& value, std::string_view type = {});
std::string SpellAnswer(const QueryInfo& query, const Value& value);
Value ReadValue(Line& line);

// A number, or constants joined by "|".
uint64_t ReadNumber(Line& line);

// The type that bytes most likely have: "float", "double", "int" or "hex".
std::string_view LikeliestType(std::string_view bytes);

// "1 2.5 3". Where the bytes can't be written exactly as that type, it becomes "hex".
std::string SpellElements(std::string_view& type, std::string_view bytes);

// The bytes of the elements up to a "}" or the end of the line.
bool IsElementType(std::string_view type);
std::string ReadElements(std::string_view type, Line& line);

}  // namespace cltape::text
