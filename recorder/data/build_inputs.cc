#include "recorder/data/build_inputs.h"

#include <algorithm>

#include "language/includes.h"

namespace cltape {

Includes FindIncludes(const CallRecord& call, const Step& step, bool unevaluated) {
  const ObjectPtr& program = step.Named(call, Param::kProgram);
  const ProgramSource* source = program ? program->FindPart<ProgramSource>() : nullptr;
  if (source == nullptr || call.info().category != Category::kBuild) return {};
  BuildFiles build(source->text, SplitOptions(call[Role::kOptions].bytes));
  const Value& headers = call[Param::kInputHeaders];
  for (size_t i = 0; i < headers.items.size(); ++i) {
    const ObjectPtr& header = step.Find(headers[i].object);
    build.Embed(call[Param::kHeaderIncludeNames][i].bytes, header ? header->Part<ProgramSource>().text : "");
  }
  const HeaderSearch search = SearchFolders(unevaluated);
  unevaluated ? FindUnevaluatedIncludes(build, search) : FindIncludes(build, search);

  Includes includes{.unresolved = std::move(build.unresolved)};
  for (size_t i = build.given; i < build.files.size(); ++i)
    includes.files.push_back({std::move(build.files[i].name), std::move(build.files[i].text)});
  for (const HeaderLookup& lookup : build.lookups) {
    const Inclusion inclusion{static_cast<uint32_t>(lookup.from), lookup.header.name, lookup.header.angled};
    for (const size_t file : lookup.found) {
      if (file < build.given) continue;
      std::vector<Inclusion>& included_by = includes.files[file - build.given].included_by;
      if (std::ranges::count(included_by, inclusion) == 0) included_by.push_back(inclusion);
    }
  }
  return includes;
}

}  // namespace cltape
