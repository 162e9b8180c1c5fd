// A file that is written in full or not at all.
//
//   OutputFile file("t.json");
//   file.stream() << ...;
//   file.Commit();
#pragma once

#include <fstream>
#include <string>

namespace cltape {

// A file at the path stays as it is until Commit(). "-" is standard output; that, a pipe and a device are written
// directly. Throws FileError.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  std::ostream& stream();
  void Commit();

 private:
  [[noreturn]] void Fail(int error) const;

  std::string name_;
  std::string target_;  // With links followed, since rename() would replace them.
  std::string draft_;   // Empty if the target is written directly.
  std::ofstream file_;
};

}  // namespace cltape
