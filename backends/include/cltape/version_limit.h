// A layer that makes a device look like one of an older OpenCL.
//
//   cltape::VersionLimit old_device(device, "1.2");
//   Saxpy(old_device);
//   old_device.Verify();  // throws if it called a function of OpenCL 2.0 or later
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cltape/layer.h"

namespace cltape {

// Platforms and devices report at most this version. A newer function gives CL_INVALID_OPERATION, and is named once on
// standard error; a newer query gives CL_INVALID_VALUE, and a newer -cl-std is refused. Extensions, newer flags and
// the macros that a kernel sees are left as they are. Safe to use from many threads.
class VersionLimit final : public Layer {
 public:
  // Throws Error unless `version` is one of 1.0, 1.1, 1.2, 2.0, 2.1, 2.2, 3.0 and 3.1.
  VersionLimit(ICL10& next, std::string_view version);
  ~VersionLimit() override;

  void Handle(Call& call) override;

  // The functions that were called and are too new, in the order of their numbers.
  std::vector<Function> refused() const;

  // Throws Error if there is any.
  void Verify() const;

 private:
  struct Refusals;
  int version_;
  std::unique_ptr<Refusals> refusals_;
};

// 12 for "1.2". Throws Error as above.
int ParseOpenClVersion(std::string_view text);

}  // namespace cltape
