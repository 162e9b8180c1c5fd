#include "engine/compile/front/clang.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace cltape::engine {
namespace {

constexpr llvm::StringLiteral kMemoryFolder = "/.cltape/";
constexpr const char* kHeaderFolder = "/.cltape/include";
constexpr const char* kPreludeFile = "/.cltape/prelude.h";

constexpr llvm::StringLiteral kVendorsText =
#include "front/vendors.cl.inc"
    ;

// SPIR passes vectors and structs as the source does, and keeps the address spaces. With -O1 Clang tells when each
// variable lives and where a struct has padding, but none of its passes runs. The two warnings are errors since Clang
// 16 and 22, and drivers have older ones.
constexpr auto kClangFlags = std::to_array<const char*>({"-U__SPIR__",
                                                         "-U__SPIR64__",
                                                         "-U__SPIR",
                                                         "-U__SPIR64",
                                                         "-U__SPIR32__",
                                                         "-U__SPIR32",
                                                         "-x",
                                                         "cl",
                                                         "-O1",
                                                         "-disable-llvm-passes",
                                                         "-discard-value-names",
                                                         "-debug-info-kind=limited",
                                                         "-dwarf-version=4",
                                                         "-fdebug-compilation-dir=.",
                                                         "-cl-kernel-arg-info",
                                                         "-finclude-default-header",
                                                         "-fdeclare-opencl-builtins",
                                                         "-resource-dir",
                                                         CLTAPE_CLANG_FOLDER,
                                                         "-internal-isystem",
                                                         CLTAPE_CLANG_FOLDER "/include",
                                                         "-I",
                                                         kHeaderFolder,
                                                         "-include",
                                                         kPreludeFile,
                                                         "-ferror-limit",
                                                         "50",

                                                         "-Wno-error=implicit-int",
                                                         "-Wno-error=incompatible-pointer-types"});

// Also keeps the text of each file that defines a function.
class UnitAction : public clang::EmitLLVMOnlyAction {
 public:
  UnitAction(llvm::LLVMContext& context, BuildReply& reply) : EmitLLVMOnlyAction(&context), reply_(reply) {}

  void EndSourceFileAction() override {
    EmitLLVMOnlyAction::EndSourceFileAction();
    const clang::SourceManager& sources = getCompilerInstance().getSourceManager();
    for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file) {
      const llvm::StringRef path = file->first.getName();
      reply_.repeatable &= path.starts_with(kMemoryFolder) || path.starts_with(CLTAPE_CLANG_FOLDER);
    }
    if (!getCompilerInstance().hasASTContext()) return;
    std::map<clang::FileID, std::multimap<unsigned, std::string>> definitions;
    for (const clang::Decl* declaration : getCompilerInstance().getASTContext().getTranslationUnitDecl()->decls()) {
      const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function == nullptr || !function->doesThisDeclarationHaveABody() ||
          sources.isInSystemHeader(sources.getExpansionLoc(function->getLocation())))
        continue;
      const auto [file, offset] = sources.getDecomposedExpansionLoc(function->getLocation());
      definitions[file].emplace(offset, function->getNameAsString());
    }
    for (const auto& [file, functions] : definitions) AddPassages(sources, file, functions);
  }

 private:
  void AddPassages(const clang::SourceManager& sources, clang::FileID file,
                   const std::multimap<unsigned, std::string>& functions) {
    const llvm::StringRef text = sources.getBufferData(file);
    auto function = functions.begin();
    llvm::StringRef name;
    unsigned next_line = 0;
    for (size_t at = 0, next = 0; at < text.size(); at = next, ++next_line) {
      const size_t end = std::min(text.find_first_of("\r\n", at), text.size());
      next = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
      const clang::PresumedLoc place = sources.getPresumedLoc(sources.getComposedLoc(file, at));
      if (place.getFilename() != name || place.getLine() != next_line) {
        name = place.getFilename();
        next_line = place.getLine();
        reply_.passages.push_back({FileName(name), next_line});
      }
      Passage& passage = reply_.passages.back();
      passage.text.append(text.slice(at, end)).push_back('\n');
      for (; function != functions.end() && function->first < next; ++function)
        passage.functions.push_back(function->second);
    }
  }

  BuildReply& reply_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> FilesOf(const Unit& unit) {
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  files->pushOverlay(memory);
  memory->addFile(kPreludeFile, 0, llvm::MemoryBuffer::getMemBuffer(unit.prelude));
  memory->addFile(kVendorsHeader, 0, llvm::MemoryBuffer::getMemBuffer(kVendorsText));
  for (const auto& [name, text] : unit.headers) {
    memory->addFile(name.starts_with('/') ? name : kHeaderFolder + ('/' + name), 0,
                    llvm::MemoryBuffer::getMemBuffer(text));
  }
  return files;
}

}  // namespace

std::unique_ptr<llvm::Module> RunClang(const Unit& unit, const std::string& name, uint32_t address_bits,
                                       llvm::LLVMContext& context, BuildReply& reply) {
  std::vector<const char*> flags(kClangFlags.begin(), kClangFlags.end());
  flags.insert(flags.end(), {"-triple", address_bits == 32 ? "spir-unknown-unknown" : "spir64-unknown-unknown"});
  for (const std::string& flag : unit.flags) {
    flags.push_back(flag.c_str());
    reply.repeatable &= !flag.starts_with("-I");
  }
  llvm::raw_string_ostream log(reply.log);
  clang::DiagnosticOptions options;
  options.ShowPresumedLoc = options.ShowOptionNames = true;
  clang::TextDiagnosticPrinter printer(log, options);
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &printer, false);
  clang::CompilerInstance clang;
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), flags, diagnostics)) return nullptr;
  clang.getFrontendOpts().Inputs = {{llvm::MemoryBufferRef(unit.source, name), clang::Language::OpenCL}};
  clang.setVirtualFileSystem(FilesOf(unit));
  clang.createDiagnostics(&printer, false);
  clang.setVerboseOutputStream(log);
  UnitAction action(context, reply);
  return clang.ExecuteAction(action) ? action.takeModule() : nullptr;
}

}  // namespace cltape::engine
