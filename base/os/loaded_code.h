// A shared library that exists only in memory, for as long as this object.
#pragma once

#include <string_view>

#include "base/os/file.h"

namespace cltape {

class LoadedCode {
 public:
  // A debugger reads the library when it likes, so for one it takes a descriptor all the time. Throws Error.
  LoadedCode(std::string_view library, bool for_debugger);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  void* Find(const char* symbol) const;

 private:
  File file_ = File::InMemory("cltape-kernel");
  void* handle_ = nullptr;
};

}  // namespace cltape
