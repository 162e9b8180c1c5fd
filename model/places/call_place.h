// Where in the user's source a call was made.
//
//   const CallPlace place = CallPlace::Here(call.function());   // cheap, and before any lock is taken
//   message += PlaceLines("call 14", place.Text());
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/stack/native_stack.h"
#include "base/os/stack/python_stack.h"
#include "cltape/identifiers.h"

namespace cltape {

class CallPlace {
 public:
  // Of the call that this thread is in. Calls that cltape makes for itself have none.
  static CallPlace Here(Function function);

  // The user's innermost function and its first callers, a line each: "src/stats.cc:88, in Mean()". What is installed
  // on the system or among Python's packages is not the user's. Empty if nothing is.
  const std::string& Text() const;

 private:
  const NativeStack* native_ = nullptr;
  const PythonStack* python_ = nullptr;
};

// While one exists, this thread's calls have no place, since they come from a trace.
class WithoutPlaces {
 public:
  WithoutPlaces();
  ~WithoutPlaces();
  WithoutPlaces(const WithoutPlaces&) = delete;
  WithoutPlaces& operator=(const WithoutPlaces&) = delete;
};

// For the end of a message: "\n  call 14 at  src/stats.cc:88, in Mean()", and a line "from" for each caller.
std::string PlaceLines(std::string_view caption, std::string_view place_text);

// PlaceLines() for each "call 14" in the text.
std::string PlaceLinesFor(std::string_view text, const std::function<std::string(uint64_t)>& place_text);

// The places of a run's first calls, and of its latest.
class CallPlaces {
 public:
  void Note(uint64_t number, const CallPlace& place);

  std::string LinesFor(std::string_view text) const;

 private:
  std::vector<std::pair<uint64_t, CallPlace>> places_;
};

}  // namespace cltape
