#include "blur.h"

#include <cltape/raii.h>

namespace blur {

std::vector<float> Blur(cltape::ICL12& api, const Image& image, int radius) {
  const cltape::Context context(api);
  const cltape::Queue queue(context);
  const cltape::Buffer<float> in(context, image.pixels, CL_MEM_READ_ONLY);
  const cltape::Buffer<float> out(context, in.size(), CL_MEM_WRITE_ONLY);
  cltape::Kernel kernel(cltape::Program(context, kSource), "blur");
  kernel.SetArgs(in, out, radius);
  queue.Launch(kernel, {image.width, in.size() / image.width});
  return queue.Read(out);
}

}  // namespace blur
