#include "engine/run/fault.h"

#include <algorithm>

#include "base/text/text.h"

namespace cltape::engine {
namespace {

class Describer {
 public:
  Describer(const Scene& scene, const Fault& fault)
      : scene_(scene),
        fault_(fault),
        site_(scene.kernel.facts.sites[fault.by.site]),
        variable_(fault.object != nullptr ? fault.object->variable : fault.variable),
        name_(NameOf(scene, fault.object, fault.variable, true)),
        finding_{.kind = fault.kind, .kernel = scene.kernel.name, .count = fault.count} {}

  Finding Run() && {
    using enum FindingKind;
    const SourceLine line = scene_.kernel.LineOf(fault_.by.site);
    // Some bugs are those of an object, and the others those of a line.
    const bool of_object = fault_.kind == kSameImage || fault_.kind == kWriteToReadOnly ||
                           fault_.kind == kReadOfWriteOnly || fault_.kind == kNullPointer || fault_.kind == kDivergence;
    finding_.bug = BugOf(fault_.kind, fault_.kind == kRace ? SharedName()
                                      : of_object          ? NameOf(scene_, fault_.object, fault_.variable, false)
                                                           : Format("{}:{}", line.file, line.number));
    switch (fault_.kind) {
      case kUndefined:
        return Undefined();
      case kRace:
        Race();
        break;
      case kDivergence:
        Divergence();
        break;
      case kUnawaitedCopy:
        UnawaitedCopy();
        break;
      case kEndless:
        Tell(Format("a work-group has not ended after {} s of processor time, so the launch is stopped",
                    std::chrono::duration<double>(scene_.launch.time_limit).count()),
             "Check the loop's condition. No work-item may wait for another but at a barrier. If it just needs "
             "longer, raise --kernel-timeout (kernel_timeout).");
        AddRow(fault_.by, "is at");
        break;
      case kOther:
        Tell(fault_.detail, "OpenCL C leaves that undefined, so change this line or what it is given.");
        AddRow(fault_.by, "is at");
        break;
      default:
        Access();
    }
    return std::move(finding_);
  }

 private:
  void Tell(std::string fact, std::string cure) {
    finding_.fact = std::move(fact);
    finding_.cure = std::move(cure);
  }

  std::string BugOf(FindingKind kind, const std::string& name) const {
    return Format("{} {} {} {}", static_cast<int>(kind), scene_.kernel.program.identity(), scene_.kernel.name, name);
  }

  bool SharesMemory(const View& view) const {
    return view.number == fault_.object->number || (view.storage != nullptr && view.storage == fault_.object->storage);
  }

  // The same for all arguments over one memory.
  std::string SharedName() const {
    return NameOf(scene_, &*std::ranges::find_if(scene_.views, [&](const View& view) { return SharesMemory(view); }),
                  nullptr, false);
  }

  static std::string_view Verb(const Fault::Party& party) {
    return party.use == cell::kWrite ? "writes" : party.use == cell::kAtomic ? "updates" : "reads";
  }

  bool IsCopy(const Fault::Party& party) const { return party.item >= scene_.group_size; }

  // By its global id.
  std::string Who(const Fault::Party& party) const {
    if (IsCopy(party)) return "the async copy";
    if (!party.same_group) return "another group";
    const Launch& launch = scene_.launch;
    Triple group = {};
    Triple id = {};
    for (uint64_t axis = 0, groups = party.group, items = party.item.value_or(0); axis < id.size(); ++axis) {
      group[axis] = groups % scene_.groups[axis];
      const uint64_t first = group[axis] * launch.local[axis];
      const uint64_t size = std::min(launch.local[axis], launch.global[axis] - first);
      id[axis] = launch.offset[axis] + first + items % size;
      groups /= scene_.groups[axis];
      items /= size;
    }
    return party.item ? Format("item ({},{},{})", id[0], id[1], id[2])
                      : Format("an item of group ({},{},{})", group[0], group[1], group[2]);
  }

