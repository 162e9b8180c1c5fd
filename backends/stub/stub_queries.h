// Answers the stub's queries from how each object was made.
#pragma once

#include "backends/stub/stub_state.h"

namespace cltape::stub {

// For any call of Category::kQuery.
void AnswerQuery(const Request& request);

// The devices of a context or a program.
std::vector<void*> DevicesOf(Object& object, const Platform& platform);

inline Answer HandleOf(const ObjectPtr& object) { return Answer::Pointer(object ? object->handle : nullptr); }

}  // namespace cltape::stub
