#include "engine/run/engine.h"

#include <bit>
#include <cfenv>
#include <csignal>
#include <span>

#include "base/os/fiber.h"
#include "base/os/signals.h"
#include "base/os/threads.h"
#include "base/text/text.h"
#include "engine/run/worker/worker.h"

namespace cltape::engine {
namespace {

constexpr uint64_t kMostPrivateMemory = uint64_t{256} << 20;

void FlushDenormals() {
#ifdef __x86_64__
  constexpr unsigned kFlushToZero = 0x8000, kDenormalsAreZero = 0x40;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushToZero | kDenormalsAreZero);
#elif defined(__aarch64__)
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | uint64_t{1} << 24));
#endif
}

// Gives `work` the rounding of OpenCL C, whatever the program has chosen, and the stack that the kernel needs.
void AsDevice(const Scene& scene, const std::function<void()>& work) {
  const Kernel& kernel = scene.kernel;
  constexpr uint64_t kSureStack = 16 << 10;
  std::fenv_t programs;
  std::fegetenv(&programs);
  std::fesetenv(FE_DFL_ENV);
  // The processor would flush doubles too, which no device may.
  if (scene.launch.flushes_denormals && !kernel.facts.has_doubles) FlushDenormals();
  if (kernel.facts.stack_size <= kSureStack) {
    work();
  } else {
    Fiber here;
    Fiber there(
        [&]() -> Fiber& {
          work();
          return here;
        },
        kernel.facts.stack_size);
    here.SwitchTo(there);
  }
  std::fesetenv(&programs);
}

// Of those with one key, the one that a single thread would have met first.
std::vector<Fault> MergedFaults(std::span<const std::unique_ptr<Worker>> workers) {
  Worker::Faults merged;
  for (const auto& worker : workers) {
    for (const auto& [key, fault] : worker->faults()) {
      const auto [entry, is_new] = merged.try_emplace(key, fault);
      const uint64_t count = is_new ? fault.count : entry->second.count + fault.count;
      if (fault.position < entry->second.position) entry->second = fault;
      entry->second.count = count;
    }
  }
  std::vector<Fault> faults;
  faults.reserve(merged.size());
  for (auto& [key, fault] : merged) faults.push_back(std::move(fault));
  // A cause goes before what it explains.
  std::ranges::stable_sort(faults, {}, [](const Fault& fault) {
    return std::tuple(fault.kind != FindingKind::kSameImage, fault.kind == FindingKind::kUndefined, fault.position,
                      fault.serial);
  });
  return faults;
}

// Each has the count of its whole bug. To stray from one object in several lines is one, and so is to be misaligned in
// it.
std::vector<Finding> FindingsOf(const Scene& scene, const std::vector<Fault>& faults) {
  std::vector<Finding> findings;
  std::map<std::string, uint64_t> counts;
  std::map<std::pair<FindingKind, const Variable*>, std::string> strays;
  for (const Fault& fault : faults) {
    Finding& finding = findings.emplace_back(Describe(scene, fault));
    const Variable* object = fault.object != nullptr ? fault.object->variable : fault.variable;
    if ((fault.kind == FindingKind::kOutOfBounds || fault.kind == FindingKind::kMisaligned) && object != nullptr)
      finding.bug = strays.try_emplace({fault.kind, object}, finding.bug).first->second;
    counts[finding.bug] += fault.count;
  }
  for (Finding& finding : findings) finding.count = counts[finding.bug];
  return findings;
}

}  // namespace

Engine::Engine(const std::string& compiler) : compiler_(compiler), pool_(std::make_unique<CellPool>()) {
  workers_.push_back(std::make_unique<Worker>());
}

Engine::~Engine() = default;

// One thread begins. More join if the rest is worth their start, and if no two groups have raced so far: so a launch
// whose groups all race gives the same result each time. Returns how many workers have run.
size_t Engine::RunGroups(Scene& scene) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kWorthThreads(500);
  const Kernel& kernel = scene.kernel;
  const uint64_t count = scene.group_count;
  const bool serial = kernel.facts.serial || kernel.for_debugger || (kernel.facts.searches && scene.launch.find_svm);
  Worker& first = *workers_[0];
  first.Begin(scene, 0);
  uint64_t done = 0;
  const Clock::time_point start = Clock::now();
  AsDevice(scene, [&] {
    for (; done < count && !scene.stopped; ++done) {
      const bool asks = !serial && !first.groups_race() && std::has_single_bit(done) && (done > 2 || count < 16);
      if (asks && count - done > 1) {
        const Clock::duration time = Clock::now() - start;
        if (time > kWorthThreads / 4 && time * (static_cast<double>(count - done) / done) > kWorthThreads) return;
      }
      first.RunGroup(done);
    }
  });
  if (done == count || scene.stopped) return 1;

  const size_t threads = std::min<uint64_t>({ProcessorCount(), count - done, Leases::kMostThreads});
  while (workers_.size() < threads) workers_.push_back(std::make_unique<Worker>());
  first.LetGoOfPages();
  scene.leases.SetThreads(threads);
  for (size_t i = 1; i < threads; ++i) workers_[i]->Begin(scene, i);
  scene.parallel = threads > 1;
  // A share that ends with a row of groups, or at a power of two, mostly ends with a page too.
  const uint64_t most = std::max<uint64_t>(1, (count - done) / threads / 16);
  const uint64_t share = most >= scene.groups[0] ? most - most % scene.groups[0] : std::bit_floor(most);
  std::atomic<uint64_t> next = done - done % share;
  RunOnThreads(threads, [&](unsigned thread) {
    Worker& worker = *workers_[thread];
    AsDevice(scene, [&] {
      for (uint64_t begin = 0; (begin = next.fetch_add(share)) < count && !scene.stopped;) {
        const uint64_t end = std::min(begin + share, count);
        for (uint64_t at = std::max(begin, done); at < end && !scene.stopped; ++at) worker.RunGroup(at);
        worker.LetGoOfPages();
      }
    });
  });
  return threads;
}

Outcome Engine::Run(const Kernel& kernel, const Launch& launch) {
  if (kernel.facts.stack_size + kernel.facts.frame_size > 2 * kMostPrivateMemory)
    throw Error(Format("a work-item needs over {} of private memory", ByteSize(kMostPrivateMemory)));
  Scene scene(kernel, launch, origins_, *pool_);
  const size_t count = RunGroups(scene);
  Outcome outcome{.findings = FindingsOf(scene, MergedFaults({workers_.data(), count})), .stopped = scene.stopped};
  outcome.counters.resize(kernel.program.built().counters);
  uint64_t phases = 1;
  for (size_t i = 0; i < count; ++i) {
    Worker& worker = *workers_[i];
    worker.FlushPrinted();
    phases = std::max(phases, worker.most_phases());
    std::ranges::transform(outcome.counters, worker.counts(), outcome.counters.begin(), std::plus());
    // The finding has come at the group's end, where no line of the kernel runs.
    if (worker.breaks != 0) std::raise(kDebuggerSignal);
  }
  outcome.footprints = scene.Finish(phases);
  return outcome;
}

}  // namespace cltape::engine
