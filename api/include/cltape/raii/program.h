// A program, built from OpenCL C.
//
//   const cltape::Program program(context, source, "-DTILE=16");  // throws BuildError, with the log
#pragma once

#include <string>

#include "cltape/raii/context.h"
#include "cltape/raii/device.h"
#include "cltape/raii/wrapper.h"

namespace cltape {

class Program : public Wrapper<ObjectKind::kProgram, EnumGroup::kProgramInfo> {
 public:
  using Wrapper::Wrapper;

  // Builds it for all devices of the context.
  Program(const Context& context, const std::string& source, const std::string& options = {});

  // For a program that came as a handle, or to build again. Throws BuildError.
  void Build(const std::string& options = {}) const;

  // The logs of all devices. With several, each follows its device's name.
  std::string BuildLog() const;

  template <cl_uint Name>
    requires internal::QueryIn<Name, EnumGroup::kProgramBuildInfo>
  auto BuildInfo(const Device& device) const {
    return internal::AskTyped<Name>(ReferenceOf(*this), {.device = HandleOf(device)});
  }
};

}  // namespace cltape
