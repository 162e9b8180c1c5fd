// All of cltape's C++ interface. Link cltape::cltape.
//
//   void Saxpy(cltape::ICL12& api);
//
//   cltape::RealBackend real;
//   cltape::Recorder recorder(real, "saxpy.cltape");
//   Saxpy(recorder);
//   recorder.Close();
//
//   cltape::Replayer replayer("saxpy.cltape");  // no driver, no loader
//   Saxpy(replayer);
//   replayer.Verify();
//
//   cltape::Simulator device;  // no GPU, and no recording
//   Saxpy(device);
//   device.Verify();
#pragma once

// IWYU pragma: begin_exports
#include "cltape/call.h"
#include "cltape/callback.h"
#include "cltape/comparison.h"
#include "cltape/enums.h"
#include "cltape/error.h"
#include "cltape/fault_injector.h"
#include "cltape/format.h"
#include "cltape/generic_backend.h"
#include "cltape/handles.h"
#include "cltape/interfaces.h"
#include "cltape/layer.h"
#include "cltape/leak_checker.h"
#include "cltape/logger.h"
#include "cltape/own_calls.h"
#include "cltape/raii.h"
#include "cltape/real_backend.h"
#include "cltape/recorded_devices.h"
#include "cltape/recorder.h"
#include "cltape/replayer.h"
#include "cltape/scoped_backend.h"
#include "cltape/simulator.h"
#include "cltape/stub_backend.h"
#include "cltape/sweep.h"
#include "cltape/trace_reader.h"
#include "cltape/version_limit.h"
// IWYU pragma: end_exports
