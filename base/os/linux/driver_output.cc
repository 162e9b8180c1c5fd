#include "base/os/driver_output.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "base/os/forks.h"
#include "base/os/imports.h"
#include "base/os/shared_library.h"

namespace cltape {
namespace {

struct Printing {
  std::set<std::string> drivers;
  std::map<const DriverOutput*, DriverOutput::Listener> listeners;
  std::atomic<uint64_t> driver_count = 0;
  std::atomic<uint64_t> redirected = 0;  // That and CountOfLoads(), as they were at the last Refresh() that has ended.
  std::atomic<bool> unflushed = false;
};

constinit GlobalMutex printing_mutex;

// Never destroyed: kernels may run in exit handlers.
Printing& ThePrinting() {
  static auto* printing = new Printing;
  return *printing;
}

std::string FamilyOf(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  return name.substr(0, name.find_first_of("-."));
}

void TellListeners(std::string_view text, PrintedBy by) {
  if (by == PrintedBy::kStream) ThePrinting().unflushed = true;
  if (by == PrintedBy::kFlush ? !ThePrinting().unflushed.exchange(false) : text.empty()) return;
  const int saved = errno;
  std::unique_lock lock(printing_mutex);
  const auto listeners = ThePrinting().listeners;
  lock.unlock();
  for (const auto& [owner, listener] : listeners) listener(text, by);
  errno = saved;
}

ssize_t SeenWrite(int file, const void* bytes, size_t size) {
  const ssize_t count = write(file, bytes, size);
  if (file == STDOUT_FILENO && count > 0)
    TellListeners({static_cast<const char*>(bytes), static_cast<size_t>(count)}, PrintedBy::kWrite);
  return count;
}

size_t SeenFwrite(const void* bytes, size_t size, size_t count, FILE* stream) {
  const size_t written = std::fwrite(bytes, size, count, stream);
  if (stream == stdout) TellListeners({static_cast<const char*>(bytes), written * size}, PrintedBy::kStream);
  return written;
}

int SeenFflush(FILE* stream) {
  if (stream == stdout || stream == nullptr) TellListeners({}, PrintedBy::kFlush);
  return std::fflush(stream);
}

int PutText(std::string_view text, FILE* stream) {
  return SeenFwrite(text.data(), 1, text.size(), stream) == text.size() ? static_cast<int>(text.size()) : EOF;
}

int SeenFputs(const char* text, FILE* stream) { return PutText(text, stream); }
int SeenPuts(const char* text) { return PutText(std::string(text) + '\n', stdout); }
int SeenFputc(int byte, FILE* stream) {
  return PutText(std::string(1, static_cast<char>(byte)), stream) == EOF ? EOF : static_cast<unsigned char>(byte);
}
int SeenPutchar(int byte) { return SeenFputc(byte, stdout); }

int SeenVfprintf(FILE* stream, const char* format, va_list arguments) {
  if (stream != stdout) return std::vfprintf(stream, format, arguments);
  char* text = nullptr;
  const int size = vasprintf(&text, format, arguments);
  if (size < 0) return size;
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return PutText({text, static_cast<size_t>(size)}, stream);
}

int SeenVprintf(const char* format, va_list arguments) { return SeenVfprintf(stdout, format, arguments); }

// _FORTIFY_SOURCE's forms have a flag before the format.
int SeenVfprintfChecked(FILE* stream, int /*flag*/, const char* format, va_list arguments) {
  return SeenVfprintf(stream, format, arguments);
}
int SeenVprintfChecked(int /*flag*/, const char* format, va_list arguments) { return SeenVprintf(format, arguments); }

template <auto kFromList, typename... Leading>
int SeenVariadic(Leading... leading, const char* format, ...) {  // NOLINT(*-variadic-functions, cert-dcl50-cpp)
  va_list arguments;
  va_start(arguments, format);
  const int size = kFromList(leading..., format, arguments);
  va_end(arguments);
  return size;
}

template <typename Function>
Redirection Seen(const char* name, Function* function) {
  return {name, reinterpret_cast<uintptr_t>(function)};
}

}  // namespace

void NoteDriverFile(const std::string& path) {
  const std::lock_guard lock(printing_mutex);
  if (!path.empty() && ThePrinting().drivers.insert(FamilyOf(path)).second) ++ThePrinting().driver_count;
}

DriverOutput::DriverOutput(Listener listener) {
  const std::lock_guard lock(printing_mutex);
  ThePrinting().listeners.emplace(this, std::move(listener));
}

DriverOutput::~DriverOutput() {
  const std::lock_guard lock(printing_mutex);
  ThePrinting().listeners.erase(this);
}

void DriverOutput::Refresh() {
  Printing& printing = ThePrinting();
  const uint64_t state = CountOfLoads() + printing.driver_count;
  if (state == printing.redirected) return;
  std::unique_lock lock(printing_mutex);
  const std::set<std::string> drivers = printing.drivers;
  lock.unlock();
  const std::array redirections = {Seen("write", SeenWrite),
                                   Seen("fwrite", SeenFwrite),
                                   Seen("fflush", SeenFflush),
                                   Seen("fputs", SeenFputs),
                                   Seen("puts", SeenPuts),
                                   Seen("fputc", SeenFputc),
                                   Seen("putc", SeenFputc),
                                   Seen("putchar", SeenPutchar),
                                   Seen("vprintf", SeenVprintf),
                                   Seen("vfprintf", SeenVfprintf),
                                   Seen("__vprintf_chk", SeenVprintfChecked),
                                   Seen("__vfprintf_chk", SeenVfprintfChecked),
                                   Seen("printf", SeenVariadic<SeenVprintf>),
                                   Seen("fprintf", SeenVariadic<SeenVfprintf, FILE*>),
                                   Seen("__printf_chk", SeenVariadic<SeenVprintfChecked, int>),
                                   Seen("__fprintf_chk", SeenVariadic<SeenVfprintfChecked, FILE*, int>)};
  const std::string own = ModuleAt(&printing_mutex).path;
  Redirector::Redirect(redirections,
                       [&](const std::string& path) { return path != own && drivers.contains(FamilyOf(path)); });
  printing.redirected = state;
}

void PrintAsDriver(std::string_view text, PrintedBy by) {
  if (by == PrintedBy::kFlush) return static_cast<void>(SeenFflush(stdout));
  if (by == PrintedBy::kStream) return static_cast<void>(PutText(text, stdout));
  while (!text.empty()) {
    const ssize_t count = SeenWrite(STDOUT_FILENO, text.data(), text.size());
    if (count < 0 && errno != EINTR) return;
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

}  // namespace cltape
