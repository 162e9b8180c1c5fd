// Marks memory that nothing has set, such as the unused stack in the later runs of `cltape record --runs`. Without it,
// two runs could have the same unset bytes by chance, and the replay others.
#pragma once

namespace cltape {

inline constexpr unsigned char kPoison = 0xa7;

}  // namespace cltape
