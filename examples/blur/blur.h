// A small image library, in the three styles in which OpenCL code comes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cltape {
class ICL12;
}

namespace blur {

struct Image {
  size_t width = 0;
  std::vector<float> pixels;  // Row by row.
};

// Each pixel becomes the mean of the square around it, as far as that lies in the image.
inline constexpr const char* kSource = R"(
kernel void blur(global const float* in, global float* out, int radius) {
  const int x = get_global_id(0), y = get_global_id(1);
  const int width = get_global_size(0), height = get_global_size(1);
  float sum = 0;
  int count = 0;
  for (int j = max(y - radius, 0); j <= min(y + radius, height - 1); ++j) {
    for (int i = max(x - radius, 0); i <= min(x + radius, width - 1); ++i, ++count) sum += in[j * width + i];
  }
  out[y * width + x] = sum / count;
})";

// Takes cltape's interface. Throws cltape::Error.
std::vector<float> Blur(cltape::ICL12& api, const Image& image, int radius);

// The same with Khronos's opencl.hpp, which calls clFoo(). Throws cl::Error.
std::vector<float> BlurWithHpp(const Image& image, int radius);

// The name of the first GPU. It opens libOpenCL.so itself, and so also runs where there is none.
std::optional<std::string> FindGpu();

}  // namespace blur
