/* Cases that exist for the stored traces. A change to one of them stops its traces from replaying. */
#include <sys/stat.h>

#include "programs/c/case.h"

static void write_file(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  fputs(text, file);
  fclose(file);
}

static void expect_step(cl_kernel kernel, int step) {
  cl_mem buffer = buffer_of(1);
  launch(kernel, buffer);
  expect(read_all(buffer)[7], 1 + step);
}

#define ADD_STEP "kernel void k(global int* a) { a[get_global_id(0)] += STEP; }"

/* Two headers have the same name, and one of them is found beside the file that includes it. */
static void nested_headers(int unused) {
  mkdir("include", 0700);
  mkdir("include/inner", 0700);
  write_file("include/value.h", "#define OUTER 100\n");
  write_file("include/inner/value.h", "#define INNER 20\n");
  write_file("include/inner/step.h", "#include \"value.h\"\n#include <last.h>\n#define STEP (OUTER + INNER + LAST)\n");
  write_file("include/last.h", "#pragma once\n#define LAST 3\n");
  write_file("include/unused.h", "#define OUTER 0\n");
  expect_step(
      build_with("#include \"value.h\"\n#if 0\n#include \"unused.h\"\n#endif\n#include \"inner/step.h\"\n" ADD_STEP,
                 "-I include"),
      123);
}

/* Its trace has a note in place of the header. */
static void computed_include(int unused) {
  write_file("extra.h", "#define STEP 6\n");
  expect_step(build_with("#define QUOTE(x) #x\n#define NAME(x) QUOTE(x.h)\n#include NAME(extra)\n" ADD_STEP, "-I ."),
              6);
}

static void header_as_program(int unused) {
  const char* sources[] = {"#define STEP 5\n", "#include \"parts/step.h\"\n" ADD_STEP};
  const char* name = "parts/step.h";
  cl_program header = NEW(clCreateProgramWithSource(context, 1, &sources[0], NULL, &err));
  cl_program part = NEW(clCreateProgramWithSource(context, 1, &sources[1], NULL, &err));
  CL(clCompileProgram(part, 1, &device, "", 1, &header, &name, NULL, NULL));
  cl_program program = NEW(clLinkProgram(context, 1, &device, "", 1, &part, NULL, NULL, &err));
  expect_step(NEW(clCreateKernel(program, "k", &err)), 5);
}

static void source_read_back(int unused) {
  cl_kernel kernel = build_with(ADD_STEP, "-DSTEP=2");
  cl_program program;
  char source[256];
  CL(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
  CL(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL));
  expect(strcmp(source, ADD_STEP), 0);
  for (int i = 0; i < 3; i++) expect_step(kernel, 2);
}

MAIN(CASE(nested_headers), CASE(computed_include), CASE(header_as_program), CASE(source_read_back))
