/* Correct programs that are hard to run again elsewhere, or whose results are hard to compare. */
#include <pthread.h>

#include "case.h"

static cl_program built(const char* source, const char* options) {
  cl_program program = NEW(clCreateProgramWithSource(context, 1, &source, NULL, &err));
  CL(clBuildProgram(program, 1, &device, options, NULL, NULL));
  return program;
}

/* Three kernels in a row, each of which a build option or an edit can spoil. */
static void float_pipeline(int unused) {
  static const char* const names[] = {"scale", "shift", "root"};
  cl_program program = built(
      "#ifndef FACTOR\n#define FACTOR 2.0f\n#endif\n#ifndef STEP\n#define STEP 1\n#endif\n"
      "#ifndef BELOW\n#define BELOW 0\n#endif\n"
      "typedef float real;\n"
      "kernel void scale(global real* a) { size_t i = get_global_id(0); a[i] = (i + 1) * FACTOR; }\n"
      "kernel void shift(global real* a) { size_t i = get_global_id(0); a[i] += i == 100 ? STEP : 1; }\n"
      "kernel void root(global real* a) { size_t i = get_global_id(0); a[i] = sqrt(a[i] - BELOW); }\n",
      "");
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_HOST_READ_ONLY, kBytes, NULL, &err));
  for (int i = 0; i < 3; i++) launch(NEW(clCreateKernel(program, names[i], &err)), buffer);
  expect((long)((float*)read_all(buffer))[3], 3);
}

/* Half of what it reads was never written. */
static void half_written(int unused) {
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, NULL, &err));
  launch(build_with("kernel void k(global int* a) { size_t i = get_global_id(0);\n#ifdef EVEN\n"
                    "if (i % 2 == 0) a[i] = 7;\n#endif\n}",
                    "-D EVEN"),
         buffer);
  expect(read_all(buffer)[6], 7);
}

/* The rows of a mapping are as far apart as the device likes. */
static void mapped_image(int unused) {
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 13, .image_height = 5};
  const size_t origin[] = {0, 0, 0}, region[] = {13, 5, 1};
  cl_mem from = NEW(clCreateImage(context, CL_MEM_READ_ONLY, &format, &desc, NULL, &err));
  cl_mem to = NEW(clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &desc, NULL, &err));
  size_t pitch = 0;
  unsigned char* pixels =
      NEW(clEnqueueMapImage(queue, from, CL_TRUE, CL_MAP_WRITE, origin, region, &pitch, NULL, 0, NULL, NULL, &err));
  for (size_t y = 0; y < 5; y++) memset(pixels + y * pitch, (int)y, 13 * 4);
  unmap(from, pixels);
  cl_kernel kernel = build(
      "#ifndef MORE\n#define MORE 0\n#endif\n"
      "kernel void k(read_only image2d_t a, write_only image2d_t b) {"
      " int2 at = (int2)(get_global_id(0), get_global_id(1)); uint4 p = read_imageui(a, at) + 1;"
      " if (at.x == 9 && at.y == 3) p.z += MORE; write_imageui(b, at, p); }");
  CL(clSetKernelArg(kernel, 0, sizeof from, &from));
  CL(clSetKernelArg(kernel, 1, sizeof to, &to));
  CL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, region, NULL, 0, NULL, NULL));
  pixels = NEW(clEnqueueMapImage(queue, to, CL_TRUE, CL_MAP_READ, origin, region, &pitch, NULL, 0, NULL, NULL, &err));
  expect(pixels[4 * pitch], 5);
  unmap(to, pixels);
  CL(clFinish(queue));
}

static void* open_gate(void* gate) {
  usleep(100000);
  CL(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

/* Each wait returns only because another thread sets a user event. The upload is filled after it was enqueued. */
static void blocked_until_another_thread_acts(int unused) {
  cl_mem buffer = buffer_of(0);
  int* host = host_ints(0);
  for (int round = 0; round < 3; round++) {
    cl_event gate = NEW(clCreateUserEvent(context, &err)), written;
    CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 1, &gate, &written));
    host[7] = round + 1;
    pthread_t thread;
    pthread_create(&thread, NULL, open_gate, gate);
    if (round == 0) CL(clFinish(queue));
    if (round == 1) CL(clWaitForEvents(1, &written));
    expect(read_all(buffer)[7], round + 1);
    pthread_join(thread, NULL);
  }
}

