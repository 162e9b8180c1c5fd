// The engine's compiler: a program of its own, so that no LLVM is loaded into the process under test. It reads one
// request from standard input, and writes the reply to standard output.
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/thread.h>

#include <cstdlib>

#include "engine/compile/back/kernel.h"
#include "engine/compile/front/build.h"

int main(int argc, char** argv) {
  using namespace cltape::engine;
  const std::string_view command = argc == 2 ? argv[1] : "";
  if (command != kBuildCommand && command != kKernelCommand) {
    llvm::errs() << "This program compiles kernels for cltape's simulator, which starts it.\n";
    return 2;
  }
  // Clang and LLVM recurse through expressions, and generated kernels have deep ones.
  constexpr std::optional<unsigned> kStack = 256 << 20;
  llvm::thread(kStack, [&] {
    try {
      const auto input = llvm::cantFail(llvm::errorOrToExpected(llvm::MemoryBuffer::getSTDIN()));
      llvm::outs() << (command == kBuildCommand ? Encode(Build(Decode<BuildRequest>(input->getBuffer())))
                                                : Encode(CompileKernel(Decode<KernelRequest>(input->getBuffer()))));
      llvm::outs().flush();
      std::_Exit(0);
    } catch (const std::exception& error) {
      llvm::errs() << error.what() << '\n';
      std::_Exit(1);
    }
  }).join();
}
