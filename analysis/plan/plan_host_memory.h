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
  };
  Binding Bind(const TracedCall& recorded, const Step& step, const Effects& effects, Call& call);
  void Accepted(const TracedCall& recorded, const Step& step, const Binding& binding);

 private:
  void BindCreation(const TracedCall& recorded, const Effects& effects, Call& call, Binding& binding);
  void BindTransfer(const TracedCall& recorded, const Effects& effects, Call& call, Binding& binding);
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

  Context& context_;
  std::map<ObjectName, Lent> lent_;  // The blocks of CL_MEM_USE_HOST_PTR, and SVM.
  std::optional<bool> has_snapshots_;
};

// Adds an upload of all of a place, with the bytes that pending reads were to bring.
void PutUpload(Context& context, const CallRecord& call, const Transfer& upload, const Place& place);

// The place of an open mapping.
Place PlaceOf(Memory& memory, const Mapping& mapping);

}  // namespace cltape::plan
