// From two runs of a program, which bytes a third can have otherwise.
#include "recorder/compare/chance_bytes.h"

#include <gmock/gmock.h>

#include <chrono>
#include <random>

#include "api/call/unset_fill.h"
#include "base/bytes/raw.h"

namespace cltape::test {
namespace {

using Dice = std::mt19937_64;
using Sender = std::function<std::string(Dice&)>;

Ranges BytesThatDiffer(const std::string& a, const std::string& b) {
  Ranges differing;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) Append(differing, {i, 1});
  }
  return differing;
}

Ranges Marked(const std::string& a, const std::string& b) { return WithChanceBytes(a, b, BytesThatDiffer(a, b)); }

template <typename Make>
Sender ArrayOf(size_t count, Make make) {
  return [=](Dice& dice) {
    std::string bytes;
    for (size_t i = 0; i < count; ++i) bytes += BytesOf(make(dice));
    return bytes;
  };
}

float Fraction(Dice& dice) { return std::uniform_real_distribution<float>()(dice); }

// Returns what the last trial marked.
Ranges ExpectThirdRunsPass(const Sender& send, int trials = 20) {
  Dice dice(1);
  Ranges marked;
  for (int trial = 0; trial < trials; ++trial) {
    const std::string first = send(dice);
    marked = Marked(first, send(dice));
    EXPECT_EQ(TotalSize(Subtract(BytesThatDiffer(first, send(dice)), marked)), 0U) << "trial " << trial;
  }
  return marked;
}

TEST(ChanceBytes, RandomNumbersOfEachTypeAreMarkedWhole) {
  for (const size_t count : {24, 300}) {
    SCOPED_TRACE(count);
    ExpectThirdRunsPass(ArrayOf(count, Fraction));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return std::normal_distribution<float>(100, 10)(dice); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<double>(Fraction(dice)); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<float>(dice() % 10); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<int32_t>(dice() % 10); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<int32_t>(dice() % 300); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<int64_t>(dice() % 3) - 1; }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<int16_t>(dice() % 5); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return static_cast<int32_t>(dice() % 2); }));
    ExpectThirdRunsPass(ArrayOf(count, [](Dice& dice) { return dice() % 2 == 0; }));
  }
}

TEST(ChanceBytes, ASparseMaskIsMarkedWhole) {
  ExpectThirdRunsPass(ArrayOf(2000, [](Dice& dice) { return static_cast<int32_t>(dice() % 50 == 0); }));
}

TEST(ChanceBytes, AConstantFieldOfEachElementStaysChecked) {
  struct Particle {
    float position;
    int32_t alive;
    float mass;
  };
  const Ranges marked = ExpectThirdRunsPass(ArrayOf(100, [](Dice& dice) {
    return Particle{Fraction(dice), static_cast<int32_t>(dice() % 2), 0.25F};
  }));
  ASSERT_EQ(marked.size(), 100U);
  for (size_t i = 0; i < marked.size(); ++i) EXPECT_EQ(marked[i], (Range{i * sizeof(Particle), 8}));
}

TEST(ChanceBytes, AConstantChannelOfEachPixelStaysChecked) {
  const Ranges marked =
      ExpectThirdRunsPass(ArrayOf(256, [](Dice& dice) { return static_cast<uint32_t>(dice() | 0xff000000); }));
  EXPECT_EQ(TotalSize(marked), 3 * 256U);
}

TEST(ChanceBytes, ConstantRegionsAroundAndBetweenRandomOnesStayChecked) {
  const std::string constant(64, '\x11');
  const auto framed = [&](const Sender& body) {
    return [=](Dice& dice) { return constant + body(dice) + constant + body(dice) + constant; };
  };
  const Ranges bodies = {{64, 400}, {528, 400}};
  EXPECT_EQ(ExpectThirdRunsPass(framed(ArrayOf(100, Fraction))), bodies);
  EXPECT_EQ(ExpectThirdRunsPass(framed(ArrayOf(100, [](Dice& dice) { return static_cast<int32_t>(dice() % 2); }))),
            bodies);
}

Sender WithWordAt(size_t index, uint32_t value, const Sender& send) {
  return [=](Dice& dice) { return send(dice).replace(index * kWordSize, kWordSize, BytesOf(value)); };
}

uint32_t WideInt(Dice& dice) { return static_cast<uint32_t>(dice()); }

