#include "simulator/kernels/opencl_c/build_options.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "language/build_options.h"
#include "simulator/calls/refusal.h"

namespace cltape::sim {
namespace {

enum OptionUse : uint8_t { kForCompiler = 1, kForLinker = 2, kForDriver = 4 };

struct StandardOption {
  std::string_view name;
  int use;
};

constexpr auto kStandardOptions = std::to_array<StandardOption>({
    {"-cl-single-precision-constant", kForCompiler | kForDriver},
    {"-cl-denorms-are-zero", kForCompiler | kForLinker | kForDriver},
    {"-cl-fp32-correctly-rounded-divide-sqrt", kForCompiler},
    {"-cl-opt-disable", kForCompiler | kForDriver},
    {"-cl-strict-aliasing", kForCompiler},
    {"-cl-uniform-work-group-size", kForCompiler},
    {"-cl-no-subgroup-ifp", kForCompiler | kForLinker},
    {"-cl-mad-enable", kForCompiler | kForDriver},
    {"-cl-no-signed-zeros", kForCompiler | kForLinker | kForDriver},
    {"-cl-unsafe-math-optimizations", kForCompiler | kForLinker | kForDriver},
    {"-cl-finite-math-only", kForCompiler | kForLinker | kForDriver},
    {"-cl-fast-relaxed-math", kForCompiler | kForLinker | kForDriver},
    {"-w", kForCompiler | kForDriver},
    {"-Werror", kForCompiler | kForDriver},
    {"-cl-std=CL1.0", kForCompiler},
    {"-cl-std=CL1.1", kForCompiler},
    {"-cl-std=CL1.2", kForCompiler},
    {"-cl-std=CL2.0", kForCompiler},
    {"-cl-std=CL3.0", kForCompiler},
    {"-cl-std=CL3.1", kForCompiler},
    {"-cl-std=CL3.1", kForCompiler},
    {"-cl-kernel-arg-info", kForCompiler},
    {"-g", kForCompiler},
    {"-create-library", kForLinker},
    {"-enable-link-options", kForLinker},
});

// How the options begin that tune the compilers of NVIDIA, AMD, Intel, Arm, Qualcomm, Imagination and Apple.
constexpr auto kVendorOptions = std::to_array<std::string_view>({"-cl-nv-",
                                                                 "-nv-",
                                                                 "-O0",
                                                                 "-O1",
                                                                 "-O2",
                                                                 "-O3",
                                                                 "-O4",
                                                                 "-O5",
                                                                 "-fbin-",
                                                                 "-fno-bin-",
                                                                 "-save-temps",
                                                                 "-legacy",
                                                                 "-Wf,",
                                                                 "-Wb,",
                                                                 "-fuse-native",
                                                                 "-mcumode",
                                                                 "-mno-cumode",
                                                                 "-mwavefrontsize64",
                                                                 "-mno-wavefrontsize64",
                                                                 "-cl-amd-",
                                                                 "-cl-intel-",
                                                                 "-ze-",
                                                                 "-auto-prefetch-level=",
                                                                 "-cl-arm-",
                                                                 "-fkernel-",
                                                                 "-fno-kernel-",
                                                                 "-fregister-allocation=",
                                                                 "-cl-qcom-",
                                                                 "-qcom-",
                                                                 "-cl-img-",
                                                                 "-cl-auto-vectorize-"});

int UseOfOption(std::string_view option) {
  const auto* found = std::ranges::find(kStandardOptions, option, &StandardOption::name);
  return found != kStandardOptions.end() ? found->use : 0;
}

}  // namespace

BuildOptions BuildOptions::Parse(std::string_view text, Function function) {
  const bool linking = function == Function::kLinkProgram;
  const cl_int error = linking                               ? CL_INVALID_LINKER_OPTIONS
                       : function == Function::kBuildProgram ? CL_INVALID_BUILD_OPTIONS
                                                             : CL_INVALID_COMPILER_OPTIONS;
  BuildOptions options;
  for (const BuildOption& given : SplitOptions(text)) {
    Require(!given.open_quote, error, "a quote in the options is not closed");
    std::string word = given.name + given.value;
    if (word.empty()) continue;
    if (std::ranges::any_of(kVendorOptions, [&](std::string_view start) { return word.starts_with(start); })) continue;
    if (word.starts_with("-cl-std=CLC++") || word == "-x") NotSimulated("a kernel language other than OpenCL C", error);
    if (!linking && (given.name == "-D" || given.name == "-I")) {
      Require(word.size() > 2, error, "{} lacks its value", word);
      Require(word[1] == 'I' || word[2] == '_' || std::isalpha(static_cast<unsigned char>(word[2])) != 0, error,
              "{} does not name a macro", Quote(word));
    } else {
      Require((UseOfOption(word) & (linking ? kForLinker : kForCompiler)) != 0, error, "{} is not an option of the {}",
              Quote(given.name), linking ? "linker" : "compiler");
    }
    options.words.push_back(std::move(word));
  }
  Require(!options.Has("-enable-link-options") || options.Has("-create-library"), error,
          "-enable-link-options needs -create-library");
  return options;
}

bool BuildOptions::Has(std::string_view option) const { return std::ranges::find(words, option) != words.end(); }

std::vector<BuildOption> BuildOptions::Split() const {
  std::vector<BuildOption> options;
  for (const std::string& word : words) {
    const size_t length = word.starts_with("-D") || word.starts_with("-I") ? 2 : word.size();
    options.push_back({word.substr(0, length), word.substr(length), word});
  }
  return options;
}

int BuildOptions::Language(const DeviceProfile& profile) const {
  const int asked = LanguageVersion(Split());
  return asked != 0 ? asked : std::min(profile.opencl_c_version, 12);
}

std::vector<std::string> BuildOptions::CompilerWords() const {
  std::vector<std::string> kept;
  std::ranges::copy_if(words, std::back_inserter(kept), [](const std::string& word) {
    return (UseOfOption(word) & kForDriver) != 0 || word.starts_with("-I");
  });
  return kept;
}

std::string BuildOptions::Flags() const {
  std::string flags;
  for (const std::string& word : CompilerWords())
    flags += word.find(' ') == std::string::npos ? ' ' + word : Format(" -I \"{}\"", word.substr(2));
  return flags;
}

}  // namespace cltape::sim
