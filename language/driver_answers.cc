#include "language/driver_answers.h"

#include <algorithm>
#include <set>

#include "base/text/parse.h"
#include "base/text/text.h"

namespace cltape {
namespace {

constexpr const char* kAlwaysKernel = "cltape_always";
constexpr const char* kNeverKernel = "cltape_never";

std::string KernelOfQuestion(size_t index) { return Format("cltape_yes_{}", index); }

bool IsAboutFile(const std::string& question) { return question.starts_with("__has_include"); }

std::string KernelIf(const std::string& condition, const std::string& name) {
  return Format("#if {}\n__kernel void {}(__global int* cltape_out) {{ *cltape_out = 1; }}\n#endif\n", condition, name);
}

}  // namespace

std::string AnswersAsText(const DriverAnswers& answers) {
  std::string text;
  for (const auto& [question, holds] : answers) text += Format("{} {}\n", holds ? 1 : 0, question);
  return text;
}

DriverAnswers ParseAnswers(std::string_view text) {
  DriverAnswers answers;
  for (const std::string_view line : SplitAt(text, '\n')) {
    if (line.starts_with("0 ") || line.starts_with("1 ")) answers.emplace(line.substr(2), line[0] == '1');
  }
  return answers;
}

std::string ProbeSource(const std::vector<std::string>& questions) {
  std::string source = KernelIf("1", kAlwaysKernel) + KernelIf("0", kNeverKernel);
  for (size_t i = 0; i < questions.size(); ++i) {
    const std::string kernel = KernelIf(questions[i], KernelOfQuestion(i));
    source += IsAboutFile(questions[i]) ? "#ifdef __has_include\n" + kernel + "#endif\n" : kernel;
  }
  return source;
}

std::string ProbeOptions(std::vector<BuildOption> options, const std::vector<std::string>& questions) {
  // A program's own macros could break the probe. They and its folders differ from build to build, which would make it
  // miss the driver's cache.
  const bool seeks_files = std::ranges::any_of(questions, IsAboutFile);
  std::erase_if(options, [&](const BuildOption& option) {
    if (option.name == "-D" || option.name == "-U")
      return !option.value.starts_with('_') && !option.value.starts_with("cl_");
    return option.name == "-include" || (option.name == "-I" && !seeks_files);
  });
  options.insert(options.begin(), {"-w", "", "-w"});
  return JoinOptions(options);
}

std::vector<Truth> ProbeAnswers(size_t questions, const std::vector<std::string>& kernels) {
  const std::set<std::string> names(kernels.begin(), kernels.end());
  std::vector<Truth> answers(questions);
  if (!names.contains(kAlwaysKernel) || names.contains(kNeverKernel)) return answers;
  for (size_t i = 0; i < questions; ++i) answers[i] = names.contains(KernelOfQuestion(i));
  return answers;
}

}  // namespace cltape
