#include "trace/format/hash_key.h"

#include <sodium/crypto_shorthash_siphash24.h>

#include <array>
#include <cerrno>

#include "base/os/draft_file.h"
#include "base/os/process.h"
#include "base/text/parse.h"
#include "base/text/text.h"

namespace cltape {
namespace {

constexpr const char* kKeyVariable = "CLTAPE_KEY_FILE";

static_assert(sizeof(Digest) == crypto_shorthash_siphashx24_KEYBYTES);
static_assert(sizeof(Digest) == crypto_shorthash_siphashx24_BYTES);

// Empty if the user has no home folder.
std::filesystem::path KeyPath() {
  if (const std::string chosen = GetVariable(kKeyVariable); !chosen.empty()) return std::filesystem::absolute(chosen);
  const std::filesystem::path settings = GetVariable("XDG_CONFIG_HOME");
  if (settings.is_absolute()) return settings / "cltape/key";
  const std::filesystem::path home = GetVariable("HOME");
  return home.is_absolute() ? home / ".config/cltape/key" : "";
}

Digest NewSecret() {
  Digest secret;
  FillWithEntropy(&secret, sizeof secret);
  return secret;
}

void MakeKeyFile(const std::string& path) {
  const std::string target = FollowLinks(path);
  DraftFile draft(target, path, Readers::OwnerOnly());
  draft.file().WriteAt(0, ToString(NewSecret()), "\n");
  draft.InstallIfMissing(target);  // If another process was first, its key counts.
}

// False, after a warning, if the home folder can't hold one.
bool ProvideKeyFile() {
  const std::filesystem::path path = KeyPath();
  if (std::error_code missing; std::filesystem::exists(path, missing)) return true;
  if (!GetVariable(kKeyVariable).empty()) {
    MakeKeyFile(path);
    return true;
  }
  try {
    if (path.empty()) throw FileError("HOME is not set to an absolute path");
    MakeFolder(path.parent_path().parent_path(), Readers::OwnerOnly());
    MakeFolder(path.parent_path(), Readers::OwnerOnly());
    MakeKeyFile(path);
    return true;
  } catch (const FileError& error) {
    Warn(Format("warning: {}; so this trace gets a key that is not kept, and diff will refuse it. To keep one, set {}",
                error.what(), kKeyVariable));
    return false;
  }
}

}  // namespace

HashKey HashKey::Read(const std::string& path) {
  constexpr size_t kHalf = 16;
  std::array<char, 4 * kHalf> buffer = {};
  std::string_view text(buffer.data(), File(path, FileAccess::kRead, path).ReadAt(0, buffer.data(), buffer.size()));
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  const std::optional<uint64_t> high = text.size() == 2 * kHalf ? WholeNumber(text.substr(0, kHalf), 16) : std::nullopt;
  const std::optional<uint64_t> low = high ? WholeNumber(text.substr(kHalf), 16) : std::nullopt;
  if (!high || !low) throw FileError(Format("{} is not a key for --no-data, which has 32 hexadecimal digits", path));
  return HashKey({*low, *high});
}

HashKey HashKey::ForRecording() {
  if (ProvideKeyFile()) return Read(KeyPath());
  static const Digest kFleeting = NewSecret();  // A child of fork() writes to the same trace.
  return HashKey(kFleeting);
}

void HashKey::ShareWithPrograms(const std::filesystem::path& scratch) {
  SetVariable(kKeyVariable, ProvideKeyFile() ? KeyPath() : scratch / "key");
  ForRecording();
}

std::optional<HashKey> HashKey::ForComparing(const TraceReader& first, const TraceReader& second) {
  const auto id_of = [](const TraceReader& trace) { return trace.header().no_data ? trace.header().key_id : ""; };
  if (id_of(first) == id_of(second)) return std::nullopt;
  const std::string refusal = Format("cannot compare {} with {}", first.path(), second.path());
  if (!id_of(first).empty() && !id_of(second).empty()) {
    throw FileError(
        Format("{}: --no-data hashed them with different keys; record both with the same {}", refusal, kKeyVariable));
  }
  const TraceReader& keyed = id_of(first).empty() ? second : first;
  const std::string path = KeyPath();
  const bool missing = AccessError(path, FileAccess::kRead) == ENOENT;
  if (!missing) {
    if (const HashKey key = Read(path); key.id() == id_of(keyed)) return key;
  }
  throw FileError(Format("{}: that needs the key with which --no-data hashed {}, and {}; set {} to its file", refusal,
                         keyed.path(), missing ? "you have none" : path + " is another", kKeyVariable));
}

Digest HashKey::Hash(std::string_view bytes) const {
  Digest digest;
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(&digest),
                              reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                              reinterpret_cast<const unsigned char*>(&secret_));
  return digest;
}

std::string HashKey::id() const { return ToString(Hash("key id")); }

}  // namespace cltape
