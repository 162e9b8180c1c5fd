#include "base/os/terminal.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace cltape {

bool IsTerminal(StandardStream stream) {
  const int saved = errno;
  const bool is_terminal = isatty(static_cast<int>(stream)) != 0;
  errno = saved;
  return is_terminal;
}

bool IsPipe(StandardStream stream) {
  struct stat file = {};
  return fstat(static_cast<int>(stream), &file) == 0 && S_ISFIFO(file.st_mode);
}

void WriteToStandardError(std::string_view first, std::string_view second, std::string_view third) {
  const auto piece = [](std::string_view text) { return iovec{const_cast<char*>(text.data()), text.size()}; };
  const std::array pieces = {piece(first), piece(second), piece(third)};
  while (writev(STDERR_FILENO, pieces.data(), pieces.size()) < 0 && errno == EINTR) {
  }
}

std::optional<int64_t> InputPosition() {
  const off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
  return position >= 0 ? std::optional<int64_t>(position) : std::nullopt;
}

void SetInputPosition(int64_t position) { lseek(STDIN_FILENO, position, SEEK_SET); }

}  // namespace cltape
