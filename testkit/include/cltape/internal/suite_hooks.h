// Gives a fixture's backend to its SetUpTestSuite() and TearDownTestSuite() too. GoogleTest shows a listener no suite's
// class, so this takes the place of the template by which its macros find those two functions.
#pragma once

#include <gtest/gtest.h>

#include <concepts>
#include <memory>

namespace cltape {

class SimulatorTest;
class TapeTest;

namespace internal {

// If `work` calls OpenCL, that happens in a fixture from `make`, which ends with it.
void SetUpSuite(void (*work)(), std::unique_ptr<testing::Test> (*make)());

// Its calls go to a stub.
void TearDownSuite(void (*work)());

template <typename Fixture>
std::unique_ptr<testing::Test> NewBareFixture() {
  struct Bare : Fixture {
    void TestBody() override {}
  };
  return std::make_unique<Bare>();
}

}  // namespace internal
}  // namespace cltape

template <typename T>
  requires std::derived_from<T, cltape::SimulatorTest> || std::derived_from<T, cltape::TapeTest>
struct testing::internal::SuiteApiResolver<T> : T {
  static auto GetSetUpCaseOrSuite(const char* /*file*/, int /*line*/) -> void (*)() {
    using Fixture = std::conditional_t<std::derived_from<T, cltape::TapeTest>, cltape::TapeTest, cltape::SimulatorTest>;
    return [] { cltape::internal::SetUpSuite(SetUpEither, cltape::internal::NewBareFixture<Fixture>); };
  }

  static auto GetTearDownCaseOrSuite(const char* /*file*/, int /*line*/) -> void (*)() {
    return [] { cltape::internal::TearDownSuite(TearDownEither); };
  }

 private:
  static void SetUpEither() {
    T::SetUpTestSuite();
    if constexpr (requires { T::SetUpTestCase(); }) T::SetUpTestCase();
  }

  static void TearDownEither() {
    if constexpr (requires { T::TearDownTestCase(); }) T::TearDownTestCase();
    T::TearDownTestSuite();
  }
};
