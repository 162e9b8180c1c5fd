#include "recorder/data/build_inputs.h"

#include <algorithm>

#include "language/includes.h"

namespace cltape {

Includes FindIncludes(const CallRecord& call, const Step& step, bool unevaluated, const DriverAnswers& answers) {
  const ObjectPtr& program = step.Named(call, Param::kProgram);
  const ProgramSource* source = program ? program->FindPart<ProgramSource>() : nullptr;
  if (source == nullptr || call.info().category != Category::kBuild) return {};
  BuildFiles build(source->text, SplitOptions(call[Role::kOptions].bytes));
  build.answers = answers;
  const Value& headers = call[Param::kInputHeaders];
  for (size_t i = 0; i < headers.items.size(); ++i) {
    const ObjectPtr& header = step.Find(headers[i].object);
    build.Embed(call[Param::kHeaderIncludeNames][i].bytes, header ? header->Part<ProgramSource>().text : "");
  }
  const HeaderSearch search = SearchFolders(unevaluated);
  unevaluated ? FindUnevaluatedIncludes(build, search) : FindIncludes(build, search);

  Includes includes{.unresolved = build.unresolved};
  const bool asks = !unevaluated && FilesDependOnDriver(build);
  for (const std::string& question : build.questions) {
    if (const auto answer = answers.find(question); answer != answers.end()) {
      includes.answers.insert(*answer);
    } else if (asks) {
      includes.questions.push_back(question);
    }
  }
  for (size_t i = build.given; i < build.files.size(); ++i) includes.files.push_back({build.files[i].name, ""});
  for (const HeaderLookup& lookup : build.lookups) {
    const Inclusion inclusion{static_cast<uint32_t>(lookup.from), lookup.header.name, lookup.header.angled};
    for (const size_t found : lookup.found) {
      if (found < build.given) continue;
      IncludedFile& file = includes.files[found - build.given];
      if (!lookup.only_tests && file.text.empty()) file.text = build.files[found].text;
      if (!unevaluated && std::ranges::count(file.included_by, inclusion) == 0) file.included_by.push_back(inclusion);
    }
  }
  return includes;
}

std::vector<Transfer> HeaderTransfers(const Includes& includes, const ChunkSink& keep) {
  std::vector<Transfer> transfers;
  const auto add = [&](const IncludedFile& file) {
    transfers.push_back({.purpose = Purpose::kHeader,
                         .slot = static_cast<uint32_t>(transfers.size()),
                         .name = file.name,
                         .data = MakeData(file.text, keep),
                         .included_by = file.included_by});
  };
  std::ranges::for_each(includes.files, add);
  if (!includes.answers.empty()) add({"", AnswersAsText(includes.answers)});
  return transfers;
}

}  // namespace cltape