  void AddRow(const Fault::Party& party, std::string_view verb) {
    const Kernel& kernel = scene_.kernel;
    const Site& site = kernel.facts.sites[party.site];
    finding_.rows.push_back({Format("{} {}", Who(party), verb), kernel.LineOf(party.site)});
    if (site.caller != site.location)
      finding_.rows.push_back(
          {"called from", kernel.program.LineAt(kernel.facts.locations[site.caller], kernel.name), false});
  }

  uint64_t ElementSize() const { return variable_ != nullptr ? variable_->element : 1; }
  uint64_t ObjectSize() const { return fault_.object != nullptr ? fault_.object->size : variable_->size; }

  // `local "tile"[64]`
  std::string Element() const {
    if (!fault_.detail.empty()) return Format("{} of {}", fault_.detail, name_);
    if (fault_.object == nullptr && variable_ == nullptr)
      return Format("address {:#x}", static_cast<uint64_t>(fault_.offset));
    const auto element = static_cast<int64_t>(ElementSize());
    if (ObjectSize() == ElementSize() && fault_.offset == 0 && !IsGlobal()) return name_;
    const bool whole = fault_.offset % element == 0 && fault_.size <= ElementSize() && variable_ != nullptr;
    if (!whole) return Format("{} at offset {} of {}", Plural(fault_.size, "byte"), fault_.offset, name_);
    const std::string plain = NameOf(scene_, fault_.object, fault_.variable, false);
    return Format("{}[{}]{}", plain, fault_.offset / element, name_.substr(plain.size()));
  }

  bool IsGlobal() const { return fault_.object != nullptr && fault_.object->memory != nullptr; }
  bool IsImage() const { return IsGlobal() && fault_.object->memory->image; }

  void OutOfBounds(std::string_view verb) {
    if (IsImage()) {
      const Triple size = fault_.object->memory->image->Extent();
      return Tell(Format("it {} {}, which has {}x{}x{}", verb, Element(), size[0], size[1], size[2]),
                  site_.operation == Operation::kWritePixel
                      ? "Check the work size, and the coordinates against the image's size."
                      : "Check the coordinates, or use a sampler with CLK_ADDRESS_CLAMP_TO_EDGE or CLK_ADDRESS_CLAMP.");
    }
    constexpr const char* kCure = "Check the index against the size, also in the first and the last work-items.";
    if (fault_.object == nullptr && variable_ == nullptr)
      return Tell(Format("it {} {}, which is outside {}", verb, fault_.detail.empty() ? Element() : fault_.detail,
                         fault_.detail.empty() ? "all of its memory" : "the vector"),
                  kCure);
    const std::string elements = ElementSize() > 1 && ObjectSize() % ElementSize() == 0
                                     ? Plural(ObjectSize() / ElementSize(), "element") + ", "
                                     : "";
    Tell(Format("it {} {}, which has {}{}", verb, Element(), elements, Plural(ObjectSize(), "byte")), kCure);
  }

