#include "engine/compile/back/host_code.h"

#include <lld/Common/Driver.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "engine/compile/scratch_file.h"

LLD_HAS_DRIVER(elf)

namespace cltape::engine {
namespace {

// The checks multiply the blocks, and LLVM's own pipelines would take seconds on them.
constexpr llvm::StringLiteral kPasses =
    "always-inline,globaldce,function(sroa,sccp,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg),"
    "cgscc(inline),globaldce,"
    "function(sroa,loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),sccp,"
    "instcombine<no-verify-fixpoint>,simplifycfg,sroa,early-cse<memssa>,sccp,correlated-propagation,"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg,loop-mssa(licm),lcssa)";
constexpr llvm::StringLiteral kTidyingPasses = "always-inline,globaldce,function(sroa,early-cse,simplifycfg,adce)";
constexpr llvm::StringLiteral kPolishingPasses =
    "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),early-cse";

// Past this size only those run, since the time of the others grows faster than the code.
constexpr uint64_t kLargestOptimized = 60'000;
constexpr size_t kMostBlocks = 4000;

}  // namespace

HostCode::HostCode(llvm::Module& module, const std::string& processor, bool optimizes)
    : module_(module), optimizes_(optimizes && module.getInstructionCount() <= kLargestOptimized) {
  // Origins are needed only in reports. Moved down to those, all their operands would stay alive across the kernel.
  const std::array options = {"", "-instcombine-code-sinking=false", "-disable-machine-sink"};
  llvm::cl::ParseCommandLineOptions(options.size(), options.data());
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw std::runtime_error(error);
  machine_.reset(target->createTargetMachine(triple, processor, "", {}, llvm::Reloc::PIC_, {},
                                             optimizes_ ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None));
  module.setTargetTriple(triple);
  module.setDataLayout(machine_->createDataLayout());
}

HostCode::~HostCode() = default;

template <typename Unit>
void HostCode::RunPasses(llvm::StringRef passes, Unit& unit) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager cycles;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  llvm::PassManager<Unit> manager;
  llvm::cantFail(builder.parsePassPipeline(manager, passes));
  manager.run(unit, std::get<llvm::AnalysisManager<Unit>&>(std::tie(modules, functions)));
}

void HostCode::Optimize() { RunPasses(optimizes_ ? kPasses : kTidyingPasses, module_); }

void HostCode::Tidy() { RunPasses(kTidyingPasses, module_); }

void HostCode::Polish(llvm::Function& function) { RunPasses(kPolishingPasses, function); }

std::string HostCode::SharedLibrary() {
  RunPasses("globaldce", module_);
  // The time of the good register allocator grows with the square of a function's blocks.
  if (llvm::any_of(module_, [](const llvm::Function& function) { return function.size() > kMostBlocks; })) {
    machine_->setOptLevel(llvm::CodeGenOptLevel::None);
  }
  const ScratchFile object;
  const ScratchFile library;
  {
    std::error_code error;
    llvm::raw_fd_ostream stream(object.path, error);
    llvm::legacy::PassManager passes;
    machine_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
    passes.run(module_);
  }
  // LLVM calls the system's libraries for what the processor lacks.
  const std::vector<const char*> words = {
      "ld.lld",         "-shared", "--no-undefined",     "--as-needed",       "--threads=1",
      "--eh-frame-hdr", "-o",      library.path.c_str(), object.path.c_str(), CLTAPE_SYSTEM_LIBRARIES};
  if (lld::lldMain(words, llvm::errs(), llvm::errs(), {{lld::Gnu, &lld::elf::link}}).retCode != 0)
    throw std::runtime_error("cannot link the kernel");
  return library.Read();
}

}  // namespace cltape::engine
