// The stub's programs and kernels. Nothing is compiled: a "binary" is the source behind a signature.
#pragma once

#include "backends/stub/stub_state.h"

namespace cltape::stub {

// For a program that `request` has just made.
void InitializeProgram(Object& program, const Request& request);

// For clBuildProgram, clCompileProgram, and the result of clLinkProgram.
void MarkBuilt(Object& program, const Request& request);

Answer ProgramAnswer(const Request& request, cl_uint query);
Answer KernelAnswer(const Request& request, cl_uint query);

// CL_PROGRAM_BINARIES, whose answer goes through the caller's pointers.
void WriteBinaries(const Request& request);

}  // namespace cltape::stub
