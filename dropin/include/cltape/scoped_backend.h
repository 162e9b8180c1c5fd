// Sends the plain clFoo() calls of the whole process to a backend, for as long as it lives. Link
// cltape::opencl in place of OpenCL::OpenCL.
//
//   cltape::StubBackend stub;
//   cltape::ScopedBackend route(stub);
//   CodeThatCallsOpenCl();
//
// Scopes nest: the latest one that is still alive gets the calls, from all threads. With none, they go
// where the CLTAPE_ variables say, and by default to the real driver. A call with a handle of a
// backend that no longer exists fails and says so, also after the last scope; a release of one does nothing.
#pragma once

#include <memory>

#include "cltape/interfaces.h"

namespace cltape {

class ScopedBackend {
 public:
  // `backend` must outlive the scope, and no thread may still be in a call when the scope ends.
  // Throws Error if the drop-in library is not loaded.
  explicit ScopedBackend(ICL10& backend);
  ScopedBackend(const ScopedBackend&) = delete;
  ScopedBackend& operator=(const ScopedBackend&) = delete;
  ~ScopedBackend();

 private:
  class Route;
  std::unique_ptr<Route> route_;
};

}  // namespace cltape
