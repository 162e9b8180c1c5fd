#include "cltape/raii/call_error.h"

#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/function.h"

namespace cltape {
namespace {

// what() is a C string, and log() is its end.
std::string_view BeforeNul(std::string_view text) { return text.substr(0, text.find('\0')); }

}  // namespace

CallError::CallError(Function function, cl_int status, std::string_view detail)
    : Error(Format("{} failed: {}{}", Info(function).name, StatusName(status), detail)),
      function_(function),
      status_(status) {}

BuildError::BuildError(cl_int status, std::string_view log)
    : CallError(Function::kBuildProgram, status, log.empty() ? "" : Format("\n{}", log)),
      log_size_(BeforeNul(log).size()) {}

std::string_view BuildError::log() const {
  const std::string_view message = what();
  return message.substr(message.size() - log_size_);
}

}  // namespace cltape
