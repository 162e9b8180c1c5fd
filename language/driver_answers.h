// What a driver's preprocessor makes of conditions on its own macros, and a source that finds that out.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "language/build_options.h"

namespace cltape {

// None if it depends on the driver, or can't be worked out.
using Truth = std::optional<bool>;

// By the question, which is a condition such as "defined(_WIN32)" or "__OPENCL_VERSION__ >= 200".
using DriverAnswers = std::map<std::string, bool>;

// A line for each: 1 or 0, a space, and the question. Other lines are skipped.
std::string AnswersAsText(const DriverAnswers& answers);
DriverAnswers ParseAnswers(std::string_view text);

// A source that has a kernel for each question whose answer is yes. Unlike an #error or a #warning, that shows nothing
// to the user, and needs no reading of a build log.
std::string ProbeSource(const std::vector<std::string>& questions);

// Those of a build that can change the driver's macros, or the files that it finds if a question is about one.
std::string ProbeOptions(std::vector<BuildOption> options, const std::vector<std::string>& questions);

// From the names of the kernels that the source gave. A backend that lists kernels without preprocessing gives none.
std::vector<Truth> ProbeAnswers(size_t questions, const std::vector<std::string>& kernels);

}  // namespace cltape