TEST(ChanceBytes, AConstantAmongValuesThatHardlyRepeatStaysChecked) {
  const auto sparse = [](Dice& dice) { return dice() % 4 == 0 ? 0 : Fraction(dice); };
  for (const Sender& body : {ArrayOf(100, WideInt), ArrayOf(100, Fraction), ArrayOf(100, sparse)}) {
    for (const size_t index : {0, 1, 50, 99}) {
      // After a random word, a small number reads as the nanoseconds since the machine started, at some moment.
      for (const uint32_t value : {0x01234567U, std::bit_cast<uint32_t>(0.5F)}) {
        EXPECT_EQ(ExpectThirdRunsPass(WithWordAt(index, value, body), 3), Subtract({{0, 400}}, {{index * 4, 4}}));
      }
    }
  }
}

TEST(ChanceBytes, ACountBeforeAFewWideValuesStaysChecked) {
  EXPECT_THAT(ExpectThirdRunsPass(WithWordAt(0, 16, ArrayOf(17, WideInt))), testing::ElementsAre(Range{4, 64}));
}

TEST(ChanceBytes, WideValuesThatCanRepeatAreMarkedWhole) {
  ExpectThirdRunsPass(ArrayOf(300, [](Dice& dice) { return static_cast<float>(dice() % 256) / 255; }));
  ExpectThirdRunsPass(ArrayOf(300, [](Dice& dice) { return static_cast<float>(dice() % 3000) / 3000; }));
  ExpectThirdRunsPass(ArrayOf(300, [](Dice& dice) { return std::min(Fraction(dice), 0.95F); }));
  ExpectThirdRunsPass([](Dice& dice) {
    std::string slope;
    for (uint32_t i = 0; i < 300; ++i) slope += BytesOf(static_cast<uint32_t>(i * 1000003 + dice() % 200));
    return slope;
  });
}

TEST(ChanceBytes, TheMembersBetweenTwoSeedsStayChecked) {
  const Sender send = [](Dice& dice) {
    return std::string(BytesOf(std::array{static_cast<uint32_t>(dice()), 64U, static_cast<uint32_t>(dice()), 3U}));
  };
  EXPECT_THAT(ExpectThirdRunsPass(send), testing::ElementsAre(Range{0, 4}, Range{8, 4}));
}

TEST(ChanceBytes, TimesAndAddressesAreMarkedWithTheirHighHalves) {
  const auto pair = [](auto first, auto second) {
    const std::string next(8, '\1');
    return Marked(std::string(BytesOf(first)) + next, std::string(BytesOf(second)) + next);
  };
  const auto wall = std::chrono::system_clock::now().time_since_epoch();
  const int64_t milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(wall).count();
  const auto whole = testing::ElementsAre(Range{0, 8});
  EXPECT_THAT(pair(milliseconds - 1001, milliseconds), whole);
  EXPECT_THAT(pair(milliseconds * 1000 - 3, milliseconds * 1000), whole);
  EXPECT_THAT(pair(static_cast<double>(milliseconds - 1001) / 1e3, static_cast<double>(milliseconds) / 1e3), whole);
  EXPECT_THAT(pair(uint64_t{0x55d0c3a212a0}, uint64_t{0x55d0c3b412a0}), whole);
  EXPECT_THAT(pair(uint32_t{0x6b000001}, uint32_t{0x6b000002}), testing::ElementsAre(Range{0, 4}));
}

TEST(ChanceBytes, AnIndexThatReadsAsPartOfATimeStaysCheckedAndAnArrayOfTimesDoesNot) {
  const auto wall = std::chrono::system_clock::now().time_since_epoch();
  const auto now = static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::milliseconds>(wall).count());
  constexpr uint64_t kCount = 64;
  Dice dice(1);
  const auto indexed = [&](uint64_t time) {
    std::string bytes;
    for (uint64_t i = 0; i < kCount; ++i) {
      const uint64_t index = (time >> 32) + i - kCount / 2;
      bytes += BytesOf(i == kCount / 2 ? time : index << 32 | static_cast<uint32_t>(dice()));
    }
    return bytes;
  };
  const uint64_t before = now - 1001;
  if (before >> 32 != now >> 32) GTEST_SKIP() << "the clock's high half has just changed";
  EXPECT_EQ(TotalSize(Marked(indexed(before), indexed(now))), kCount * kWordSize);
  const auto times = [&](uint64_t time) { return ArrayOf(kCount, [=](Dice&) { return time; })(dice); };
  EXPECT_EQ(TotalSize(Marked(times(before), times(now))), kCount * sizeof(uint64_t));
}

TEST(ChanceBytes, PaddingLeavesItsNeighboursChecked) {
  const auto padded = [](int fill) { return '\2' + std::string(7, static_cast<char>(fill)) + std::string(8, '\1'); };
  EXPECT_THAT(Marked(padded(0x31), padded(0x35)), testing::ElementsAre(Range{1, 7}));
  EXPECT_THAT(Marked(padded(0), padded(kPoison)), testing::ElementsAre(Range{1, 7}));
}

}  // namespace
}  // namespace cltape::test
