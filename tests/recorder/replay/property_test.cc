// Properties of random valid programs. RC_PARAMS="seed=N max_success=M" tries others.
#include <gtest/gtest.h>

#include "cltape/comparison.h"
#include "recorder/operation_generators.h"

namespace cltape::test {
namespace {

class RandomPrograms : public testing::Test {
 protected:
  RandomPrograms() { UseDefaultRapidCheckParameters(); }

  ScratchFolder folder;
  const std::string first = folder / "first.cltape";
  const std::string second = folder / "second.cltape";
};

TEST_F(RandomPrograms, ReplayToTheSameBytesAndRecordAlike) {
  EXPECT_TRUE(rc::check([&] {
    const Program program = RandomProgram(SomeOperations());
    const auto seen = Record(first, program);
    const Replayed replayed = Replay(first, program);
    RC_ASSERT(replayed.mismatch.empty());
    RC_ASSERT(replayed.seen == seen);
    RC_ASSERT(replayed.unchecked == 0U);
    RC_ASSERT(Record(second, program) == seen);
    for (const Difference& difference : CompareTraces(first, second).differences) RC_FAIL(difference.text);
  }));
}

TEST_F(RandomPrograms, AChangedValueIsCaughtIfItMatters) {
  EXPECT_TRUE(rc::check([&] {
    Operations operations = SomeOperations();
    const size_t at = *Below(operations.size());
    operations[at].kind = *Below(Operation::kWriteImage + 1);
    const auto seen = Record(first, RandomProgram(operations));
    operations[at].value ^= 1 << *Below(31);
    const Replayed replayed = Replay(first, RandomProgram(operations));
    if (!replayed.mismatch.empty()) return;
    // It may pass only if the calls prove that the value can't matter, which the driver must then confirm.
    RC_ASSERT(Record(second, RandomProgram(operations)) == seen);
  }));
}

TEST_F(RandomPrograms, ADroppedOrAddedCommandIsCaught) {
  EXPECT_TRUE(rc::check([&] {
    const Operations more = SomeOperations();
    Operations fewer = more;
    const size_t at = *Below(more.size());
    RC_PRE(more[at].kind < Operation::kMarker);
    fewer.erase(fewer.begin() + at);
    Record(first, RandomProgram(more));
    Record(second, RandomProgram(fewer));
    RC_ASSERT(!Replay(first, RandomProgram(fewer)).mismatch.empty());
    RC_ASSERT(!Replay(second, RandomProgram(more)).mismatch.empty());
    RC_ASSERT(!CompareTraces(first, second).equal());
  }));
}

TEST_F(RandomPrograms, ACommandOnOtherBytesIsCaught) {
  EXPECT_TRUE(rc::check([&] {
    Operations operations = SomeOperations();
    Operation& changed = operations[*Below(operations.size())];
    changed.kind = *rc::gen::element<unsigned>(Operation::kWrite, Operation::kFill, Operation::kRead, Operation::kCopy,
                                               Operation::kMapRead);
    Record(first, RandomProgram(operations));
    changed.place += 1 + *Below(63);
    RC_ASSERT(!Replay(first, RandomProgram(operations)).mismatch.empty());
  }));
}

}  // namespace
}  // namespace cltape::test
