// Follows how each program is made, and stores that with each binary that the program fetches or loads.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "cltape/interfaces.h"
#include "model/state/model.h"
#include "trace/origin/origin.h"

namespace cltape {

// Kept with a program. Null where it was made from a binary of unknown origin, or out of the recorder's sight.
struct ProgramMaking {
  std::shared_ptr<const Origin> text;  // What a build starts from. Null for a program that has a binary.
  std::shared_ptr<const Origin> code;  // What its binary is, or would be, made by.
  bool prints = true;                  // Its kernels may call printf.
};

using CodeChunks = std::unordered_map<Digest, std::string>;

// For a successful call that MakesCode(), whose step has ended. `chunks` are those of its transfers, and `loaded` is
// the origin of its binaries, if that is known. Returns whether the program may print.
bool FollowMaking(const TracedCall& call, const Step& step, const CodeChunks& chunks,
                  const std::shared_ptr<const Origin>& loaded);

// Each adds origins to the call's transfers. The second returns the latest of them; null if none is known.
void AddOriginOfFetched(Backend& driver, TracedCall& call, const std::vector<std::string_view>& binaries, Origin origin,
                        const ChunkSink& keep);
std::shared_ptr<const Origin> AddOriginOfLoaded(TracedCall& call, const std::vector<std::string>& binaries,
                                                const ChunkSink& keep);

// The devices of a program, in order, with their handles and names.
std::vector<std::pair<cl_device_id, std::string>> DevicesOfProgram(Backend& driver, cl_program program);

}  // namespace cltape
