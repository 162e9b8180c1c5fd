// The dynamic linker, for the small files that go into C programs and into loaders. It needs no C++ runtime. So it is
// no part of the library `base`: each of those compiles it for itself.
#pragma once

#pragma GCC visibility push(hidden)
namespace cltape {

// The path of the loaded file that holds this address; null if there is none.
const char* PathOfLibraryAt(const void* address);

// Loads the library if need be. Null if that fails, or if it has no such symbol.
void* FindInLibrary(const char* path, const char* symbol);

// The definition that the program would use, and the next one after that of the file with this code; null if there is
// none.
void* FindInProgram(const char* symbol);
void* FindAfterThisFile(const char* symbol);

// Whether these flags of dlopen() only ask for a library that is loaded already.
bool OnlyLooksUp(int flags);

// If `name` leads to a library that is loaded already, it does so from now on whatever search path its caller has.
void PinLibraryName(const char* name);

}  // namespace cltape
#pragma GCC visibility pop
