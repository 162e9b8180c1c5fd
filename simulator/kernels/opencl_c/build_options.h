// The options of a build, a compilation or a link, checked against the specification's list.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cltape/device_profile.h"
#include "cltape/function.h"
#include "language/build_options.h"

namespace cltape::sim {

struct BuildOptions {
  // Refuses, with the error that `function` has for it, an option that neither OpenCL nor a known vendor has.
  static BuildOptions Parse(std::string_view text, Function function);

  bool Has(std::string_view option) const;

  std::vector<BuildOption> Split() const;

  // The version of OpenCL C: 12 for 1.2.
  int Language(const DeviceProfile& profile) const;

  // Those that are for a compiler as they are: one by one, and as a kernel driver takes them.
  std::vector<std::string> CompilerWords() const;
  std::string Flags() const;

  std::vector<std::string> words;  // -D and -I are joined to their values. Vendors' options are left out.
};

}  // namespace cltape::sim
