// cltape diff: compares two traces by the rules of replay.
#include <iostream>
#include <nlohmann/json.hpp>

#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/setting_options.h"
#include "cli/output/comparison_text.h"
#include "cltape/comparison.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

using Json = nlohmann::ordered_json;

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
  // Kernel source and file names need not be UTF-8.
  std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void PrintText(const Comparison& comparison) {
  for (const Difference& difference : comparison.differences) std::cout << TextOf(difference) << '\n';
  std::cout << Summary(comparison);
  if (comparison.unchecked_bytes != 0) std::cout << "; " << Plural(comparison.unchecked_bytes, "byte") << " unchecked";
  std::cout << '\n';
}

class DiffCommand final : public Subcommand {
 public:
  Usage Describe() override {
    return options_.AddTo(
        {.name = "diff",
         .summary = "Compare two traces by the rules of replay",
         .details =
             Format("{}\n\nThe exit status is 0 if the traces are equal, and 3 if they differ or one is not whole.",
                    kRulesHelp),
         .options = {{.names = "A", .target = &first_, .help = "The earlier trace", .required = true},
                     {.names = "B", .target = &second_, .help = "The later trace", .required = true},
                     {.names = "--json", .target = &json_, .help = "Print JSON"}}});
  }

  int Run() override {
    const Comparison comparison = CompareTraces(first_, second_, options_.Read().ignore);
    // Equal data is known by its hashes, so the comparison has not read all of it.
    const TraceReader first(first_);
    const TraceReader second(second_);
    const Integrity first_integrity = first.Check();
    const Integrity second_integrity = second.Check();
    const bool complete =
        first_integrity.state == Integrity::State::kComplete && second_integrity.state == Integrity::State::kComplete;
    json_ ? PrintJson(comparison, complete) : PrintText(comparison);
    RequireComplete(first, first_integrity);
    RequireComplete(second, second_integrity);
    return comparison.equal() ? kExitOk : kExitFinding;
  }

 private:
  std::string first_;
  std::string second_;
  SettingOptions options_{setting::kDiff};
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> NewDiff() { return std::make_unique<DiffCommand>(); }

}  // namespace cltape::cli
