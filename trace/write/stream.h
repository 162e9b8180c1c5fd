// The records of one thread. When that has ended, the next new thread takes its stream over.
#pragma once

#include <atomic>

#include "trace/format/encode.h"
#include "trace/write/packer.h"

namespace cltape::trace {

// For one thread at a time. Its methods throw FileError.
class alignas(64) Stream {
 public:
  Stream(uint32_t number, Journal journal) : number_(number), journal_(std::move(journal)) {}

  void StartThread(uint32_t thread) { encoder_.StartThread(thread); }

  // The backlog must be empty.
  template <typename Body>
  void Add(Packer& packer, uint64_t tick, const Body& body) {
    AddEncoded(packer, encoder_.Encode(tick, body));
  }

  // An entry is refused unless there is room for a plain result too.
  bool AddToBacklog(EntryOf entry);
  void AddToBacklog(ResultOf result);
  uint64_t records_in_backlog() const { return records_in_backlog_.load(std::memory_order_acquire); }
  void NumberBacklog(uint64_t first_tick, uint64_t first_call);

  void MakeRoomForBacklog(Packer& packer);  // It must be empty.

  void Close() { journal_ = {}; }

  // Which thread has the stream, and whether that is writing. TraceWriter keeps these.
  struct Tenant {
    std::atomic<bool> busy = false;
    uint64_t tid = 0;
    uint64_t thread_id = 0;
  } tenant;

 private:
  void Seal(Packer& packer);
  void AddEncoded(Packer& packer, std::string_view record);
  void AddBlock(Packer& packer, std::string_view records);
  void CountBacklog(uint64_t records) { records_in_backlog_.store(records, std::memory_order_release); }

  const uint32_t number_;
  Journal journal_;
  StreamEncoder encoder_;
  std::atomic<uint64_t> records_in_backlog_ = 0;
};

}  // namespace cltape::trace
