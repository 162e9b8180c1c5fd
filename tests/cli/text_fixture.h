// Traces that tests write as text.
#pragma once

#include <string>

#include "cli/fixture.h"

namespace cltape::test {

class TextFixture : public LauncherFixture {
 protected:
  // Its lines end before line 9. The calls of a test start at 10.
  static constexpr const char* kOpening = R"(cltape text 1
trace program="p" timing
process program="p"
1 clCreateContext(device_list=[device#1]) = CL_SUCCESS -> result=context#1
2 clCreateCommandQueue(context=context#1, device=device#1, properties=0) = CL_SUCCESS -> result=queue#1
3 clCreateCommandQueue(context=context#1, device=device#1, properties=0) = CL_SUCCESS -> result=queue#2
4 clCreateKernel(program=program#9, kernel_name="k") = CL_SUCCESS -> result=kernel#1
5 clCreateBuffer(context=context#1, flags=0, size=8) = CL_SUCCESS -> result=buffer#1
)";

  Outcome ImportWhole(const std::string& text) const {
    WriteFile(folder / "t.txt", text);
    return Cltape({"import", "t.txt", "-o", kTrace});
  }
  Outcome Import(const std::string& calls) const { return ImportWhole(kOpening + calls + "\nending\n"); }
  void Given(const std::string& calls) const { ASSERT_THAT(Import(calls), PassesQuietly()); }

  Outcome Export(const std::string& format, const Words& flags = {}) const {
    return Cltape(Words{"export", kTrace, "--to", format, "-o", "-"} + flags);
  }
};

}  // namespace cltape::test
