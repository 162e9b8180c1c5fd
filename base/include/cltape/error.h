// How cltape reports trouble. OpenCL methods never throw; constructors, Close() and Verify() do.
#pragma once

#include <stdexcept>
#include <string_view>

namespace cltape {

// what() names the cause, without the "cltape: " that goes before it on a terminal.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file that can't be read or written, or is not what it should be.
class FileError : public Error {
 public:
  using Error::Error;
};

// A trace that is cut short or damaged, where a whole one is needed.
class IncompleteTraceError : public FileError {
 public:
  using FileError::FileError;
};

// The program did not do what was recorded. what() starts with "mismatch: ".
class MismatchError : public Error {
 public:
  using Error::Error;
};

// Writes "cltape: ", the message and a line break to standard error.
void Warn(std::string_view message);

}  // namespace cltape
