// The forms of clinfo's output. Each reader finds the text of each answer, and one parser turns that to bytes.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/device_description.h"

namespace cltape::sim {

struct AnswerText {
  std::string text;
  size_t line = 0;
};
using AnswerTexts = std::map<cl_uint, AnswerText>;

inline constexpr size_t kMaxClinfoDevices = 256;
inline constexpr size_t kMaxAnswerText = 32 << 10;

// The text as a terminal or a browser showed it, with "\n" for each end of a line. Throws Error.
std::string ClinfoText(const std::string& bytes);

// Calls visit(line, number) until that returns false. A line that a terminal has broken comes whole.
void ForEachClinfoLine(std::string_view text, const std::function<bool(std::string_view, size_t)>& visit);

// Without indentation, marks of a quote, a comment or a list, a line's number or time, and a tag such as "[NV/0]".
std::string_view WithoutMargin(std::string_view line);

// Adds a line to a list of extensions, if an editor has wrapped that. `after_gap`: it is not the very next line.
bool ContinueExtensions(AnswerText& list, std::string_view line, bool after_gap);

// The platforms are described first. Then each is named again, in the same order, above its devices: this gives the
// one that is `named` its description.
void JoinPlatformList(std::vector<AnswerTexts>& described, AnswerTexts& named);

// Each device comes with its platform's answers. They stop after one device too many, and throw Error.
std::vector<AnswerTexts> ReadClinfoLines(std::string_view text);  // Plain or --raw.
std::vector<AnswerTexts> ReadClinfoJson(std::string_view text);
std::vector<AnswerTexts> ReadAmdClinfo(std::string_view text);

// The labels of the plain form, with the spellings of older versions.
struct ClinfoLabel {
  std::string_view text;
  std::array<cl_uint, 3> queries;  // Several for a line such as "16384x16384 pixels".
};
std::span<const ClinfoLabel> ClinfoLabels();

// The query that --raw and --json call so; 0 if it is not known.
cl_uint RawQuery(std::string_view name);

// Throws Error if it is over kMaxAnswerText.
void RequireShort(const AnswerText& answer);

// Null if the query has its text already. Throws Error if that is another one.
AnswerText* AddAnswerText(AnswerTexts& texts, cl_uint query, AnswerText answer);

// Leaves out the answers that the driver refused. Throws Error for a core answer that is not of its type.
DeviceDescription ParseAnswers(const AnswerTexts& texts);

// The value of a constant in --raw ("CL_FP_DENORM") or in plain words ("Denormals").
std::optional<uint64_t> ConstantNamed(EnumGroup group, std::string_view name);

// With one space between words, and none around them.
std::string Squeezed(std::string_view text);

}  // namespace cltape::sim
