// The field numbers of trace.proto. A test holds them against the messages that protoc generates.
#pragma once

#include <cstdint>

namespace cltape::trace::field {

// clang-format off
struct Object { enum : uint8_t { kKind = 1, kNumber }; };
struct Address { enum : uint8_t { kObject = 1, kOffset }; };
struct List { enum : uint8_t { kItems = 1 }; };
struct Value { enum : uint8_t { kNumber = 1, kObject, kAddress, kPointer, kBytes, kList }; };
struct Fact { enum : uint8_t { kQuery = 1, kAnswer }; };
struct Description { enum : uint8_t { kObject = 1, kFacts }; };
struct Range { enum : uint8_t { kOffset = 1, kSize }; };
struct Data { enum : uint8_t { kSize = 1, kBytes, kChunks }; };
struct Relocation { enum : uint8_t { kOffset = 1, kTarget }; };
struct Feed { enum : uint8_t { kRange = 1, kCall, kSlot, kSourceOffset }; };
struct Inclusion { enum : uint8_t { kFile = 1, kName, kAngled }; };
struct Transfer { enum : uint8_t { kPurpose = 1, kSlot, kState, kObject, kName, kData, kBaseline, kRelocations, kFeeds,
                                   kBaselineRelocations, kIncludedBy }; };
struct Entry { enum : uint8_t { kFunction = 1, kArguments, kCallsBetween, kTime }; };
struct Result { enum : uint8_t { kStatus = 1, kResult, kOutputs, kTransfers, kDescriptions, kTime }; };
struct LateData { enum : uint8_t { kCall = 1, kTransfer }; };
struct CallbackBegin { enum : uint8_t { kCall = 1, kStatus, kErrorText, kPrivateInfo, kInsideCall }; };
struct CallbackEnd { enum : uint8_t { kCall = 1 }; };
struct DeviceTimes { enum : uint8_t { kCall = 1, kQueued, kSubmitted, kStarted, kEnded }; };
struct Note { enum : uint8_t { kKind = 1, kCall, kText }; };
struct Exit { enum : uint8_t { kStatus = 1, kInsideCall }; };
struct Checkpoint { enum : uint8_t { kCalls = 1, kSkippedCalls, kSkippedLaunches }; };
struct Record { enum : uint8_t { kRecordsBetween = 1, kThread, kEntry, kResult, kLateData, kCallbackBegin, kCallbackEnd,
                                 kDeviceTimes, kNote, kExit, kCheckpoint }; };
struct Records { enum : uint8_t { kRecords = 1 }; };
struct Header { enum : uint8_t { kWriter = 1, kProgram, kFromSource, kPassthrough, kTiming, kNoData,
                                 kUnevaluatedIncludes }; };
struct Process { enum : uint8_t { kProgram = 1, kPid, kParentPid }; };
struct Answer { enum : uint8_t { kQuery = 1, kValue }; };
struct Device { enum : uint8_t { kName = 1, kPlatform, kDriverVersion, kAnswers }; };
struct Unchecked { enum : uint8_t { kProcess = 1, kCall, kPurpose, kSlot, kRanges }; };
struct Ending { enum : uint8_t { kStatus = 1, kSignal, kUnchecked }; };
// clang-format on

}  // namespace cltape::trace::field
