#include "analysis/reproducer/cpp_program.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "analysis/reproducer/cpp_syntax.h"
#include "base/text/text.h"
#include "cltape/enums.h"

namespace cltape::cpp {
namespace {

constexpr size_t kStatementsInFunction = 250;
constexpr size_t kFunctionsInFile = 40;

constexpr std::string_view kObjectsPreamble = R"(#pragma once

#include "checks.h"
#include "extensions.h"

// Each statement runs once, and optimizing so many would take minutes.
#if defined(__clang__)
#pragma clang optimize off
#elif defined(__GNUC__)
#pragma GCC optimize("O0")
#endif

)";

void WriteFixedFiles(Folder& folder) {
  const std::initializer_list<std::pair<const char*, std::string_view>> files = {
#include "reproducer_files.inc"
  };
  for (const auto& [name, text] : files) folder.Write(name, text);
  std::string cases;
  std::string constants;
  for (const cltape::Constant& constant : AllConstants()) {
    if (constant.group == EnumGroup::kStatus)
      cases += Format("    case {}: return \"{}\";\n", constant.value, constant.name);
    const std::string_view vendor = constant.name.substr(constant.name.rfind('_'));
    if (vendor == "_KHR" || vendor == "_EXT" || vendor == "_INTEL" || vendor == "_ARM" || vendor == "_QCOM") {
      constants += Format("#ifndef {0}\n#define {0} ({1})\n#endif\n", constant.name, constant.value);
    }
  }
  folder.Write("status_names.h",
               "// Written by cltape export: the names of OpenCL's errors, and constants that the headers may "
               "lack.\n#pragma once\n\n" +
                   constants + "\ninline const char* StatusName(int status) {\n  switch (status) {\n" + cases +
                   "    default: return \"an unknown status\";\n  }\n}\n");
}

std::string Declarations(const Variables& variables, std::string_view storage) {
  std::string text;
  for (const auto& [type, names] : variables.declared()) {
    text += Wrapped(Format("{}{} {};", storage, type, Join(names, ", "))).substr(2);
  }
  return text;
}

}  // namespace

void Program::Add(const std::string& statement) {
  if (statement.empty() && (bodies_.empty() || bodies_.back().empty() || bodies_.back().ends_with("\n\n"))) return;
  if (statement.empty()) return bodies_.back().push_back('\n');
  if (statements_++ % kStatementsInFunction == 0) bodies_.emplace_back();
  bodies_.back() += statement.starts_with("//") ? Format("  {}\n", statement) : Wrapped(statement);
}

std::string Program::Functions(size_t first, size_t end) const {
  std::string text;
  for (size_t i = first; i < std::min(end, bodies_.size()); ++i) {
    std::string_view body = bodies_[i];
    if (body.ends_with("\n\n")) body.remove_suffix(1);
    text += Format("\nvoid Part{}() {{\n{}}}\n", i + 1, body);
  }
  return text;
}

void Program::Write(Folder& folder, const Variables& variables, const Recording& recording) const {
  WriteFixedFiles(folder);
  std::string main = "// The OpenCL calls of a recorded run. README.md says how to build and run it.\n";
  for (const std::string& omission : recording.omissions) main += Format("// Left out: {}\n", Literal(omission));
  if (bodies_.size() <= kFunctionsInFile) {
    main += "#include \"checks.h\"\n#include \"extensions.h\"\n\n" + Declarations(variables, "static ");
  } else {
    folder.Write("objects.h", std::string(kObjectsPreamble) + Declarations(variables, "extern "));
    main += "#include \"objects.h\"\n\n" + Declarations(variables, "") + '\n';
  }
  for (size_t first = kFunctionsInFile; first < bodies_.size(); first += kFunctionsInFile) {
    folder.Write(Format("calls_{}.cpp", first / kFunctionsInFile + 1),
                 "#include \"objects.h\"\n" + Functions(first, first + kFunctionsInFile));
  }
  for (size_t i = kFunctionsInFile; i < bodies_.size(); ++i) main += Format("void Part{}();\n", i + 1);
  main += Functions(0, kFunctionsInFile);
  main += "\nint main(int argc, char** argv) {\n" +
          Wrapped(Format("Start(argc, argv, __FILE__, {});", Literal(recording.devices)));
  main += "  do {\n";
  for (size_t i = 0; i < bodies_.size(); ++i) main += Format("    Part{}();\n", i + 1);
  main += "  } while (NeedsAnotherRun());\n";
  if (recording.prints) main += "  std::puts(\"not compared: the text that the kernels print\");\n";
  main +=
      Wrapped(Format("return Verdict(/*launches=*/{}, /*doubt=*/{});", recording.launches, Literal(recording.doubt)));
  folder.Write("main.cpp", main + "}\n");
}

}  // namespace cltape::cpp
