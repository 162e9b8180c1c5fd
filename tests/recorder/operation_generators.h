// RapidCheck's generators for the operations of a RandomProgram.
#pragma once

#include <rapidcheck.h>

#include <cstdlib>
#include <vector>

#include "recorder/random_program.h"

namespace cltape::test {

using Operations = std::vector<Operation>;

// The same programs in every run, unless RC_PARAMS is set.
inline void UseDefaultRapidCheckParameters() { setenv("RC_PARAMS", "seed=1 max_success=40 max_size=60", 0); }

inline rc::Gen<unsigned> Below(size_t limit) {
  return rc::gen::resize(100, rc::gen::inRange(0U, static_cast<unsigned>(limit)));
}

inline rc::Gen<Operation> AnyOperation() {
  return rc::gen::exec([] {
    return Operation{*Below(Operation::kKinds),     *Below(3), *Below(5), *Below(64), *Below(4),
                     static_cast<int>(*Below(1000))};
  });
}

inline Operations SomeOperations() { return *rc::gen::nonEmpty(rc::gen::container<Operations>(AnyOperation())); }

}  // namespace cltape::test
