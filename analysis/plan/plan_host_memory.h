// The program's memory in a plan: where each upload is put, and when each download is checked.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/plan/plan_context.h"
#include "model/effects/effects.h"

namespace cltape::plan {

class HostMemory {
 public:
  explicit HostMemory(Context& context) : context_(context) {}

  // Gives a call its host memory, and adds the uploads. The result goes to Accepted().
  struct Binding {
    Area area = 0;
    uint64_t size = 0;
    bool marked = false;
    std::optional<Check> check;
    uint64_t staged_by = 0;  // The read whose Staging it uses.
  };
  Binding Bind(const TracedCall& recorded, const Step& step, const Effects& effects, Call& call);
  void Accepted(const TracedCall& recorded, const Step& step, const Binding& binding);

 private:
  void FillSharedSource(const TracedCall& recorded, const Step& step, const Effects& effects);
  void BindCreation(const TracedCall& recorded, const Effects& effects, Call& call, Binding& binding);
  void BindTransfer(const TracedCall& recorded, const Effects& effects, Call& call, Binding& binding);
  bool BindToStaging(const TracedCall& recorded, const Region& source, Call& call, Binding& binding);
  void Release(Area block, uint64_t staged_by);
  void BindUnmap(const TracedCall& recorded, const Step& step, Call& call);
  void Created(const TracedCall& recorded, const ObjectPtr& object, const Binding& binding);
  void Mapped(const TracedCall& recorded, const Step& step, Area area);
  void Fill(const TracedCall& recorded, const Place& place);
  void Expect(const TracedCall& recorded, const CommandPtr& command, Check check);
  bool ReadsForSnapshots();

  struct Lent {
    Area block;
    std::vector<CommandPtr> users;
  };

  // The block of a pending read, with margins for a write that sends more than the read fills.
  struct Staging {
    Area block;
    uint64_t offset;  // Of the read's first byte.
    uint64_t users = 1;
    bool margins_taken = false;
  };

  Context& context_;
  std::map<uint64_t, Staging> staging_;  // By the read's call.
  uint64_t pinned_ = 0;                  // How many mappings and host_ptrs there are.
  std::map<ObjectName, Lent> lent_;      // The blocks of CL_MEM_USE_HOST_PTR, and SVM.
  std::optional<bool> has_snapshots_;
};

// Adds an upload of all of a place, with the bytes that pending reads were to bring, except at `skipped`.
void PutUpload(Context& context, const CallRecord& call, const Transfer& upload, const Place& place,
               const Ranges& skipped = {});

// The place of an open mapping.
Place PlaceOf(Memory& memory, const Mapping& mapping);

}  // namespace cltape::plan
