// Evens out the grey levels of an image, in three kernels. It has a bug that only a GPU shows, which docs/debugging.md
// finds from theirs.cltape. That is this program on a GPU:
//
//   cltape record --snapshots --timing -o theirs.cltape -- equalize
#define CL_HPP_CL_1_2_DEFAULT_BUILD  // Or it asks for OpenCL C 2.0, which many GPUs lack.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <iostream>

namespace {

constexpr const char* kSource = R"(kernel void histogram(global const uchar* pixels, global uint* counts, uint size) {
  for (uint i = get_global_id(0); i < size; i += get_global_size(0)) counts[pixels[i]] += 1;
}

kernel void accumulate(global const uint* counts, global uint* sums) {
  uint sum = 0;
  for (uint level = 0; level <= get_global_id(0); ++level) sum += counts[level];
  sums[get_global_id(0)] = sum;
}

kernel void remap(global uchar* pixels, global const uint* sums) {
  pixels[get_global_id(0)] = 255 * sums[pixels[get_global_id(0)]] / get_global_size(0);
}
)";

constexpr cl_uint kWidth = 64;
constexpr cl_uint kSize = kWidth * kWidth;
constexpr cl_uint kLevels = 256;

void Equalize(std::vector<cl_uchar>& image) {
  const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
  cl::CommandQueue queue(context);
  const cl::Program program(context, kSource, true);
  const cl::Buffer pixels(context, CL_MEM_READ_WRITE, kSize);
  const cl::Buffer counts(context, CL_MEM_READ_WRITE, kLevels * sizeof(cl_uint));
  const cl::Buffer sums(context, CL_MEM_READ_WRITE, kLevels * sizeof(cl_uint));

  queue.enqueueWriteBuffer(pixels, CL_TRUE, 0, kSize, image.data());
  queue.enqueueFillBuffer(counts, cl_uint{0}, 0, kLevels * sizeof(cl_uint));
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_uint>(program, "histogram")({queue, kWidth, kWidth}, pixels, counts,
                                                                           kSize);
  cl::KernelFunctor<cl::Buffer, cl::Buffer>(program, "accumulate")({queue, kLevels}, counts, sums);
  cl::KernelFunctor<cl::Buffer, cl::Buffer>(program, "remap")({queue, kSize}, pixels, sums);
  queue.enqueueReadBuffer(pixels, CL_TRUE, 0, kSize, image.data());
}

}  // namespace

int main() {
  std::vector<cl_uchar> image(kSize);
  for (cl_uint i = 0; i < kSize; ++i) image[i] = 100 + (i % kWidth + i / kWidth) / 4;  // A dull gradient.
  try {
    Equalize(image);
  } catch (const cl::Error& error) {
    std::cerr << "equalize: " << error.what() << " failed with error " << error.err() << '\n';
    return 1;
  }
  std::cout << "the brightest pixel is " << int{std::ranges::max(image)} << '\n';
}
