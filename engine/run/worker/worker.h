// One thread of a launch. It runs whole groups, and gets the calls of the compiled code.
#pragma once

#include <map>
#include <unordered_map>
#include <utility>

#include "engine/run/fault.h"
#include "engine/run/shadow/undo_log.h"

namespace cltape::engine {

// The numbers that a thread has got from Origins in this launch, by what it has asked. A site mostly asks the same
// again.
class KnownOrigins {
 public:
  using Key = std::pair<uint64_t, uint64_t>;  // The second is about the site.

  template <typename Make>
  OriginNumber Get(Key key, const Make& make) {
    auto& [latest_key, latest] = latest_[key.second / 2 % latest_.size()];
    if (latest != kNeverWritten && latest_key == key) return latest;
    const auto known = all_.find(key);
    const OriginNumber number = known != all_.end() ? known->second : all_.emplace(key, make()).first->second;
    latest_key = key;
    return latest = number;
  }

  void Clear() {
    if (!all_.empty()) *this = {};
  }

 private:
  std::map<Key, OriginNumber> all_;
  std::array<std::pair<Key, OriginNumber>, 64> latest_ = {};
};

// For operands of `size` bytes. An operation that is no arithmetic gives `other`.
uint64_t ApplyToIntegers(Operation operation, uint64_t one, uint64_t other, uint32_t size);

class Worker : public Context {
 public:
  using Faults = std::map<decltype(Fault{}.Key()), Fault>;

  Worker();

  void Begin(Scene& scene, size_t thread);
  void RunGroup(uint64_t position);
  void LetGoOfPages() { scene_->leases.LetGo(token); }

  // Since Begin().
  const Faults& faults() const { return faults_; }
  const std::vector<uint64_t>& counts() const { return counts_; }
  uint64_t most_phases() const { return most_phases_; }
  bool groups_race() const { return groups_race_; }

  void FlushPrinted();

 private:
  // Bytes that an access may touch.
  struct Target {
    Object* object = nullptr;  // Null if the access is dropped.
    int64_t offset = 0;
  };

  struct AsyncCopy {
    uint32_t site;
    Target to;
    Target from;
    uint64_t count;
    uint64_t stride;
    uint64_t event;
    bool awaited = false;
    bool done = false;
  };

  // groups.cc
  void LayOutLocalMemory();
  void EnterGroup(uint64_t group);
  void RunItems();
  void PassBarrier(uint64_t flags);
  void PassSubGroupBarrier(uint32_t site, Range items);
  bool GoOnTogether(uint32_t site);
  bool GoOnApart();
  uint32_t NextCollective(Range sub_group);
  void NoteDivergence(uint32_t site, Range items);
  uint32_t StopOf(uint64_t number) const { return stops_[number] >> kStopShift; }
  void LeaveGroup();
  uint32_t Refuel(uint32_t site);
  void Trap(uint32_t site);
  void Note(Fault fault);
  Fault::Party Self(uint32_t site, uint64_t use = cell::kRead) const { return {site, use, group_, ItemNumber()}; }
  uint64_t ItemNumber() const { return item->number; }

  // rows.cc
  void RunRows();
  uint32_t ClaimRow(Object* object, uint32_t site, uint64_t offset);
  uint32_t ClaimEach(Object* object, uint32_t site);
  uint64_t SettledReads(const View& view, const Site& load, uint64_t count) const;
  bool Claim(const View& view, const Site& site, uint64_t offset, uint64_t first, uint64_t count);
  bool ClaimInPage(const View& view, const Site& site, uint64_t offset, uint64_t count, uint64_t access);
  bool ClaimCells(const View& view, const Site& site, uint64_t offset, uint64_t count, uint64_t access);
  bool ClaimCell(uint64_t& cell, uint64_t access, bool holds);

  // collectives.cc
  void Collect(uint32_t site, Range items);
  uint64_t FirstAt(uint32_t site, Range items) const;
  void Shuffle(uint32_t site, Range items);
  void Fold(uint32_t site, Range items);

  // accesses.cc
  uint32_t SpaceOf(Object* object, uint64_t offset);
  Target Locate(Object* object, uint64_t offset, uint64_t size, uint32_t site, uint64_t use);
  Target LocateQuickly(Object* object, uint64_t offset, uint64_t size, uint32_t site, uint64_t use);
  Target Search(uint64_t address, uint64_t size);
  void NoteAccess(FindingKind kind, Target target, uint64_t size, uint32_t site, uint64_t use);
  uint64_t Read(Target target, uint64_t size, uint32_t site, char* bytes, char* bits);
  void Write(Target target, uint64_t size, uint32_t site, const char* bytes, const char* bits, uint64_t origin);
  void WriteValue(Target target, uint64_t size, uint32_t site);
  uint64_t ReadBytes(Target target, uint64_t size, uint32_t site, char* bytes, char* bits);
  void WriteBytes(Target target, uint64_t size, uint32_t site, const char* bytes, const char* bits, uint64_t origin);
  uint64_t GivePoison(uint64_t size);
  template <uint64_t kUse, size_t kSize>
  bool TryUsual(const View& view, uint64_t offset, const Site& site);
  template <uint64_t kUse>
  bool TryUsual(Object* object, uint64_t offset, uint64_t size, uint32_t site);
  uint64_t LoadTracked(Object* object, uint64_t offset, uint32_t site);
  uint64_t LoadAny(Object* object, uint64_t offset, uint32_t site);
  void StoreAny(Object* object, uint64_t offset, uint32_t site, uint64_t origin);
  uint64_t Load(Object* object, uint64_t offset, uint32_t site);
  void Store(Object* object, uint64_t offset, uint32_t site, uint64_t origin);
  uint64_t Atomic(Object* object, uint64_t offset, uint32_t site, uint64_t origin, uint64_t operand, uint64_t expected,
                  uint32_t order, uint32_t scope);
  template <typename Word>
  uint64_t Update(Target target, uint32_t site, uint64_t origin, uint64_t operand, uint64_t expected);
  void Fence(uint32_t flags, uint32_t order, uint32_t scope);

