#include "simulator/hazards/host_ptr_alignment.h"

#include <algorithm>
#include <bit>

#include "engine/run/engine.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/objects/memory/storage.h"

namespace cltape::sim {
namespace {

uint64_t LargestAlignmentOf(uint64_t number) { return uint64_t{1} << std::countr_zero(number); }

// `compiled` tells of a struct or a typedef, whose name doesn't. It may be null.
uint64_t DeclaredAlignment(const Memory& memory, std::string_view type, const engine::Variable* compiled) {
  if (memory.image) return LargestAlignmentOf(memory.image->pixel_size);
  if (const uint64_t size = BuiltInTypeSize(type.substr(0, type.find('*')))) return size;
  if (compiled == nullptr || compiled->element == 0) return 1;
  return std::min<uint64_t>(compiled->alignment, LargestAlignmentOf(compiled->element));
}

}  // namespace

void CheckHostPtrAlignment(const Request& request, const Kernel& kernel, const KernelCode& code, size_t index,
                           const Memory& memory) {
  constexpr HazardKind kKind = HazardKind::kMisalignedAccess;
  Reporter& reporter = *request.state.reporter;
  if (!memory.storage->host_copy || !reporter.Wants(kKind)) return;
  const KernelParameter& parameter = code.parameters[index];
  const engine::Variable* compiled =
      code.checked != nullptr && !memory.image ? &code.checked->facts.objects[index] : nullptr;
  const uint64_t given = LargestAlignmentOf(reinterpret_cast<uintptr_t>(memory.host));
  const auto describe = [&](std::string_view who_needs, uint64_t needed) {
    return Format(
        "{} passes {} as argument {} ({} {}) of {}. Its host_ptr is aligned to {}, and {} {}. Allocate it with "
        "aligned_alloc, or use CL_MEM_COPY_HOST_PTR.",
        request.site, memory, index, parameter.type, parameter.name, kernel, Plural(given, "byte"), who_needs, needed);
  };
  if (const uint64_t declared = DeclaredAlignment(memory, parameter.type, compiled); given < declared) {
    reporter.Report(kKind, "{}", describe(memory.image ? "its pixels need" : "that type needs", declared));
  } else if (compiled != nullptr && given < compiled->alignment) {
    // No hazard: the kernel may look at the address first, and take a narrower path.
    reporter.Mention("note: " + describe("the kernel has a cast to a type that needs", compiled->alignment));
  }
}

}  // namespace cltape::sim