  void Access() {
    using enum FindingKind;
    const std::string_view verb = Verb(fault_.by);
    AddRow(fault_.by, verb);
    if (fault_.kind == kOutOfBounds) return OutOfBounds(verb);
    if (fault_.kind == kMisaligned) {
      const bool lanes = site_.skew != 0 || 2 * fault_.size <= site_.alignment;
      return Tell(Format("it {} {} at offset {} of {}, an address that is no multiple of {}", verb,
                         lanes ? "part of a vector" : Plural(fault_.size, "byte"), fault_.offset - site_.skew, name_,
                         site_.alignment),
                  "A pointer must be aligned for its type. Use vloadn and vstoren, or pad the data.");
    }
    if (fault_.kind == kNullPointer) {
      return Tell(
          Format("it {} through {}", verb, fault_.object != nullptr ? name_ + ", which is null" : "a null pointer"),
          "Give it memory, or test the pointer first.");
    }
    if (fault_.kind == kFreed)
      return Tell(Format("it {} {}, which was freed", verb, Element()), "Free it only after the kernel has ended.");
    if (fault_.kind == kUnnamedSvm) {
      return Tell(Format("it follows a pointer to {}, which is not among its arguments", Element()),
                  "Name it in clSetKernelExecInfo(CL_KERNEL_EXEC_INFO_SVM_PTRS); unified shared memory in "
                  "_USM_PTRS_INTEL, and a buffer in _DEVICE_PTRS_EXT.");
    }
    if (fault_.kind == kSameImage) {
      finding_.explains = {BugOf(kRace, SharedName())};
      return Tell(Format("{} is write-only, and the same image as the read-only {}", name_, fault_.detail),
                  "Write to a second image. A GPU reads images through a cache that its writes don't reach.");
    }
    const bool constant = fault_.object->space == Space::kConstant;
    Tell(Format("it {} {}, which is {}", verb, Element(),
                constant                          ? "constant memory"
                : fault_.kind == kWriteToReadOnly ? "CL_MEM_READ_ONLY"
                                                  : "CL_MEM_WRITE_ONLY"),
         constant ? "Pass it as global memory." : "Make it CL_MEM_READ_WRITE.");
  }

  Finding Undefined() {
    Finding explained = scene_.origins[fault_.origin].Explain();
    const std::string_view use = site_.operation == Operation::kBranch  ? "branches on"
                                 : site_.operation == Operation::kPrint ? "prints"
                                                                        : "indexes with";
    AddRow(fault_.by, site_.operation == Operation::kPrint ? use : use.substr(0, use.find(' ')));
    for (Finding::Row& row : explained.rows) {
      row.guilty &= explained.kernel == finding_.kernel;
      if (row.line != finding_.rows.front().line) finding_.rows.push_back(row);
    }
    finding_.kind = explained.kind;
    finding_.bug = explained.bug;
    Tell(Format("it {} a value that {}{}", use, explained.fact,
                explained.kernel != finding_.kernel ? Format(", in kernel {}", Quote(explained.kernel)) : ""),
         explained.cure);
    return std::move(finding_);
  }

  void Race() {
    const Fault::Party& other = *fault_.other;
    const bool across = !other.same_group || other.group != fault_.by.group;
    const bool both_write = other.use == cell::kWrite && fault_.by.use == cell::kWrite;
    for (const View& view : scene_.views) {
      if (SharesMemory(view)) finding_.explains.push_back(UndefinedBug(scene_, &view, nullptr));
    }
    finding_.may_cause = BugOf(FindingKind::kDivergence, "");
    AddRow(other, Verb(other));
    AddRow(fault_.by, Verb(fault_.by));
    if ((IsCopy(other) || IsCopy(fault_.by)) && !across) {
      finding_.kind = FindingKind::kUnawaitedCopy;
      return Tell(Format("{} is used while an async copy may use it", Element()),
                  "Put a barrier before the copy, and call wait_group_events before its memory is used again.");
    }
    if (other.use >= cell::kAtomic && fault_.by.use >= cell::kAtomic) {
      return Tell(Format("two {} use {} with atomics whose scope doesn't include both",
                         across ? "groups" : "work-items", Element()),
                  Format("Give them memory_scope_{}.", across ? "device" : "work_group"));
    }
    if ((other.use == cell::kAtomic) != (fault_.by.use == cell::kAtomic) && other.use != cell::kWrite &&
        fault_.by.use != cell::kWrite) {
      return Tell(Format("a work-item reads {} with no atomic, while another updates it", Element()),
                  "Read it with an atomic too, such as atomic_or(p, 0), or after a barrier or in a later launch.");
    }
    if (across) {
      Tell(Format("work-items of two groups use {}, and nothing orders groups", Element()),
           "Give each work-item its own element, use atomics for every access, or split the kernel into two "
           "launches. A barrier or a mem_fence doesn't order groups.");
      return MentionLocks();
    }
    Tell(Format("two work-items use {} with no barrier between them", Element()),
         Format("Put barrier({}) between them, or {}. Items don't run in lockstep on every GPU.",
                IsImage()    ? "CLK_IMAGE_MEM_FENCE"
                : IsGlobal() ? "CLK_GLOBAL_MEM_FENCE"
                             : "CLK_LOCAL_MEM_FENCE",
                both_write ? "let only one write" : "use atomics"));
    if (scene_.kernel.facts.has_sub_group_barriers)
      finding_.cure += " A sub_group_barrier orders only its own sub-group.";
    MentionLocks();
  }

