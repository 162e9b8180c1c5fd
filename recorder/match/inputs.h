// Compares what a program hands over now with what it handed over in the recording.
#pragma once

#include <unordered_map>

#include "language/driver_answers.h"
#include "recorder/match/recorded_call.h"

namespace cltape {

// Bytes that a program hands over.
struct Input {
  Transfer transfer;
  Content content;
  std::optional<Content> baseline;
  std::vector<RecordedPtr> feeders;  // The downloads that the transfer's feeds name.
  bool races = false;                // Nothing orders it after one of them.
};

// None if the recording has no bytes for it.
std::optional<Input> RecordedInput(const RecordedCall& call, Purpose purpose, uint32_t slot);

// The inputs of a call that is to be matched: those of a live program, or of a second trace.
class InputSource {
 public:
  InputSource() = default;
  InputSource(const InputSource&) = delete;
  InputSource& operator=(const InputSource&) = delete;
  virtual ~InputSource() = default;

  // Comes first: what the driver said in the recording can decide where an image's bytes are.
  virtual void Describe(std::span<const Description> /*descriptions*/) {}

  // A live build's headers are those that a driver with these answers reads.
  virtual void TakeAnswers(const DriverAnswers&) {}

  // How many slots a purpose has, for source, binaries and headers.
  virtual size_t Count(Purpose purpose) = 0;

  // Null if there is nothing to compare, or not yet.
  virtual const Input* Get(Purpose purpose, uint32_t slot) = 0;

  // Whether a pointer to `now` is as good as the recorded one to `recorded`.
  virtual bool SameTarget(ObjectName recorded, ObjectName now) = 0;
};

struct InputDifference {
  enum class Kind : uint8_t { kValue, kOptions, kTransfer, kLayout };
  Kind kind = Kind::kTransfer;
  Purpose purpose = Purpose::kNone;
  uint32_t slot = 0;
  Ranges bytes = {};  // Empty if the difference is not one of single bytes.
};

struct InputComparison {
  std::vector<InputDifference> differences;
  uint64_t unchecked = 0;
  bool exact = true;      // No byte differs, checked or not.
  bool respaced = false;  // But for comments and spacing in code.
  bool unused = false;    // An argument's value differs, and no recorded launch took it.
};

// `keys` are those of `now`, whose key must be the recorded call's.
InputComparison CompareInputs(const RecordedCall& recorded, const CallRecord& now, const Keys& keys,
                              InputSource& inputs);

// One upload of it, for those that are compared later.
void CompareUpload(const RecordedCall& recorded, uint32_t slot, InputSource& inputs, InputComparison& result);

// The bytes that differ between two inputs of one size, but for those that neither side has changed since
// its baseline.
Ranges DifferingBytes(const Input& a, const Input& b);

// An input's bytes, with what its feeds bring.
std::string Resolved(const Input& input, Range range);

// A kernel argument's bytes, with zeros for the pointers in it.
std::string ValueBytes(const Value& value);

// A hash of a call's key and of its checked inputs.
Digest IdOf(const RecordedCall& recorded);

void AddFeeders(const Transfer& transfer, const std::unordered_map<uint64_t, RecordedPtr>& downloads, RecordedCall& to);

// Gives the foreign objects of a step what `recorded` says about its own, which is not always the same call.
void ApplyDescriptions(const CallRecord& call, const Step& step, const CallRecord& recorded);

}  // namespace cltape
