#include "analysis/extract/extract_touches.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "language/kernel_signatures.h"
#include "model/effects/host_access.h"

namespace cltape::extract {
namespace {

// Kept with a program.
struct Signatures {
  std::map<std::string, std::vector<KernelParameter>> kernels;
  bool keeps_const = false;  // Its text has no cast that could take the const from a pointer.
};

// Kept with the owner of memory: the SVM that its bytes have pointed to.
struct Pointees {
  std::set<ObjectName> names;
};

bool MayCastPointer(std::string_view text) {
  char last = 0;
  for (const char c : text) {
    if (last == '*' && c == ')') return true;
    if (c > ' ') last = c;
  }
  return text.find("define") != std::string_view::npos || text.find("typedef") != std::string_view::npos ||
         text.find("include") != std::string_view::npos;
}

bool OnlyReads(const KernelObject& kernel, uint32_t index) {
  const Signatures* signatures = kernel.parent ? kernel.parent->FindPart<Signatures>() : nullptr;
  if (signatures == nullptr) return false;
  const auto found = signatures->kernels.find(kernel.function_name);
  if (found == signatures->kernels.end() || index >= found->second.size()) return false;
  const KernelParameter& parameter = found->second[index];
  return parameter.address == CL_KERNEL_ARG_ADDRESS_CONSTANT || parameter.access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
         (signatures->keeps_const && (parameter.qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0);
}

Touch MayTouch(Memory& memory, bool reads, bool writes) {
  Touch touch = TouchOf(memory, WholePlace(memory), Access::kReads);
  const bool pipe = memory.name.kind == ObjectKind::kPipe;  // Reading one changes it.
  touch.reads = reads || pipe;
  touch.writes = writes || pipe;
  return touch;
}

void AddLaunchTouches(const KernelObject& kernel, const ObjectTable& objects, bool checked, std::vector<Touch>& touches,
                      std::vector<ObjectPtr>& reached) {
  std::set<ObjectName> seen;
  std::vector<Memory*> open;
  const auto add = [&](const ObjectPtr& object, bool only_reads) {
    Memory* memory = As<Memory>(object);
    if (memory == nullptr) return;
    touches.push_back(MayTouch(*memory, checked || (memory->flags & CL_MEM_WRITE_ONLY) == 0,
                               !only_reads && (memory->flags & CL_MEM_READ_ONLY) == 0));
    if (seen.insert(memory->name).second) open.push_back(memory);
  };
  for (const auto& [index, argument] : kernel.arguments) {
    for (const ObjectPtr& object : argument.objects) add(object, OnlyReads(kernel, index));
  }
  for (const ObjectPtr& object : kernel.indirect) add(object, false);
  while (!open.empty()) {
    const Pointees* pointees = open.back()->root().FindPart<Pointees>();
    open.pop_back();
    if (pointees == nullptr) continue;
    for (const ObjectName name : pointees->names) {
      const ObjectPtr& object = objects.Find(name);
      if (!object || !object->alive() || seen.contains(name)) continue;
      reached.push_back(object);
      add(object, false);
    }
  }
}

}  // namespace

Region WholePlace(const Memory& memory) {
  if (!memory.image) return Region::Line(0, std::max<uint64_t>(memory.size, 1));
  return memory.image->Pixels({}, memory.image->Extent(), 0, 0).value_or(Region::Line(0, 1));
}

Touch TouchOf(Memory& memory, const Region& place, Access access) {
  const bool writes = access == Access::kWrites;
  Touch touch{memory.root().name, place, !writes, writes, writes};
  if (memory.image && !memory.root().image) {
    // Its rows lie in a buffer, with that buffer's pitch.
    touch.overwrites &= place.size() == WholePlace(memory).size();
    touch.region = memory.image->Whole().value_or(place);
  }
  touch.region.offset += memory.offset_in_root;
  return touch;
}

void NoteCode(const TraceReader& trace, const TracedCall& call, const Step& step) {
  const Transfer* source = FindTransfer(call, Purpose::kSource, 0);
  if (IsStored(source) && !step.created.empty()) {
    const std::string text = trace.Read(source->data);
    auto& signatures = step.created[0]->Part<Signatures>();
    signatures.keeps_const = !MayCastPointer(text);
    for (KernelSignature& kernel : FindKernels(text)) {
      if (kernel.certain) signatures.kernels[kernel.name] = std::move(kernel.parameters);
    }
  }
  const ObjectPtr& program = step.Named(call, Param::kProgram);
  const std::string& options = call[Role::kOptions].bytes;
  if (program && (options.find('*') != std::string::npos || options.find("-include") != std::string::npos)) {
    program->Part<Signatures>().keeps_const = false;
  }
}

void NotePointers(Memory& memory, const Transfer& transfer) {
  for (const auto* relocations : {&transfer.relocations, &transfer.baseline_relocations}) {
    for (const Relocation& relocation : *relocations) memory.root().Part<Pointees>().names.insert(relocation.target);
  }
}

std::vector<Touch> TouchesOf(const CallRecord& call, const Step& step, const ObjectTable& objects, bool checked,
                             std::vector<ObjectPtr>& reached) {
  std::vector<Touch> touches;
  if (const KernelObject* kernel = As<KernelObject>(step.Named(call, Param::kKernel))) {
    AddLaunchTouches(*kernel, objects, checked, touches, reached);
    return touches;
  }
  const Pointees* copied = nullptr;
  std::vector<Memory*> written;
  for (const Use& use : step.uses) {
    Memory* memory = As<Memory>(use.object);
    if (memory == nullptr) continue;
    // The host side of a read can be SVM.
    const bool receives = use.position == call.info().Position(Param::kPtr) && Download(call, step);
    if (receives) touches.push_back(MayTouch(*memory, false, true));
    if (use.access == Access::kNames) continue;
    const std::optional<Region> place = TouchedRegion(call, use);
    touches.push_back(place ? TouchOf(*memory, *place, use.access)
                            : MayTouch(*memory, true, use.access == Access::kWrites));
    if (use.access == Access::kWrites) written.push_back(&memory->root());
    if (use.access == Access::kReads) copied = memory->root().FindPart<Pointees>();
  }
  for (Memory* root : written) {
    if (copied != nullptr) root->Part<Pointees>().names.merge(std::set(copied->names));
  }
  return touches;
}

}  // namespace cltape::extract
