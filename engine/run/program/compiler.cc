#include "engine/run/program/compiler.h"

#include <algorithm>
#include <utility>

#include "base/os/children.h"
#include "base/os/draft_file.h"
#include "base/os/shared_library.h"
#include "base/os/user_files.h"
#include "base/text/text.h"

namespace cltape::engine {
namespace {

// The cache has a folder for each first digit of a name, and each folder has this much room.
constexpr uint64_t kShelfSize = uint64_t{64} << 20;

std::string FindCompiler() {
  for (const std::string& folder : OwnSearchFolders()) {
    std::string path = folder + "/cltape-compiler";
    if (AccessError(path, FileAccess::kRead) == 0) return path;
  }
  return {};
}

// As LLVM names it. Few kinds, so that machines give the same results and can share a cache.
std::string ProcessorKind() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2") ? "x86-64-v3"
                                                                                                           : "x86-64";
#else
  return "generic";
#endif
}

// An entry is a reply and its hash.
std::optional<std::string> ReadEntry(const std::filesystem::path& path) try {
  std::string bytes = ReadWholeFile(path);
  const size_t size = bytes.size() - std::min(bytes.size(), ToString(Digest()).size());
  if (bytes.substr(size) != ToString(Hash({bytes.data(), size}))) return {};
  std::error_code read_only;
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), read_only);
  bytes.resize(size);
  return bytes;
} catch (const Error&) {
  return {};
}

void DropLeastUsed(const std::filesystem::path& shelf) {
  std::vector<std::tuple<std::filesystem::file_time_type, uint64_t, std::filesystem::path>> entries;
  for (const auto& entry : std::filesystem::directory_iterator(shelf))
    entries.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
  std::ranges::sort(entries, std::greater());
  for (uint64_t kept = 0; const auto& [time, size, path] : entries) {
    if (std::exchange(kept, kept + size) > kShelfSize) std::filesystem::remove(path);
  }
}

// Entries hold the user's source, and code that will be run. A cache that can't be written only costs time.
void WriteEntry(const std::filesystem::path& path, const std::string& reply) try {
  const std::filesystem::path shelf = path.parent_path();
  std::filesystem::create_directories(shelf.parent_path().parent_path());
  MakeFolder(shelf.parent_path(), Readers::OwnerOnly());
  MakeFolder(shelf, Readers::OwnerOnly());
  File(path, FileAccess::kWriteOrCreate, path).Truncate(0);
  const Digest digest = Hash(reply);
  AppendToFile(path, reply + ToString(digest));
  // A count costs a look at each entry. By the chance of the hash, one comes for each sixteenth of the room that fills.
  if (digest.low % (kShelfSize / 16) < reply.size()) DropLeastUsed(shelf);
} catch (const std::exception&) {
  return;
}

}  // namespace

Compiler::Compiler(const std::string& path)
    : path_(!path.empty() ? path : GetVariable("CLTAPE_COMPILER", FindCompiler())) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path_, error);
  if (error) {
    absence_ = Format(
        "cltape-compiler is missing{}. Install a cltape that was built with LLVM 22 (on Debian: apt install "
        "libclang-22-dev libclang-cpp22-dev liblld-22-dev llvm-22-dev libclc-22, and build again), or name the file "
        "in CLTAPE_COMPILER. To run kernels unchecked: --kernels pocl",
        path_.empty() ? "" : " at " + path_);
    return;
  }
  installation_ =
      Format("{} {} {}", path_, size, std::filesystem::last_write_time(path_, error).time_since_epoch().count());
  try {
    cache_ = CacheFolder() / "kernels";
  } catch (const FileError&) {
    return;
  }
}

// A compiler that is installed again has another time, as in each run of a CI. So answers are kept under the hash of
// its bytes, which is itself kept for each installation.
std::filesystem::path Compiler::EntryFor(const std::string& question) const {
  if (cache_.empty()) return {};
  const auto entry_for = [&](const std::string& key) {
    const std::string name = ToString(Hash(key));
    return cache_ / name.substr(0, 1) / name;
  };
  std::optional<std::string> identity = ReadEntry(entry_for(installation_));
  if (!identity) WriteEntry(entry_for(installation_), identity.emplace(ToString(Hash(ReadWholeFile(path_)))));
  return entry_for(*identity + question);
}

// It gets none of the variables by which the program chooses its libraries.
std::string Compiler::Ask(const char* command, const std::string& request) const {
  const File input = File::InMemory("request");
  const File output = File::InMemory("reply");
  const File errors = File::InMemory("errors");
  input.WriteAt(0, request);
  RunFilter({path_, command}, {{"TMPDIR", GetVariable("TMPDIR")}}, input, output, errors);
  if (output.Size() != 0) return output.ReadAll();
  const std::string said = errors.ReadAll();
  throw Error(Format("{} has failed{}{}", path_,
                     said.empty() ? " without a word" : ": " + said.substr(0, said.find('\n')),
                     said.find("shared libraries") == std::string::npos
                         ? ""
                         : ". Install LLVM 22 (on Debian: apt install libclang-cpp22 libclc-22)"));
}

BuildReply Compiler::Build(const BuildRequest& request) const {
  const std::string question = Encode(request);
  const std::filesystem::path entry = EntryFor(question);
  if (const std::optional<std::string> known = ReadEntry(entry)) return Decode<BuildReply>(*known);
  const std::string answer = Ask(kBuildCommand, question);
  auto reply = Decode<BuildReply>(answer);
  if (reply.built && reply.repeatable && !entry.empty()) WriteEntry(entry, answer);
  return reply;
}

KernelReply Compiler::Compile(KernelRequest request, const std::string& bitcode, const Digest& digest) const {
  request.processor = ProcessorKind();
  const std::filesystem::path entry = EntryFor(ToString(digest) + Encode(request));
  if (const std::optional<std::string> known = ReadEntry(entry)) return Decode<KernelReply>(*known);
  request.bitcode = bitcode;
  const std::string answer = Ask(kKernelCommand, Encode(request));
  auto reply = Decode<KernelReply>(answer);
  if (!entry.empty()) WriteEntry(entry, answer);
  return reply;
}

}  // namespace cltape::engine
