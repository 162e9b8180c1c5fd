#include "analysis/extract/extract_touches.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "language/kernel_signatures.h"
#include "language/lexer.h"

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

// A type's name, a macro or a header can hide the cast.
bool MayCastPointer(std::string_view source) {
  const std::vector<SourceToken> tokens = CodeTokens(source);
  const auto ends_cast = [](const SourceToken& first, const SourceToken& second) {
    return first == "*" && second == ")";
  };
  const auto hides = [](const Directive& line) { return line.name == "define" || line.name.starts_with("include"); };
  return std::ranges::adjacent_find(tokens, ends_cast) != tokens.end() ||
         std::ranges::count(tokens, "typedef", &SourceToken::text) != 0 ||
         std::ranges::any_of(Directives(source), hides);
}

bool OnlyReads(const KernelObject& kernel, uint32_t index) {
  const Signatures* signatures = kernel.parent ? kernel.parent->FindPart<Signatures>() : nullptr;
  if (signatures == nullptr) return false;
  const auto found = signatures->kernels.find(kernel.function_name);
  if (found == signatures->kernels.end() || index >= found->second.size()) return false;
  return found->second[index].IsReadOnly(signatures->keeps_const);
}

Touch MayTouch(Memory& memory, bool reads, bool writes) {
  Touch touch = TouchOf(memory, WholePlace(memory), Access::kReads);
  touch.reads = reads;
  touch.writes = writes;
  return touch;
}

void AddLaunchTouches(const CallRecord& call, const Step& step, const Effects& effects, const ObjectTable& objects,
                      bool checked, std::vector<Touch>& touches, std::vector<ObjectPtr>& reached) {
  std::set<ObjectName> seen;
  std::vector<Memory*> open;
  const auto add = [&](Memory& memory, bool reads, bool writes) {
    touches.push_back(MayTouch(memory, checked || reads, writes));
    if (seen.insert(memory.name).second) open.push_back(&memory);
  };
  for (const ObjectAccess& access : effects.objects) {
    const Use& use = step.uses[access.use];
    const bool by_signature = use.kernel != nullptr && !use.indirect && !step.Named(call, Param::kCommandBuffer) &&
                              access.object->name.kind != ObjectKind::kPipe;
    add(access.memory(), access.reads, access.writes && !(by_signature && OnlyReads(*use.kernel, use.argument)));
  }
  while (!open.empty()) {
    const Pointees* pointees = open.back()->root().FindPart<Pointees>();
    open.pop_back();
    if (pointees == nullptr) continue;
    for (const ObjectName name : pointees->names) {
      const ObjectPtr& object = objects.Find(name);
      Memory* memory = As<Memory>(object);
      if (memory == nullptr || !object->alive() || seen.contains(name)) continue;
      reached.push_back(object);
      add(*memory, (memory->flags & CL_MEM_WRITE_ONLY) == 0, (memory->flags & CL_MEM_READ_ONLY) == 0);
    }
  }
}

}  // namespace

Region WholePlace(const Memory& memory) { return memory.packed().size() != 0 ? memory.packed() : Region::Line(0, 1); }

Touch TouchOf(Memory& memory, const Region& place, Access access) {
  const bool writes = access == Access::kWrites;
  if (const std::optional<Region> in_root = memory.InRoot(place))
    return {memory.root().name, *in_root, !writes, writes, writes};
  Region rows = *memory.RowsInRoot();
  rows.offset += memory.offset_in_root;
  return {memory.root().name, rows, !writes, writes, writes && place.size() == rows.size()};
}

void NoteCode(const TraceReader& trace, const TracedCall& call, const Step& step) {
  const Transfer* source = FindTransfer(call, Purpose::kSource, 0);
  if (IsStored(source) && !step.created.empty()) {
    const std::string text = trace.Read(source->data);
    auto& signatures = step.created[0]->Part<Signatures>();
    signatures.keeps_const = !MayCastPointer(WithLinesJoined(text));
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

std::vector<Touch> TouchesOf(const CallRecord& call, const Step& step, const Effects& effects,
                             const ObjectTable& objects, bool checked, std::vector<ObjectPtr>& reached) {
  std::vector<Touch> touches;
  if (effects.kind == EffectKind::kLaunch) {
    AddLaunchTouches(call, step, effects, objects, checked, touches, reached);
    return touches;
  }
  const Pointees* copied = nullptr;
  std::vector<Memory*> written;
  for (const ObjectAccess& access : effects.objects) {
    if (effects.upload && !access.writes) continue;  // The trace has the bytes that a write takes from SVM.
    Memory& memory = access.memory();
    touches.push_back(access.exact ? TouchOf(memory, access.region, access.writes ? Access::kWrites : Access::kReads)
                                   : MayTouch(memory, true, access.writes));
    if (access.writes) written.push_back(&memory.root());
    if (!access.writes) copied = memory.root().FindPart<Pointees>();
  }
  for (Memory* root : written) {
    if (copied != nullptr) root->Part<Pointees>().names.merge(std::set(copied->names));
  }
  return touches;
}

}  // namespace cltape::extract
