// The files of one build, and which of them asks for which.
//
//   BuildFiles build(source, SplitOptions("-I kernels"));
//   FindIncludes(build, SearchFolders());
//   for (const SourceFile& file : build.files) ...
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "language/build_options.h"
#include "language/driver_answers.h"
#include "language/lexer.h"

namespace cltape {

struct SourceFile {
  bool operator==(const SourceFile& other) const { return name == other.name && text == other.text; }

  std::string name;  // As it was first asked for; empty for the source.
  std::string text;
  std::string path = {};  // Where it was found, if on the disk.
};

struct HeaderName {
  // Of `"name"` or `<name>`; none for any other text.
  static std::optional<HeaderName> Parse(std::string_view text);
  auto operator<=>(const HeaderName&) const = default;

  std::string name;
  bool angled = false;
};

// An #include, a __has_include or a -include asks for a file.
struct HeaderLookup {
  // What is known of a file that was not found.
  enum class Lack : uint8_t {
    kCompilerMayHaveIt,
    kAbsent,     // Whatever the folders hold by now.
    kNotSought,  // The recorded build did not come here.
  };

  size_t from = 0;      // A position in BuildFiles::files. A -include counts for the source.
  std::string operand;  // As spelled there, before macros are expanded. Empty for a __has_include that a macro gives.
  HeaderName header;    // The name is empty if the operand gives none.
  bool only_tests = false;
  bool next = false;               // An #include_next or a __has_include_next.
  bool certain = false;            // If not, it depends on the driver whether the compiler asks.
  bool guessed = false;            // A macro of the driver may give the operand another name.
  std::string assumes = {};        // A condition on the driver's macros without which the operand gives another name.
  std::vector<size_t> found = {};  // More than one if it depends on the driver.
  Lack lack = Lack::kCompilerMayHaveIt;
};

struct BuildFiles {
  BuildFiles(std::string source, std::vector<BuildOption> options);

  // Adds the next header of clCompileProgram. Those come before any file of their name.
  void Embed(std::string name, std::string text);

  // The text of the headers that can be included, for a search by look.
  std::string HeaderText() const;

  std::vector<BuildOption> options;
  std::deque<SourceFile> files;  // The source, the embedded headers, and then what is found.
  size_t given = 1;              // How many are not found, but given.
  bool search_sees_all = true;   // If not, the compiler may have a file that the search does not find.
  DriverAnswers answers;
  bool other_driver = false;  // Another one than gave the answers will build. They serve only to work out names.

  std::vector<HeaderLookup> lookups;    // In the order in which they are first met.
  std::vector<std::string> unresolved;  // The directives whose file may be missing from `files`.
  std::set<std::string> questions;      // For the driver: those whose answers were used, and those that have none.
};

// Gives the positions of the files that a lookup means, and adds the new ones to the build.
using HeaderSearch = std::function<std::vector<size_t>(BuildFiles& build, const HeaderLookup& lookup)>;

// Searches the disk for one build: beside the file that asks, in the -I folders, and in the working folder. Some
// drivers look in the working folder first and some never, so a file there is found as well as one in a -I folder.
// With `as_format_1_0`, as FindUnevaluatedIncludes() needs it.
HeaderSearch SearchFolders(bool as_format_1_0 = false);

// Most sources ask for no file, and should cost no more than this search for a word.
bool MentionsHeaders(std::string_view text);

// The operands of a directive that name a header: that of an #include, or those of each __has_include.
std::vector<SourceTokens> HeaderOperands(const Directive& directive);

// Whether one of those operands is that of an #include_next or a __has_include_next.
bool SeeksNext(const Directive& directive, SourceTokens operand);

// Of an absolute name, only the last part with its slash. Such folders often differ from run to run.
std::string_view WithoutAbsoluteFolder(std::string_view name);
std::string WithoutIncludeFolders(std::string_view source);

// The source with each header operand replaced for which `replacement` gives a text, and its directive or operator
// without "_next". Lines keep their numbers.
using OperandReplacement = std::function<std::optional<std::string>(const std::string& operand, bool only_tests)>;
std::string WithHeaderOperands(std::string_view source, const OperandReplacement& replacement);

}  // namespace cltape
