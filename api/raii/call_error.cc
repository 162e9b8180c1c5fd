#include "cltape/raii/call_error.h"

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/enums.h"
#include "cltape/function.h"

namespace cltape {

CallError::CallError(Function function, cl_int status, std::string_view detail)
    : Error(Format("{} failed: {}{}", Info(function).name, StatusName(status), detail)),
      function_(function),
      status_(status) {}

// what() is a C string, and log() is its end.
BuildError::BuildError(cl_int status, std::string_view log)
    : CallError(Function::kBuildProgram, status, log.empty() ? "" : Format("\n{}", log)),
      log_size_(UpToNul(log).size()) {}

std::string_view BuildError::log() const {
  const std::string_view message = what();
  return message.substr(message.size() - log_size_);
}

}  // namespace cltape
