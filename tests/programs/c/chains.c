/* Correct programs whose last launch depends on some of the work before it, and not on the rest. */
#include <sys/stat.h>

#include "case.h"

#define ADD "kernel void k(global int* a, global const int* b) { a[get_global_id(0)] += b[get_global_id(0)]; }"

static cl_mem empty_buffer(cl_mem_flags flags) { return NEW(clCreateBuffer(context, flags, kBytes, NULL, &err)); }
static void fill(cl_mem buffer, int value, size_t offset, size_t size) {
  CL(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, offset, size, 0, NULL, NULL));
}
static void add(cl_kernel kernel, cl_mem to, cl_mem from) {
  CL(clSetKernelArg(kernel, 1, sizeof from, &from));
  launch(kernel, to);
}

/* Of five launches, the last needs one other. */
static void overwritten(int unused) {
  cl_kernel increment = build(INCREMENT), sum = build(ADD);
  cl_mem a = buffer_of(1), b = buffer_of(10), unrelated = buffer_of(100);
  launch(increment, a);
  launch(increment, a);
  fill(a, 7, 0, kBytes / 2);
  fill(a, 8, kBytes / 2, kBytes / 2);
  launch(increment, b);
  add(sum, unrelated, b);
  fill(b, 20, 0, 64);
  add(sum, a, b);
  int* result = read_all(a);
  expect(result[0], 27);
  expect(result[kCount - 1], 19);
}

/* Bytes come by a mapping, a rectangle, a sub-buffer and a copy, and leave by a copy and a mapping. */
static void roundabout(int unused) {
  cl_kernel increment = build(INCREMENT);
  cl_mem staging = empty_buffer(CL_MEM_ALLOC_HOST_PTR), hidden = empty_buffer(CL_MEM_HOST_NO_ACCESS);
  int* mapped = map_all(staging, CL_MAP_WRITE_INVALIDATE_REGION);
  for (int i = 0; i < kCount; i++) mapped[i] = i;
  unmap(staging, mapped);
  size_t origin[] = {0, 0, 0}, region[] = {8, 4, 1};
  CL(clEnqueueWriteBufferRect(queue, staging, CL_TRUE, origin, origin, region, 64, 0, 16, 0, host_ints(-5), 0, NULL,
                              NULL));
  cl_buffer_region half = {kBytes / 2, kBytes / 2};
  fill(NEW(clCreateSubBuffer(staging, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, &err)), 3, 0, 128);
  CL(clEnqueueCopyBuffer(queue, staging, hidden, 0, 0, kBytes, 0, NULL, NULL));
  launch(increment, hidden);
  CL(clEnqueueCopyBuffer(queue, hidden, staging, 0, 0, kBytes, 0, NULL, NULL));
  mapped = map_all(staging, CL_MAP_READ);
  expect(mapped[16], -4);
  expect(mapped[18], 19);
  expect(mapped[kCount / 2], 4);
  unmap(staging, mapped);
}

/* The launch is enqueued before the write that it waits for, which is on another queue. */
static void gated(int unused) {
  cl_command_queue other = NEW(clCreateCommandQueue(context, device, 0, &err));
  cl_kernel increment = build(INCREMENT);
  cl_mem a = buffer_of(1);
  cl_event gate = NEW(clCreateUserEvent(context, &err));
  CL(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
  launch(increment, a);
  CL(clEnqueueWriteBuffer(other, a, CL_TRUE, 0, kBytes, host_ints(50), 0, NULL, NULL));
  CL(clSetUserEventStatus(gate, CL_COMPLETE));
  expect(read_all(a)[7], 51);
}

/* The kernel writes through a pointer that it declares const. */
static void const_cast_away(int unused) {
  cl_mem a = buffer_of(1);
  launch(build("kernel void k(global const int* a) { ((global int*)a)[get_global_id(0)] = 5; }"), a);
  launch(build(INCREMENT), a);
  expect(read_all(a)[7], 6);
}

/* One of each kind of argument, and an output that starts undefined. */
static void images(int unused) {
  cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 10, .image_height = 6};
  cl_mem image = NEW(clCreateImage(context, CL_MEM_READ_ONLY, &format, &desc, NULL, &err));
  size_t origin[] = {0, 0, 0}, whole[] = {10, 6, 1}, corner[] = {3, 2, 0}, patch[] = {2, 3, 1}, pitch;
  cl_float4 color = {{0.5f, 0.25f, 1, 0}}, scale = {{2, 4, 0.1f, -0.0f}};
  CL(clEnqueueFillImage(queue, image, &color, origin, whole, 0, NULL, NULL));
  char* mapped =
      NEW(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, corner, patch, &pitch, NULL, 0, NULL, NULL, &err));
  *(float*)(mapped + 2 * pitch) = 9;
  unmap(image, mapped);
  cl_sampler sampler = NEW(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &err));
  cl_kernel kernel = build(
      "kernel void k(global float* a, read_only image2d_t image, sampler_t sampler, float4 scale, local int* spare) {"
      " int i = get_global_id(0); a[i] = dot(read_imagef(image, sampler, (int2)(i % 10, i / 10)), scale); }");
  cl_mem a = empty_buffer(CL_MEM_WRITE_ONLY);
  CL(clSetKernelArg(kernel, 1, sizeof image, &image));
  CL(clSetKernelArg(kernel, 2, sizeof sampler, &sampler));
  CL(clSetKernelArg(kernel, 3, sizeof scale, &scale));
  CL(clSetKernelArg(kernel, 4, 64, NULL));
  launch(kernel, a);
  expect((long)((float*)read_all(a))[43], 19);
}

static void write_file(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  fputs(text, file);
  fclose(file);
}

/* Text that would end a C++ string or comment, and a header above the folder that is searched. */
static void awkward_text(int unused) {
  mkdir("one", 0777);
  mkdir("one/two", 0777);
  write_file("up.h", "#define UP 3\n");
  write_file("one/two/it's odd.h", "#define ODD 4\n");
  cl_kernel kernel = build_with(
      "#include \"../../up.h\"\n#include \"it's odd.h\"\n/* \" \\ )\" */ // \\\n more\n"
      "kernel void k(global int* a) { a[get_global_id(0)] = UP + ODD + sizeof(\"*/\\\\\") + X; }",
      "-I one/two -DX=1/*\\*/+1");
  cl_mem a = buffer_of(0);
  launch(kernel, a);
  expect(read_all(a)[7], 13);
}

/* Whatever k.cl in the working folder holds. */
static void from_file(int unused) {
  static char source[4096];
  FILE* file = fopen("k.cl", "r");
  expect(file != NULL && fread(source, 1, sizeof source - 1, file) > 0, 1);
  fclose(file);
  cl_mem a = buffer_of(0);
  launch(build_with(source, "-I inc"), a);
  read_all(a);
}

MAIN(CASE(from_file), CASE(overwritten), CASE(roundabout), CASE(gated), CASE(const_cast_away), CASE(images),
     CASE(awkward_text))
