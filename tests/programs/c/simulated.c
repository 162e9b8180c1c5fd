/* Programs that try the simulator's hold on the host's memory, and what it says of a failure. In those that take a
 * second argument, that is the cure. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "case.h"

static cl_mem changed_on_device(int* host) {
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, kBytes, host, &err));
  launch(build(INCREMENT), buffer);
  CL(clFinish(queue));
  return buffer;
}

static void* refill_with_signals_blocked(void* host) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  memset(host, 0, kBytes / 2);
  expect(read(open("/dev/zero", O_RDONLY), (char*)host + kBytes / 2, kBytes / 2), kBytes / 2);
  return NULL;
}
static void host_ptr_refilled(int unused) {
  int* host = host_ints(5);
  cl_mem buffer = changed_on_device(host);
  pthread_t thread;
  pthread_create(&thread, NULL, refill_with_signals_blocked, host);
  pthread_join(thread, NULL);
  CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kBytes, host, 0, NULL, NULL));
  expect(read_all(buffer)[kCount - 1], 0);
}

static char* lazy;
static void supply(int number, siginfo_t* info, void* unused) {
  char* page = (char*)((uintptr_t)info->si_addr & -(uintptr_t)getpagesize());
  if (page < lazy || page >= lazy + kBytes) _exit(9);
  mprotect(page, getpagesize(), PROT_READ | PROT_WRITE);
  memset(page, 1, getpagesize());
}
static void pages_supplied_on_demand(int unused) {
  cl_kernel kernel = build(INCREMENT);
  cl_mem buffer = buffer_of(0);
  lazy = mmap(NULL, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = supply, .sa_flags = SA_SIGINFO}, NULL);
  launch(kernel, buffer);
  CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, kBytes, lazy, 0, NULL, NULL));
  expect(read_all(buffer)[kCount - 1], 0x01010101);
}

static void lone_image_over_a_buffer(int unused) {
  enum { kWidth = 65536 };
  const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = kCount / 4};
  shape.buffer = buffer_of(0);
  launch(build("kernel void k(write_only image1d_buffer_t out) { write_imagei(out, 1, (int4)3); }"),
         NEW(clCreateImage(context, 0, &format, &shape, NULL, &err)));
  expect(read_all(shape.buffer)[4], 3);

  const int four = 4;
  shape.image_width = kWidth;
  shape.buffer = NEW(clCreateBuffer(context, 0, kWidth * sizeof(cl_int4), NULL, &err));
  CL(clEnqueueFillBuffer(queue, shape.buffer, &four, sizeof four, 0, kWidth * sizeof(cl_int4), 0, NULL, NULL));
  cl_mem image = NEW(clCreateImage(context, 0, &format, &shape, NULL, &err)), out = buffer_of(0);
  cl_kernel kernel =
      build("kernel void k(global int* a, read_only image1d_buffer_t in) { *a = read_imagei(in, 65535).x; }");
  CL(clSetKernelArg(kernel, 1, sizeof image, &image));
  launch(kernel, out);
  expect(read_all(out)[0], 4);
}

/* Ends as $END says. */
static void end(void) {
  const char* how = getenv("END");
  if (strcmp(how, "abort") == 0) abort();
  if (strcmp(how, "_exit") == 0) _exit(1);
  if (strcmp(how, "exit") == 0) exit(1);
}
static void ends_with_stale_host_ptr(int fixed) {
  cl_mem buffer = changed_on_device(host_ints(5));
  if (fixed) map_all(buffer, CL_MAP_READ);
  end();
}
static void ends_after_undefined_download(int unused) {
  read_all(NEW(clCreateBuffer(context, 0, kBytes, NULL, &err)));
  end();
}

static void* save(void* bytes) {
  expect(fwrite(bytes, kBytes, 1, tmpfile()), 1);
  return NULL;
}
static void saves_before_the_wait(int fixed) {
  int* host = host_ints(0);
  CL(clEnqueueReadBuffer(queue, buffer_of(5), fixed, 0, kBytes, host, 0, NULL, NULL));
  pthread_t thread;
  pthread_create(&thread, NULL, save, host);
  pthread_join(thread, NULL);
  CL(clFinish(queue));
}
static void saves_after_the_unmap(int fixed) {
  cl_mem buffer = buffer_of(5);
  int* mapped = map_all(buffer, CL_MAP_READ);
  if (!fixed) unmap(buffer, mapped);
  expect(write(fileno(tmpfile()), mapped, kBytes), kBytes);
}

static void sends_before_the_wait(int fixed) {
  int ends[2];
  struct iovec part = {host_ints(0), kBytes};
  expect(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  CL(clEnqueueReadBuffer(queue, buffer_of(5), fixed, 0, kBytes, part.iov_base, 0, NULL, NULL));
  expect(sendmsg(ends[0], &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0), kBytes);
  CL(clFinish(queue));
}

/* The child blocks SIGSEGV, so it lives only if nothing is protected. Unless `fixed`, the parent reads too early. */
static void forks_before_the_wait(int fixed) {
  int* host = host_ints(0);
  int status = -1;
  CL(clEnqueueReadBuffer(queue, buffer_of(5), CL_FALSE, 0, kBytes, host, 0, NULL, NULL));
  if (fork() == 0) {
    refill_with_signals_blocked(host);
    _exit(0);
  }
  wait(&status);
  expect(status, 0);
  if (!fixed) (void)*(volatile int*)host;
  CL(clFinish(queue));
  expect(host[7], 5);
}

static void reads_a_few_bytes_early(int fixed) {
  volatile char* host = calloc(1, 16);
  CL(clEnqueueReadBuffer(queue, buffer_of(5), CL_FALSE, 0, 5, (char*)host + 3, 0, NULL, NULL));
  (void)host[fixed ? 2 : 3];
  CL(clFinish(queue));
  expect(host[3], 5);
}

static void falls_back_after_failed_builds(int fixed) {
  const char* sources[] = {"#warning first\nkernel void k() { one; }", "kernel void k() { two; }"};
  for (int i = 0; i < 4; i++) {
    clBuildProgram(NEW(clCreateProgramWithSource(context, 1, &sources[i % 2], NULL, &err)), 0, NULL, "", NULL, NULL);
  }
  if (fixed) launch(build(INCREMENT), buffer_of(0));
}

static void ignores_refused_calls(int unused) {
  for (int i = 0; i < 3; i++) clEnqueueReadBuffer(queue, buffer_of(0), CL_TRUE, kBytes, 4, &i, 0, NULL, NULL);
}

MAIN(CASE(host_ptr_refilled), CASE(pages_supplied_on_demand), CASE(lone_image_over_a_buffer),
     CASE(ends_with_stale_host_ptr), CASE(ends_after_undefined_download), CASE(saves_before_the_wait),
     CASE(saves_after_the_unmap), CASE(falls_back_after_failed_builds), CASE(ignores_refused_calls),
     CASE(reads_a_few_bytes_early), CASE(sends_before_the_wait), CASE(forks_before_the_wait))
