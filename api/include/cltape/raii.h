// OpenCL's objects as C++ values, over any backend. They release themselves, and throw when a call fails.
//
//   std::vector<float> Twice(cltape::ICL12& api, const std::vector<float>& values) {
//     const cltape::Context context(api);
//     const cltape::Queue queue(context);
//     const cltape::Buffer<float> data(context, values);
//     cltape::Kernel twice(cltape::Program(context, kSource), "twice");
//     twice.SetArgs(data);
//     queue.Launch(twice, data.size());
//     return queue.Read(data);
//   }
//
// See docs/objects.md.
#pragma once

// IWYU pragma: begin_exports
#include "cltape/raii/buffer.h"
#include "cltape/raii/call_error.h"
#include "cltape/raii/context.h"
#include "cltape/raii/device.h"
#include "cltape/raii/event.h"
#include "cltape/raii/image.h"
#include "cltape/raii/kernel.h"
#include "cltape/raii/mapped.h"
#include "cltape/raii/platform.h"
#include "cltape/raii/program.h"
#include "cltape/raii/queue.h"
#include "cltape/raii/sampler.h"
#include "cltape/raii/svm.h"
// IWYU pragma: end_exports
