#include "simulator/kernels/checked_launch.h"

#include <list>

#include "engine/run/engine.h"
#include "simulator/calls/state.h"
#include "simulator/hazards/reporter.h"
#include "simulator/kernels/opencl_c/executable.h"
#include "simulator/objects/memory/storage.h"
#include "simulator/objects/memory/svm_table.h"

namespace cltape::sim {
namespace {

// As OpenCL C's CLK_ constants have it.
uint64_t SamplerBits(const SamplerSettings& sampler) {
  return (sampler.normalized ? 1 : 0) | (sampler.addressing - CL_ADDRESS_NONE) << 1 |
         (sampler.filter == CL_FILTER_LINEAR ? 0x20 : 0x10);
}

Ranges Inside(const Ranges& ranges, Range bounds) {
  return Subtract(ranges, Normalized({{0, bounds.offset}, {bounds.end(), UINT64_MAX - bounds.end()}}));
}

class CheckedLaunch {
 public:
  CheckedLaunch(const Execution& run, const KernelCode& code)
      : run_(run), code_(code), reporter_(*run.state.reporter) {}

  void Run(const Launch& given, const std::vector<KernelMemory>& memory, bool reaches_host, Reach reach) {
    const SimulatorOptions& options = run_.state.options;
    engine::Launch launch{.dimensions = given.dimensions,
                          .offset = given.offset,
                          .global = given.global,
                          .local = given.local,
                          .reaches_host = reaches_host,
                          .flushes_denormals = code_.executable->FlushesDenormals(),
                          .seed = options.seed,
                          .time_limit = options.kernel_timeout};
    for (const LaunchArgument& argument : given.arguments) {
      launch.arguments.push_back({argument.kind == ArgumentKind::kValue ? argument.bytes
                                  : argument.kind == ArgumentKind::kSampler
                                      ? std::string(BytesOf(SamplerBits(argument.sampler)))
                                      : std::string(BytesOf(argument.data)),
                                  argument.size});
    }
    for (const KernelMemory& use : memory)
      use.argument < 0 ? launch.reachable.push_back(Open(use))
                       : void(launch.arguments[use.argument].memory = Open(use));
    if (!run_.state.svm->empty())
      launch.find_svm = [&](const char* address) { return FindSvm(address, reaches_host, reach); };
    if (options.break_in_kernel) launch.breaks_at = [&](const engine::Finding& finding) { return BreaksAt(finding); };

    engine::Outcome outcome;
    try {
      outcome = run_.state.Engine().Run(*code_.checked, launch);
      if (engine::ProgramCoverage* coverage = code_.executable->coverage()) coverage->Add(outcome.counters);
    } catch (const Error& error) {
      const std::string what = Format("kernel {}: {}", Quote(code_.checked->name), error.what());
      reporter_.NoteSkippedLaunch(what);
      NotSimulated(what, CL_OUT_OF_RESOURCES);
    }
    for (const engine::Finding& finding : outcome.findings) Report(finding);
    for (const KernelMemory& use : memory) {
      const auto own =
          std::ranges::find(outcome.footprints, &use.memory->storage->definedness, &engine::Footprint::storage);
      if (own != outcome.footprints.end()) Close(use, *own);
    }
    if (outcome.stopped) Refuse(CL_OUT_OF_RESOURCES, "the kernel does not end");
  }

 private:
  bool MayRead(const KernelMemory& use) const {
    if (use.argument < 0) return true;
    return use.memory->image ? code_.parameters[use.argument].access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                             : code_.checked->facts.objects[use.argument].read;
  }

  engine::Memory Open(const KernelMemory& use) {
    const Memory& memory = *use.memory;
    Storage& storage = *memory.storage;
    if (storage.is_svm()) lifts_.push_back(storage.Lift());
    storage.definedness.Prepare(memory.range());
    storage.FollowHost(memory.range());
    engine::Memory opened{&storage.definedness, memory.range(), use.start, memory.Label()};
    opened.image = memory.image;
    opened.readable = memory.image ? MayRead(use) : (memory.flags & CL_MEM_WRITE_ONLY) == 0;
    opened.writable = memory.image ? !use.read_only : (memory.flags & CL_MEM_READ_ONLY) == 0;
    const bool changed = MayRead(use) && storage.HostHasChanged(memory.range());
    if (changed) changed_by_host_.push_back(&use);
    opened.wants_footprint = changed || storage.history.shares_host_ptr() ||
                             (storage.has_mappings() && storage.kind != Storage::Kind::kFineSvm) ||
                             (storage.history.Matters(run_) && reporter_.Wants(HazardKind::kRace));
    return opened;
  }

  void Close(const KernelMemory& use, const engine::Footprint& footprint) {
    const Memory& memory = *use.memory;
    Storage& storage = *memory.storage;
    for (const bool writes : {false, true}) {
      const Ranges ranges = Inside(writes ? footprint.written : footprint.read, memory.range());
      std::optional<Footprint> bytes = Footprint::Of(ranges);
      if (!bytes) continue;
      // What it has written, it may have read before.
      if (std::ranges::count(changed_by_host_, &use) != 0) {
        for (const Range range : ranges) storage.BeginUse(run_, memory, Region::Line(range.offset, range.size));
      }
      storage.CheckMappings(run_, memory, *bytes, writes);
      storage.CheckRaces(run_, memory, std::move(*bytes), writes);
    }
    const bool may_write =
        memory.image ? !use.read_only : use.argument < 0 || code_.checked->facts.objects[use.argument].written;
    const Ranges pages = may_write && storage.host_copy ? Inside(footprint.pages, memory.range()) : Ranges();
    if (pages.empty()) return;
    storage.NoteDeviceWrite(run_, memory,
                            {.range = {pages.front().offset, pages.back().end() - pages.front().offset},
                             .element_size = use.element_size,
                             .by_kernel = true});
  }

  std::optional<engine::Memory> FindSvm(const char* address, bool allowed, Reach reach) {
    using enum engine::Memory::Claim;
    const auto [storage, freed] = run_.state.svm->StorageAt(address);
    if (!storage) return {};
    if (!freed) lifts_.push_back(storage->Lift());
    if (!freed) storage->FollowHost({0, storage->size});
    return engine::Memory{.storage = &storage->definedness,
                          .range = {0, storage->size},
                          .label = ToString(storage->owner),
                          .claim = freed                                    ? kFreed
                                   : allowed || reach.Has(storage->unified) ? kGiven
                                                                            : kUnnamed};
  }

  void Report(const engine::Finding& finding) {
    reporter_.ReportInKernel(finding,
                             Format("{}, kernel {}: {}{}", run_.command->site, Quote(finding.kernel), finding.fact,
                                    finding.count > 1 ? Format(" ({} times in this launch)", finding.count) : ""));
  }

  bool BreaksAt(const engine::Finding& finding) {
    if (!reporter_.WouldReport(finding) || !run_.state.options.break_in_kernel()) return false;
    Report(finding);
    return true;
  }

  const Execution& run_;
  const KernelCode& code_;
  Reporter& reporter_;
  std::list<PageWatch::Lift> lifts_;
  std::vector<const KernelMemory*> changed_by_host_;
};

}  // namespace

void RunChecked(const Execution& run, const KernelCode& code, const Launch& launch,
                const std::vector<KernelMemory>& memory, bool reaches_host, Reach reach) {
  CheckedLaunch(run, code).Run(launch, memory, reaches_host, reach);
}

}  // namespace cltape::sim
