#include "recorder/record/programs/included_files.h"

#include "base/text/text.h"
#include "recorder/data/build_inputs.h"

namespace cltape {

void AddIncludes(TracedCall& record, const Step& step, const ChunkSink& keep, const RecordOptions& options,
                 Notes& notes) {
  const Includes includes = FindIncludes(record, step);
  for (uint32_t i = 0; i < includes.files.size(); ++i) {
    const IncludedFile& file = includes.files[i];
    record.transfers.push_back({.purpose = Purpose::kHeader,
                                .slot = i,
                                .name = file.name,
                                .data = MakeData(file.text, keep),
                                .included_by = file.included_by});
  }
  for (const std::string& target : includes.unresolved) {
    notes.Add(Note::Kind::kLimit,
              Format("a kernel has {}, whose file cltape can't work out; a replay does not check that file",
                     options.no_data ? "an #include" : Quote("#include " + target)));
  }
}

}  // namespace cltape
