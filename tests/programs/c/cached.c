/* Programs that keep their kernels' binaries in files of the current folder. $STEP is built into the kernel. */
#include "case.h"

static unsigned char stored[1 << 22];
static size_t stored_size;
static char path[64];

static const char* step(void) { return getenv("STEP") ? getenv("STEP") : "1"; }

static unsigned mixed(unsigned key, const char* text) {
  while (*text) key = key * 33 + (unsigned char)*text++;
  return key;
}

/* With $UNKEYED, the driver's version is not part of the file's name. */
static int find(const char* source, const char* options) {
  char version[256];
  CL(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL));
  snprintf(path, sizeof path, "kernel.%08x", mixed(mixed(mixed(0, getenv("UNKEYED") ? "" : version), source), options));
  FILE* file = fopen(path, "rb");
  if (!file) return 0;
  stored_size = fread(stored, 1, sizeof stored, file);
  fclose(file);
  return 1;
}

static cl_program store(cl_program program) {
  cl_device_id devices[1];
  char text[4096];
  unsigned char* to = stored;
  CL(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
  CL(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof text, text, NULL));
  expect(strcmp(text, "k"), 0);
  CL(clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL));
  expect(devices[0] == device, 1);
  CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof stored_size, &stored_size, NULL));
  CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof to, &to, NULL));
  FILE* file = fopen(path, "wb");
  fwrite(stored, 1, stored_size, file);
  fclose(file);
  return program;
}

static void CL_CALLBACK note_built(cl_program program, void* built) {
  __atomic_store_n((int*)built, 1, __ATOMIC_SEQ_CST);
}

static cl_program compile(const char* source, const char* options) {
  cl_uint bits = 0;
  int built = 0;
  CL(clGetDeviceInfo(device, CL_DEVICE_ADDRESS_BITS, sizeof bits, &bits, NULL));
  expect(bits, 64);
  cl_program program = NEW(clCreateProgramWithSource(context, 1, &source, NULL, &err));
  CL(clBuildProgram(program, 0, NULL, options, note_built, &built));
  while (!__atomic_load_n(&built, __ATOMIC_SEQ_CST)) usleep(1000);
  return store(program);
}

static cl_program load(void) {
  const unsigned char* from = stored;
  cl_program program = clCreateProgramWithBinary(context, 1, &device, &stored_size, &from, NULL, &err);
  if (program) CL(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  return program;
}

static void use(cl_program program) {
  cl_mem buffer = buffer_of(5);
  launch(NEW(clCreateKernel(program, "k", &err)), buffer);
  printf("result %d\n", read_all(buffer)[3]);
}

static const char* source_with_step(void) {
  static char source[256];
  snprintf(source, sizeof source, "kernel void k(global int* a) {\n  a[get_global_id(0)] += %s;\n}", step());
  return source;
}

static void falls_back(int unused) {
  cl_program program = find(source_with_step(), "") ? load() : NULL;
  use(program ? program : compile(source_with_step(), ""));
}

static void trusts_its_cache(int unused) {
  if (!find(source_with_step(), "")) CL(clReleaseProgram(compile(source_with_step(), "")));
  use(NEW(load()));
}

static void step_in_options(int unused) {
  const char* source = "kernel void k(global int* a) { a[get_global_id(0)] += STEP; }";
  char options[64];
  snprintf(options, sizeof options, "-DSTEP=%s", step());
  use(find(source, options) ? NEW(load()) : compile(source, options));
}

/* A driver may give these the same binary. */
static void twins(int unused) {
  for (const char* const* options = (const char*[]){"-DUNUSED=1", "-DUNUSED=2", NULL}; *options; options++)
    use(find(source_with_step(), *options) ? NEW(load()) : compile(source_with_step(), *options));
}

static void compiles_and_links(int unused) {
  char header[64];
  snprintf(header, sizeof header, "#define STEP %s\n", step());
  if (find(header, "")) return use(NEW(load()));
  const char* texts[] = {header, "#include \"step.h\"\nkernel void k(global int* a) { a[get_global_id(0)] += STEP; }"};
  const char* name = "step.h";
  cl_program included = NEW(clCreateProgramWithSource(context, 1, &texts[0], NULL, &err));
  cl_program object = NEW(clCreateProgramWithSource(context, 1, &texts[1], NULL, &err));
  CL(clCompileProgram(object, 1, &device, "", 1, &included, &name, NULL, NULL));
  use(store(NEW(clLinkProgram(context, 1, &device, NULL, 1, &object, NULL, NULL, &err))));
}

static void prints(int unused) {
  const char* source = "kernel void k(global int* a) { if (get_global_id(0) == 0) printf(\"first %d\\n\", a[0]); }";
  use(find(source, "") ? NEW(load()) : compile(source, ""));
}

MAIN(CASE(falls_back), CASE(trusts_its_cache), CASE(step_in_options), CASE(twins), CASE(compiles_and_links),
     CASE(prints))
