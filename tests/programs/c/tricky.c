/* Correct programs that are hard to record and replay. Each checks its own results. */
#include <pthread.h>
#include <stdatomic.h>

#include "case.h"

/* The read is known complete only through a later command's event. */
static void read_completed_by_later_event(int unused) {
  cl_mem buffer = buffer_of(5);
  int* host = host_ints(0);
  cl_event marker;
  launch(build(SLOW_INCREMENT), buffer);
  CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 0, NULL, NULL));
  CL(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
  CL(clWaitForEvents(1, &marker));
  expect(host[0], 6);
  free(host);
  CL(clFinish(queue));
}

/* The write's source is filled by a read that has not run when the write is enqueued. */
static void staging_through_host(int unused) {
  cl_mem from = buffer_of(5), to = buffer_of(0);
  int* staging = host_ints(getpid());
  launch(build(SLOW_INCREMENT), from);
  CL(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, kBytes, staging, 0, NULL, NULL));
  CL(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, kBytes, staging, 0, NULL, NULL));
  expect(read_all(to)[0], 6);
}

/* The bytes between the rows belong to the program, and differ in every run. */
static void rect_read_keeps_gaps(int unused) {
  cl_mem buffer = buffer_of(5);
  int* host = host_ints(getpid());
  size_t origin[] = {0, 0, 0}, host_origin[] = {8, 1, 1}, region[] = {16, 3, 2};
  CL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, host_origin, region, 0, 0, 64, 512, host, 0, NULL, NULL));
  expect(host[128 + 16 + 2], 5);
  expect(host[128 + 16 + 6], getpid());
}

static void host_ptr_map_is_the_host_ptr(int unused) {
  int* host = host_ints(2);
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, kBytes, host, &err));
  launch(build(INCREMENT), buffer);
  int* mapped = NEW(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 1024, 1024, 0, NULL, NULL, &err));
  expect(mapped - host, 256);
  expect(host[300], 3);
  unmap(buffer, mapped);
  CL(clFinish(queue));
}

/* The struct's padding differs in every run. */
static void struct_argument_with_padding(int unused) {
  struct {
    cl_char tag;
    cl_long value;
  } argument;
  memset(&argument, getpid(), sizeof argument);
  argument.tag = 2;
  argument.value = 40;
  cl_kernel kernel = build(
      "typedef struct { char tag; long value; } A;"
      " kernel void k(global int* a, A s) { a[get_global_id(0)] = s.tag + s.value; }");
  cl_mem buffer = buffer_of(0);
  CL(clSetKernelArg(kernel, 1, sizeof argument, &argument));
  launch(kernel, buffer);
  expect(read_all(buffer)[7], 42);
}

/* How often the status is asked for depends on the clock. */
static void polling_with_backoff(int unused) {
  cl_mem buffer = buffer_of(5);
  int* host = host_ints(0);
  cl_event done;
  cl_int status;
  launch(build(SLOW_INCREMENT), buffer);
  CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 0, NULL, &done));
  CL(clFlush(queue));
  for (int polls = 1 + getpid() % 5; polls > 0; polls--, usleep(100))
    CL(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  CL(clWaitForEvents(1, &done));
  expect(host[0], 6);
}

/* The program waits for the callback without calling OpenCL. */
static atomic_int seen;
static void CL_CALLBACK note_first_value(cl_event event, cl_int status, void* host) { seen = *(int*)host; }
static void callback_is_the_only_wait(int unused) {
  cl_mem buffer = buffer_of(5);
  int* host = host_ints(0);
  cl_event done;
  launch(build(SLOW_INCREMENT), buffer);
  CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kBytes, host, 0, NULL, &done));
  CL(clSetEventCallback(done, CL_COMPLETE, note_first_value, host));
  CL(clFlush(queue));
  for (int waited = 0; !seen && waited < 20000; waited++) usleep(1000);
  expect(seen, 6);
}

/* The threads start and interleave differently in every run. */
static void* count_up(void* start) {
  usleep((getpid() * 7919L * (long)start) % 20000);
  cl_int err;
  cl_command_queue own = NEW(clCreateCommandQueue(context, device, 0, &err));
  const char* source = INCREMENT;
  cl_program program = NEW(clCreateProgramWithSource(context, 1, &source, NULL, &err));
  CL(clBuildProgram(program, 1, &device, "", NULL, NULL));
  cl_kernel kernel = NEW(clCreateKernel(program, "k", &err));
  cl_mem buffer = NEW(clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, NULL, &err));
  int* host = host_ints((long)start);
  CL(clEnqueueWriteBuffer(own, buffer, CL_TRUE, 0, kBytes, host, 0, NULL, NULL));
  for (int i = 0; i < 20; i++) launch_on(own, kernel, buffer, NULL);
  CL(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, kBytes, host, 0, NULL, NULL));
  expect(host[7], (long)start + 20);
  return NULL;
}
static void threads_with_own_queues(int unused) {
  pthread_t threads[4];
  for (long i = 0; i < 4; i++) pthread_create(&threads[i], NULL, count_up, (void*)(100 * (i + 1)));
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

/* The header lives in a folder that has a new name in every run and is gone afterwards. */
static void include_from_temporary_folder(int unused) {
  char folder[] = "/tmp/case-XXXXXX", header[64], options[64];
  expect(mkdtemp(folder) != NULL, 1);
  snprintf(header, sizeof header, "%s/step.h", folder);
  snprintf(options, sizeof options, "-I %s", folder);
  FILE* file = fopen(header, "w");
  fputs("#define STEP 9\n", file);
  fclose(file);
  cl_kernel kernel =
      build_with("#include \"step.h\"\nkernel void k(global int* a) { a[get_global_id(0)] += STEP; }", options);
  remove(header);
  remove(folder);
  cl_mem buffer = buffer_of(1);
  launch(kernel, buffer);
  expect(read_all(buffer)[7], 10);
}

/* Device memory holds pointers to device memory. */
static void svm_linked_list(int unused) {
  struct Node {
    struct Node* next;
    cl_long value;
  }* nodes = clSVMAlloc(context, CL_MEM_READ_WRITE, kBytes, 0);
  CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, nodes, kBytes, 0, NULL, NULL));
  memset(nodes, 0, kBytes);
  for (int i = 0; i < 10; i++) nodes[i] = (struct Node){i < 9 ? &nodes[i + 1] : NULL, i};
  CL(clEnqueueSVMUnmap(queue, nodes, 0, NULL, NULL));
  cl_kernel kernel = build(
      "typedef struct node { global struct node* next; long value; } node;"
      " kernel void k(global int* a, global node* n) { int sum = 0;"
      " for (; n; n = n->next) sum += n->value; a[get_global_id(0)] = sum; }");
  cl_mem buffer = buffer_of(0);
  CL(clSetKernelArgSVMPointer(kernel, 1, nodes));
  launch(kernel, buffer);
  expect(read_all(buffer)[7], 45);
}

MAIN(CASE(read_completed_by_later_event), CASE(staging_through_host), CASE(rect_read_keeps_gaps),
     CASE(host_ptr_map_is_the_host_ptr), CASE(struct_argument_with_padding), CASE(polling_with_backoff),
     CASE(callback_is_the_only_wait), CASE(threads_with_own_queues), CASE(include_from_temporary_folder),
     CASE(svm_linked_list))
