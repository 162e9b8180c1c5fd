// What the recorder must learn from the driver to know how an image's pixels lie in memory.
#pragma once

#include "cltape/call_record.h"
#include "cltape/interfaces.h"

namespace cltape {

// The image whose bytes a successful call may not be enough to locate; null for most calls.
const Value& ImageInDoubt(const CallRecord& call);

// The facts that amend the call's word on that image; none if it was enough after all.
std::vector<Description::Fact> AskAboutImage(Backend& backend, const CallRecord& call);

}  // namespace cltape