  // tracking.h and tracking.cc
  bool SharesPage(Tracking* tracking, uint64_t at, uint64_t size);
  bool TakeFreePage(Tracking& tracking, uint64_t page);
  bool TakePages(Tracking& tracking, uint64_t first, uint64_t last);
  template <typename Touch>
  uint64_t Track(Target target, uint64_t size, uint32_t site, uint64_t use, const char* written, const Touch& touch);
  uint64_t TrackEach(Target target, uint64_t size, uint32_t site, uint64_t access, const char* written,
                     const std::function<uint64_t()>& touch);
  uint64_t AccessOf(const Tracking* tracking, uint32_t site, uint64_t use) const;
  void CheckScopes(Target target, uint32_t site, uint64_t use, Reach reach);
  uint32_t SiteOfMark(uint64_t mark) const;
  void ExcuseEarlyReads(const uint64_t* cell);
  uint64_t Resolve(Target target, uint64_t* cell, uint64_t found, uint64_t access, uint32_t site, RaceCells::Step step,
                   bool same_value);

  // undefined.cc
  Origin OriginOfUnwritten(const View& view, uint32_t site, bool from_copy) const;
  uint64_t OriginOfCopy(const View& view, uint32_t site);
  uint64_t OriginOfAbsentItem(uint32_t site);
  static uint64_t OriginOfPrivate(Target target, uint64_t size, uint32_t site);
  OriginNumber List(uint64_t origin, uint32_t stored_at = 0, bool excused = false);
  Origin Unfold(uint64_t origin) const;
  OriginNumber ListStored(uint64_t origin, uint32_t site, const char* bits, uint64_t size);
  void WriteUndefined(Target target, uint64_t size, uint32_t site, const char* bits, uint64_t origin);
  void UseUndefined(uint32_t site, uint64_t origin);

  // images.cc
  uint64_t UseImage(const ImageFacts* facts, uint32_t site, uint64_t origin, uint64_t sampler);
  uint64_t SampleImage(const Image& image, uint32_t site, uint64_t sampler);
  uint64_t ReadImage(const Image& image, uint32_t site, uint64_t sampler);
  void WriteImage(const Image& image, uint32_t site, uint64_t origin);
  void NoteWrongFunction(const Image& image, uint32_t site);
  void NotePixel(FindingKind kind, const Image& image, const internal::PixelIndex& pixel, uint32_t site, uint64_t use);

  // async_copies.cc
  uint64_t StartCopy(uint32_t site, Object* to, uint64_t to_offset, Object* from, uint64_t from_offset, uint64_t count,
                     uint64_t stride, uint64_t event);
  void Await(uint32_t site, uint64_t event);
  void FinishCopies(bool at_end);
  void EndCopyAt(Target target, uint64_t size);
  template <typename Visit>
  void ForEachElement(const AsyncCopy& copy, uint64_t as_item, const Visit& visit);

  // printing.cc
  uint32_t Print(uint32_t site, const char* arguments);
  std::optional<std::string_view> TextAt(uint64_t address);

  Scene* scene_ = nullptr;
  const Site* sites_ = nullptr;
  View nowhere_;
  View host_;  // All of the process's memory.
  std::deque<View> locals_;
  std::vector<Object*> objects_;
  std::vector<char> local_bytes_;
  std::vector<char> local_bits_;
  std::vector<OriginNumber> local_origins_;
  std::vector<uint64_t> local_cells_;
  std::vector<uint16_t> local_marks_;
  bool has_local_origins_ = false;
  std::optional<Pages> frames_;
  uint64_t frames_size_ = 0;
  std::vector<uint64_t> stops_;
  std::vector<Exchange> exchanges_;
  std::vector<uint64_t> counts_;
  UndoLog undo_{undo};
  uint64_t pause_left_ = 0;  // So many rows are not tried.
  uint64_t next_pause_ = 0;

  // Of the group that runs.
  uint64_t position_ = 0;
  uint64_t group_ = 0;
  uint64_t phase_ = 0;  // Counts the barriers that order global memory.
  Triple shape_ = {};
  std::vector<Item> items_;
  std::vector<uint32_t> places_;  // Of each in that order.
  std::vector<Item> running_;     // Those that go on next, unless all do.
  RaceCells global_;
  RaceCells local_;
  Handovers global_handovers_;
  Handovers local_handovers_;
  std::optional<std::chrono::nanoseconds> started_;
  std::unordered_map<const uint64_t*, std::pair<uint64_t, uint64_t>> same_writes_;  // That a cell has excused.
  std::map<std::pair<const uint64_t*, uint64_t>, Fault> early_reads_;  // Beside atomics, by cell and work-item.
  std::vector<AsyncCopy> copies_;
  std::vector<size_t> copies_made_;  // By each work-item.
  size_t first_open_copy_ = 0;

  // For a cell, the latest atomic whose scope leaves out some who can use that memory.
  std::unordered_map<const uint64_t*, std::pair<uint64_t, Reach>> narrow_atomics_;
  KnownOrigins known_origins_;
  std::string printed_;
  Faults faults_;
  uint64_t most_phases_ = 1;
  bool groups_race_ = false;
};

}  // namespace cltape::engine