static void calls_that_fail(int unused) {
  cl_mem buffer = buffer_of(3);
  char byte;
  expect(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, (size_t)1 << 40, &byte, 0, NULL, NULL), CL_INVALID_VALUE);
  expect(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 0, &byte, &err) == NULL, 1);
  expect(read_all(buffer)[7], 3);
}

static void run_binary(const unsigned char* binary, size_t size) {
  cl_program program = NEW(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &err));
  CL(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  cl_kernel kernel;
  CL(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  cl_mem buffer = buffer_of(1);
  launch(kernel, buffer);
  expect(read_all(buffer)[7], 5);
}

/* Keeps its binary in the working folder, and builds from source only if that is not there. */
static void cached_binary(int unused) {
  static unsigned char binary[4 << 20];
  unsigned char* start = binary;
  FILE* cache = fopen("binary", "rb");
  size_t size = cache != NULL ? fread(binary, 1, sizeof binary, cache) : 0;
  if (cache == NULL) {
    cl_program program = built("kernel void k(global int* a) { a[get_global_id(0)] += STEP; }", "-DSTEP=4");
    CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    expect(size <= sizeof binary, 1);
    CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
    cache = fopen("binary", "wb");
    expect((long)fwrite(binary, 1, size, cache), (long)size);
  }
  fclose(cache);
  run_binary(binary, size);
}

static void linked_programs(int unused) {
  const char* sources[] = {"int more(int x) { return x + 2; }",
                           "int more(int x); kernel void k(global int* a) { size_t i = get_global_id(0);"
                           " a[i] = more(a[i]); }"};
  cl_program parts[2];
  for (int i = 0; i < 2; i++) {
    parts[i] = NEW(clCreateProgramWithSource(context, 1, &sources[i], NULL, &err));
    CL(clCompileProgram(parts[i], 1, &device, "", 0, NULL, NULL, NULL, NULL));
  }
  cl_program program = NEW(clLinkProgram(context, 1, &device, "", 2, parts, NULL, NULL, &err));
  cl_mem buffer = buffer_of(1);
  launch(NEW(clCreateKernel(program, "k", &err)), buffer);
  expect(read_all(buffer)[7], 3);
}

/* The second read hides half of the first, and the blocking third hides all of the second. */
static void overlapping_reads(int unused) {
  cl_mem a = buffer_of(1), b = buffer_of(2), c = buffer_of(3);
  int* host = host_ints(0);
  CL(clEnqueueReadBuffer(queue, a, CL_FALSE, 0, kBytes, host, 0, NULL, NULL));
  CL(clEnqueueReadBuffer(queue, b, CL_FALSE, 0, kBytes / 2, host, 0, NULL, NULL));
  CL(clEnqueueReadBuffer(queue, c, CL_TRUE, 0, kBytes / 2, host, 0, NULL, NULL));
  expect(host[0], 3);
  expect(host[kCount - 1], 1);
}

static void staging_area_used_twice(int unused) {
  cl_mem from[] = {buffer_of(1), buffer_of(2)}, to[] = {buffer_of(0), buffer_of(0)};
  int* staging = host_ints(0);
  for (int i = 0; i < 2; i++) {
    CL(clEnqueueReadBuffer(queue, from[i], CL_FALSE, 0, kBytes, staging, 0, NULL, NULL));
    CL(clEnqueueWriteBuffer(queue, to[i], CL_FALSE, 0, kBytes, staging, 0, NULL, NULL));
  }
  CL(clFinish(queue));
  for (int i = 0; i < 2; i++) expect(read_all(to[i])[7], i + 1);
}

MAIN(CASE(float_pipeline), CASE(half_written), CASE(mapped_image), CASE(blocked_until_another_thread_acts),
     CASE(calls_that_fail), CASE(cached_binary), CASE(linked_programs), CASE(overlapping_reads),
     CASE(staging_area_used_twice))
