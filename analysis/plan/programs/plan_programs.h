// A plan's programs: their code and options with the user's edits, and the types of their kernels' arguments.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/plan/plan.h"
#include "analysis/plan/programs/plan_headers.h"
#include "model/state/model.h"

namespace cltape::plan {

struct ArgumentType {
  std::string name;
  ElementType type;
  bool read_only = false;
};

struct ProgramCode;

class Programs {
 public:
  Programs(const TraceReader& trace, size_t process, const PlanOptions& options);

  const std::set<std::string>& used_edits() const { return used_; }

  // Gives a call that makes or builds a program its code, headers and options. The result goes to Remember().
  std::shared_ptr<ProgramCode> Prepare(const TracedCall& recorded, const Step& step, Call& call);
  static void Remember(const std::shared_ptr<ProgramCode>& code, const CallRecord& call, const Step& step);

  // A binary that the program fetched stands for its source, which every device can build.
  void NoteBinaries(const TracedCall& query, const ObjectPtr& program);

  ArgumentType TypeOf(const KernelObject& kernel, uint32_t index);

  // What the user said about a key of PlanOptions::types.
  std::optional<ElementType> GivenType(const std::string& key);

 private:
  void FindSwaps(const TracedCall& call, std::map<ObjectName, std::vector<ObjectName>>& inputs);
  std::optional<std::string> Swap(ObjectName program, ProgramCode& code);
  void FindBuilds();
  BuildHeaders HeadersOf(const TracedCall& build, const std::string& source) const;
  std::string SourceForDriver(ObjectName program, ProgramCode& code);
  std::shared_ptr<ProgramCode> Create(const TracedCall& recorded, Call& call);
  std::shared_ptr<ProgramCode> Build(const TracedCall& recorded, const Step& step, Call& call);
  std::vector<BuildOption> Edited(const std::string& text, bool compiles) const;

  struct Candidate {
    std::string kernel;
    bool linked;  // The kernel comes from a link, which has other inputs too.
  };

  const TraceReader& trace_;
  const size_t process_;
  const PlanOptions& options_;
  std::set<std::string> used_;
  std::multimap<ObjectName, Candidate> swaps_;
  std::map<Digest, std::shared_ptr<ProgramCode>> origins_;
  std::map<ObjectName, Data> sources_;
  std::optional<std::multimap<ObjectName, TracedCall>> builds_;  // By the program that they build.
};

}  // namespace cltape::plan
