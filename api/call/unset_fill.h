// What memory holds before the program sets it, in the later runs of `cltape record --runs`. Two plain runs
// may leave the same litter there, and a replay another.
#pragma once

namespace cltape {

inline constexpr unsigned char kPoison = 0xa7;

}  // namespace cltape
