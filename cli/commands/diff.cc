// cltape diff: compares two traces by the rules of replay.
#include <iostream>

#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/setting_options.h"
#include "cli/output/comparison_text.h"
#include "cli/output/trace_json.h"
#include "cltape/comparison.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

const char* NameOf(Difference::Kind kind) {
  return kind == Difference::Kind::kCalls ? "calls" : kind == Difference::Kind::kInput ? "input" : "output";
}

Json CallOrNull(uint64_t call) { return call != 0 ? Json(call) : Json(); }

void PrintJson(const Comparison& comparison, bool complete) {
  Json differences = Json::array();
  for (const Difference& difference : comparison.differences) {
    differences.push_back({{"kind", NameOf(difference.kind)},
                           {"process", difference.process + 1},
                           {"first_call", CallOrNull(difference.first_call)},
                           {"second_call", CallOrNull(difference.second_call)},
                           {"text", TextOf(difference)}});
  }
  const Json report = {{"equal", comparison.equal() && complete},
                       {"complete", complete},
                       {"counts",
                        {{"calls", comparison.call_differences},
                         {"input", comparison.input_differences},
                         {"output", comparison.output_differences}}},
                       {"unchecked_bytes", comparison.unchecked_bytes},
                       {"differences", differences}};
  std::cout << JsonText(report, 2) << '\n';
}

void PrintText(const Comparison& comparison) {
  for (const Difference& difference : comparison.differences) std::cout << TextOf(difference) << '\n';
  std::cout << Summary(comparison);
  if (comparison.unchecked_bytes != 0) std::cout << "; " << Plural(comparison.unchecked_bytes, "byte") << " unchecked";
  std::cout << '\n';
}

}  // namespace

int DiffCommand(CommandLine& command) {
  std::string first_path;
  std::string second_path;
  SettingOptions options{setting::kDiff};
  bool json = false;
  command.Parse(options.AddTo(
      {.details = Format(
           "{}\n\nThe exit status is 0 if the traces are equal, and 3 if they differ or one is not whole.", kRulesHelp),
       .options = {{"A", "", &first_path, "The earlier trace", kRequired},
                   {"B", "", &second_path, "The later trace", kRequired},
                   {"--json", "", &json, "Print JSON"}}}));

  const Comparison comparison = CompareTraces(first_path, second_path, options.Read().ignore);
  // Equal data is known by its hashes, so the comparison has not read all of it.
  const TraceReader first(first_path);
  const TraceReader second(second_path);
  const Integrity first_integrity = first.Check();
  const Integrity second_integrity = second.Check();
  const bool complete =
      first_integrity.state == Integrity::State::kComplete && second_integrity.state == Integrity::State::kComplete;
  json ? PrintJson(comparison, complete) : PrintText(comparison);
  RequireComplete(first, first_integrity);
  RequireComplete(second, second_integrity);
  return comparison.equal() ? kExitOk : kExitFinding;
}

}  // namespace cltape::cli