  // An exchange may be meant as a lock or a flag.
  void MentionLocks() {
    const KernelFacts& facts = scene_.kernel.facts;
    const auto exchanges = [](const Site& site) {
      return site.operation == Operation::kExchange || site.operation == Operation::kCompareExchange;
    };
    if (!facts.orders && std::ranges::none_of(facts.sites, exchanges)) return;
    finding_.cure +=
        " An atomic lock or flag guards other memory only with memory_order_acquire and memory_order_release, at a "
        "scope that includes both work-items. A fence guards only the memory that its flags name.";
  }

  void Divergence() {
    for (const View& view : scene_.views) {
      if (view.space == Space::kLocal) finding_.explains.push_back(UndefinedBug(scene_, &view, nullptr));
    }
    if (!fault_.detail.empty()) {
      AddRow(fault_.by, "is at");
      return Tell(fault_.detail, "All work-items of a group must make each async copy, with the same arguments.");
    }
    const Fault::Party& other = *fault_.other;
    AddRow(fault_.by, "waits at");
    if (other.site != kEnded) AddRow(other, "waits at");
    Tell(Format("not all work-items of a {} reach {}: {} {}", site_.of_sub_group ? "sub-group" : "group",
                site_.collective < Collective::kBroadcast ? "a barrier" : "a collective function", Who(other),
                other.site == kEnded ? "has ended" : "is at another one"),
         Format("Let every work-item reach the same {}, and guard only the work between them.",
                site_.collective == Collective::kNone ? "barriers" : "calls"));
  }

  void UnawaitedCopy() {
    finding_.rows.push_back({"started", scene_.kernel.LineOf(fault_.by.site)});
    Tell(Format("it ends with no wait for its async copy to {}", name_), "Pass the copy's event to wait_group_events.");
  }

  const Scene& scene_;
  const Fault& fault_;
  const Site& site_;
  const Variable* variable_;
  const std::string name_;
  Finding finding_;
};

}  // namespace

std::string NameOf(const Scene& scene, const View* view, const Variable* variable, bool with_label) {
  constexpr std::array kSpaces = {"private", "global", "constant", "local"};
  if (view != nullptr) variable = view->variable;
  const Memory* memory = view != nullptr ? view->memory : nullptr;
  if (variable == nullptr) return memory == nullptr ? "" : with_label ? memory->label : "memory behind a pointer";
  const bool is_argument = view != nullptr && view->number < scene.launch.arguments.size();
  const char* space = kSpaces.at(static_cast<size_t>(variable->space));
  if (variable->name.empty()) return Format("a {} value with no name", space);
  return Format("{} {}{}",
                !is_argument                       ? space
                : variable->space == Space::kLocal ? "local argument"
                                                   : "argument",
                Quote(variable->name),
                with_label && memory != nullptr && is_argument ? Format(" ({})", memory->label) : "");
}

std::string UndefinedBug(const Scene& scene, const View* view, const Variable* variable) {
  return Format("undefined {} {} {} {}", scene.kernel.program.identity(), scene.kernel.name,
                NameOf(scene, view, variable, false), variable != nullptr ? variable->declared.line : 0);
}

Finding Describe(const Scene& scene, const Fault& fault) { return Describer(scene, fault).Run(); }

}  // namespace cltape::engine
