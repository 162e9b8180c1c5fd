// What the threads of one launch share: its memory, as the kernel sees it, and its order.
#pragma once

#include <atomic>
#include <deque>

#include "base/os/memory/pages.h"
#include "cltape/internal/sampling.h"
#include "engine/run/launch.h"
#include "engine/run/program/program.h"
#include "engine/run/shadow/leases.h"
#include "engine/run/shadow/race_cells.h"
#include "model/layout/pixel_format.h"

namespace cltape::engine {

// The cells of one storage, from its byte `start` on.
struct Tracking {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  int shift = 7;  // The granule's logarithm.
  bool needed = false;
  bool exact = false;
  uint64_t* cells = nullptr;
  uint16_t* earlier_marks = nullptr;  // Of the writes that cell::kAfterWrite tells of.
  uint64_t* leases = nullptr;         // For each page,
  std::vector<uint8_t> touched = {};  // as is this.
};

// An Object that is not private memory, or is an argument.
struct View : Object {
  View() { usual = &usual_access; }

  const Variable* variable = nullptr;  // Null for SVM that is no argument.
  const Memory* memory = nullptr;      // Null unless it is the simulator's.
  uint64_t before = 0;                 // So many bytes before `base` are its own too.
  uint64_t at = 0;                     // Of `base` in the storage.
  bool readable = true;
  bool writable = true;
  Definedness* storage = nullptr;
  Tracking* tracking = nullptr;       // Null if no race is possible.
  OriginNumber* origins = nullptr;    // Of local memory,
  uint16_t* earlier_marks = nullptr;  // which has no Tracking.
  size_t number = 0;                  // The same in each thread.
  UsualAccess usual_access;
};

struct Image : ImageFacts {
  const internal::PixelAxes axes;
  const PixelFormat format;
  View* const view;
  bool is_plain = false;       // Its channels are the first lanes of a color, as words or as unsigned bytes.
  const View* twin = nullptr;  // Of one that is written: a read-only argument that is the same image.
};

// Memory for cells that lasts from launch to launch. Stamps only grow, so it needs no clearing.
class CellPool {
 public:
  // Returns the time from which cells are of this launch.
  uint64_t BeginLaunch(int item_bits);
  void Take(Tracking& tracking);
  void EndLaunch(uint64_t stamps, uint64_t touched_bytes, const Leases& leases);

  uint64_t leases_since() const { return leases_since_; }

 private:
  struct Block {
    uint64_t count = 0;
    std::unique_ptr<Pages> pages;
  };

  std::vector<Block> blocks_;
  size_t taken_ = 0;
  uint64_t since_ = uint64_t{1} << cell::kStampShift;
  uint64_t touched_bytes_ = 0;
  uint64_t leases_since_ = Leases::kMostThreads;
};

class Scene {
 public:
  // Throws Error for a launch that is too large.
  Scene(const Kernel& kernel, const Launch& launch, Origins& origins, CellPool& pool);

  // The group to run at this position.
  uint64_t GroupAt(uint64_t position) const;

  // Only while one thread runs.
  View& AddFoundMemory(Memory memory);

  std::vector<Footprint> Finish(uint64_t phases);

  const Kernel& kernel;
  const Launch& launch;
  Origins& origins;
  Triple groups;
  uint64_t group_count;
  uint64_t group_size;
  RaceCells global_cells;
  Leases leases;
  std::deque<View> views;  // One for each of KernelFacts::objects, and then SVM. Each thread has its own local ones.
  std::deque<Image> images;
  std::vector<const char*> arguments;
  std::atomic<bool> stopped = false;
  bool parallel = false;

 private:
  View& AddView();
  void AddArgument(View& view, const Argument& argument);
  void Bind(View& view, const Memory& memory);
  void Open(View& view);
  void FindTwinImages();
  Footprint FootprintOf(Definedness* storage, const Tracking& tracking) const;

  CellPool& pool_;
  std::map<Definedness*, Tracking> trackings_;
  std::deque<Memory> found_;
  std::deque<std::vector<char>> rooms_;
  uint64_t first_group_ = 0;
  uint64_t group_step_ = 1;
};

}  // namespace cltape::engine
