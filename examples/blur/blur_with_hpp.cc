#define CL_HPP_CL_1_2_DEFAULT_BUILD  // Or it asks for OpenCL C 2.0, which many GPUs lack.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "blur.h"

namespace blur {

std::vector<float> BlurWithHpp(const Image& image, int radius) {
  std::vector<float> pixels = image.pixels;
  const size_t size = pixels.size() * sizeof(float);
  const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
  const cl::CommandQueue queue(context);
  const cl::Buffer in(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size, pixels.data());
  const cl::Buffer out(context, CL_MEM_WRITE_ONLY, size);
  cl::Kernel kernel(cl::Program(context, kSource, true), "blur");
  kernel.setArg(0, in);
  kernel.setArg(1, out);
  kernel.setArg(2, radius);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, {image.width, pixels.size() / image.width});
  queue.enqueueReadBuffer(out, CL_TRUE, 0, size, pixels.data());
  return pixels;
}

}  // namespace blur
