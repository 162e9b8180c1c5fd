// Shared memory as the latest of the pending commands found it. It stays the program's too, and may be read-only. So a
// replay writes only what the device changed, and not what the host has written since it last enqueued a command on it.
#pragma once

#include "model/effects/effects.h"
#include "recorder/match/inputs.h"

namespace cltape {

class HandedOver {
 public:
  // Kept with the access's object, from Begin() until its last End().
  static HandedOver& Of(const HostAccess& access);

  // For each command.
  static void Begin(const HostAccess& access);
  static void End(const HostAccess& access);

  // Delivers a run of bytes that starts at `offset` in the access's span. `before` is empty if the recording has no
  // baseline.
  void Deliver(char* to, uint64_t offset, std::string_view bytes, std::string_view before);

  // Whether the bytes at the end of a command vouch for all that the host wrote between commands, but for `accepted`.
  // They do unless a kernel has changed them since. Each such byte is asked about once.
  bool Confirms(const Input& end, const Ranges& accepted);

  // With what has been delivered. The bytes that the device left alone are still this run's own.
  Content AsContent(const HostAccess& access, const std::shared_ptr<const TraceReader>& trace);

  bool idle() const { return commands_ == 0; }

 private:
  void Update(std::string_view now, Range range);

  std::string bytes_;
  std::vector<std::optional<Digest>> pieces_;  // Of a large buffer, whose copy outlasts its commands.
  size_t commands_ = 0;
  Ranges unconfirmed_;
};

// For an object that has been destroyed.
void ForgetSharedMemory(Object& object);

}  // namespace cltape
