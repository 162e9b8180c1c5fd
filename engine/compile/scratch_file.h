// For the tools that only take files.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>

namespace cltape::engine {

struct ScratchFile {
  ScratchFile() {
    llvm::SmallString<128> made;
    if (const std::error_code error = llvm::sys::fs::createTemporaryFile("cltape", "", made))
      throw std::runtime_error("cannot make a temporary file: " + error.message());
    path = made.str();
    remover.setFile(path);
  }

  std::string Read() const {
    return llvm::cantFail(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)))->getBuffer().str();
  }

  std::string path;
  llvm::FileRemover remover;
};

}  // namespace cltape::engine
