#include "simulator/kernels/opencl_c/dialect.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <set>
#include <sstream>

#include "language/lexer.h"
#include "language/spirv.h"
#include "model/device/version_text.h"

namespace cltape::sim {
namespace {

constexpr std::string_view kPreludePrefix = "__cltape_";

// What Clang and its headers define of their own accord, beyond what a driver says that it has.
constexpr auto kCompilerMacros = std::to_array<std::string_view>({"cl_khr_int64",
                                                                  "cles_khr_int64",
                                                                  "cl_khr_fp16",
                                                                  "cl_khr_fp64",
                                                                  "cl_khr_depth_images",
                                                                  "cl_ext_float_atomics",
                                                                  "cl_khr_extended_bit_ops",
                                                                  "cl_khr_integer_dot_product",
                                                                  "cl_khr_subgroup_ballot",
                                                                  "cl_khr_subgroup_clustered_reduce",
                                                                  "cl_khr_subgroup_extended_types",
                                                                  "cl_khr_subgroup_non_uniform_arithmetic",
                                                                  "cl_khr_subgroup_non_uniform_vote",
                                                                  "cl_khr_subgroup_shuffle",
                                                                  "cl_khr_subgroup_shuffle_relative",
                                                                  "__opencl_c_3d_image_writes",
                                                                  "__opencl_c_atomic_order_acq_rel",
                                                                  "__opencl_c_atomic_order_seq_cst",
                                                                  "__opencl_c_atomic_scope_all_devices",
                                                                  "__opencl_c_atomic_scope_device",
                                                                  "__opencl_c_device_enqueue",
                                                                  "__opencl_c_fp64",
                                                                  "__opencl_c_generic_address_space",
                                                                  "__opencl_c_images",
                                                                  "__opencl_c_int64",
                                                                  "__opencl_c_pipes",
                                                                  "__opencl_c_program_scope_global_variables",
                                                                  "__opencl_c_read_write_images",
                                                                  "__opencl_c_work_group_collective_functions",
                                                                  "__OPENCL_VERSION__",
                                                                  "__OPENCL_C_VERSION__",
                                                                  "__IMAGE_SUPPORT__",
                                                                  "__EMBEDDED_PROFILE__"});

// What 3.0 has made optional, and Clang asks for in 2.0 too.
constexpr std::string_view kFeaturesOf20 =
    "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_all_devices "
    "__opencl_c_atomic_scope_device __opencl_c_device_enqueue __opencl_c_generic_address_space __opencl_c_images "
    "__opencl_c_pipes __opencl_c_program_scope_global_variables __opencl_c_read_write_images "
    "__opencl_c_work_group_collective_functions";

// Something that a device can have and the simulator can lack.
struct DriverGap {
  // The names that show its use, apart by spaces. One that ends in _ is a prefix, and digits at a name's end don't
  // count.
  std::string_view names;
  std::string_view capability;  // Part of the name of an extension or a feature.
  std::string_view what;
  bool in_engine = false;  // Only the kernel drivers lack it.
};

constexpr auto kDriverGaps = std::to_array<DriverGap>({
    {"half read_imageh write_imageh", "cl_khr_fp16", "half", true},
    {"sub_group_ get_sub_group_ get_num_sub_groups get_max_sub_group_size", "subgroups", "sub-groups", true},
    {"pipe", "__opencl_c_pipes", "pipes"},
    {"enqueue_kernel enqueue_marker queue_t ndrange_", "__opencl_c_device_enqueue", "device-side enqueue"},
    {"work_group_", "__opencl_c_work_group_collective_functions", "work-group functions", true},
    {"memory_scope_all_", "__opencl_c_atomic_scope_all_devices", "atomics across devices", true},
    {"atomic_float atomic_double atomic_half", "cl_ext_float_atomics", "atomics on floats"},
    {"image2d_depth_t image2d_array_depth_t", "cl_khr_depth_images", "depth images", true},
    {"image2d_msaa_ image2d_array_msaa_", "cl_khr_gl_msaa_sharing", "multi-sample images"},
    {"dot_acc_ dot_4x8packed_", "integer_dot_product", "integer dot products", true},
    {"bitfield_ bit_reverse", "cl_khr_extended_bit_ops", "extended bit operations", true},
    {"asm __asm __asm__ __nvvm_", "cl_nv_", "NVIDIA's assembly or built-in functions"},
    {"asm __asm __asm__ amd_ __builtin_amdgcn_", "cl_amd_", "AMD's assembly or built-in functions"},
    {"intel_", "cl_intel_", "Intel's built-in functions"},
    {"arm_", "cl_arm_", "Arm's built-in functions"},
    {"qcom_ QCOM_ CLK_SUB_GROUP_SHUFFLE_", "cl_qcom_", "Qualcomm's built-in functions"},
    // No name shows these, so any code with a kernel may use them.
    {"kernel __kernel", "__opencl_c_generic_address_space", "the generic address space", true},
    {"kernel __kernel", "__opencl_c_program_scope_global_variables", "program-scope variables", true},
});

bool Mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool RealDeviceHas(const Device& device, std::string_view capability, int language) {
  const auto lists = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(names, [&](const std::string& name) { return Mentions(name, capability); });
  };
  // What OpenCL C 3.0 has as features is all part of 2.0, and none of 1.2.
  if (capability.starts_with("__opencl_c_") && language < 30) return language == 20;
  const DeviceProfile& real = device.profile;
  return lists(real.extensions) || lists(real.opencl_c_features);
}

// Of the code and its macros, without the digits at their ends.
std::set<std::string> NamesIn(const std::string& text) {
  std::vector<SourceToken> tokens = CodeTokens(text);
  for (const Directive& directive : Directives(text)) std::ranges::copy(directive.operands, std::back_inserter(tokens));
  std::set<std::string> names;
  for (const SourceToken& token : tokens)
    names.emplace(token.text.substr(0, token.text.find_last_not_of("0123456789") + 1));
  return names;
}

// Makes each use of a type an error. A macro or a dead branch can still name it.
std::string ForbidType(std::string_view type, std::string_view reason) {
  return Format("typedef {0} {2}{0} __attribute__((unavailable({1})));\n#define {0} {2}{0}\n", type, Quote(reason),
                kPreludePrefix);
}

std::string ForbidScalar(std::string_view scalar, std::string_view reason) {
  std::string text;
  for (const char* width : {"", "2", "3", "4", "8", "16"}) {
    const std::string type = Format("{}{}", scalar, width);
    text += ForbidType(type, reason);
    text += Format("#undef convert_{0}\n#define convert_{0}(x) (({0})0)\n", type);
  }
  return text;
}

// The line of a build log that has its first error; warnings may come before it.
std::string_view FirstError(std::string_view log) {
  const size_t error = log.find("error: ");
  if (error != std::string_view::npos) log.remove_prefix(log.rfind('\n', error) + 1);
  return log.substr(0, log.find('\n'));
}

// `built_ins` come after the device's macros, and before those of the options.
std::string PreludeWith(const BuildOptions& options, const DeviceProfile& profile,
                        const std::vector<std::string>& driver_macros, const std::string& built_ins) {
  std::string text = "#line 1 \"<options>\"\n";
  const auto undefine = [&](std::string_view name) { text += Format("#undef {}\n", name); };
  const auto define = [&](std::string_view name, int value) {
    text += Format("#undef {0}\n#define {0} {1}\n", name, value);
  };
  // Without the pragma, a compiler warns of what is done to its own macros, and -Werror would fail.
  text += "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n";
  const int language = options.Language(profile);
  for (const std::string_view name : kCompilerMacros) {
    // Clang declares the built-ins of 2.0 by the macros of their features.
    if (language != 20 || !name.starts_with("__opencl_c_")) undefine(name);
  }
  std::ranges::for_each(driver_macros, undefine);

  define("__OPENCL_VERSION__", profile.version * 10);
  if (language >= 12) define("__OPENCL_C_VERSION__", language * 10);
  if (profile.image_support) define("__IMAGE_SUPPORT__", 1);
  if (profile.embedded_profile) define("__EMBEDDED_PROFILE__", 1);
  if (options.Has("-cl-fast-relaxed-math")) define("__FAST_RELAXED_MATH__", 1);
  for (const std::string& extension : profile.extensions) define(extension, 1);
  for (const std::string& feature : profile.opencl_c_features) {
    if (language >= 30 || feature.starts_with("__opencl_c_integer_dot_product")) define(feature, 1);
  }
  text += built_ins;

  // Clang has no switch for these.
  if (profile.embedded_profile && !profile.HasExtension("cles_khr_int64")) {
    const std::string reason = Format("{} has no 64-bit integers (cles_khr_int64)", profile.name);
    text += ForbidScalar("long", reason) + ForbidScalar("ulong", reason);
  }
  for (const char* shape : {"1d", "1d_array", "1d_buffer", "2d", "2d_array", "3d"}) {
    const std::string type = Format("image{}_t", shape);
    if (!profile.image_support) text += ForbidType(type, Format("{} has no images", profile.name));
  }

  // Here, and not as options, they can't clash with the driver's headers, nor lose their quotes.
  for (const BuildOption& option : options.Split()) {
    if (option.name != "-D") continue;
    const std::string macro = option.value.substr(0, option.value.find('\n'));
    const size_t equals = macro.find('=');
    undefine(macro.substr(0, macro.find_first_of("=(")));
    text +=
        Format("#define {} {}\n\n", macro.substr(0, equals), equals < macro.size() ? macro.substr(equals + 1) : "1");
  }
  return text + "#pragma clang diagnostic pop\n";
}

// Clang's names of lanes end at sf. The vectors of 32 in cl_qcom_extra_vector_types go on to sv.
std::string WithLanesOfHalves(std::string source) {
  if (!Mentions(source, "cl_qcom_extra_vector_types")) return source;
  std::string renamed;
  size_t done = 0;
  for (size_t at = 0; (at = source.find(".s", at + 1)) != std::string::npos && at + 3 < source.size();) {
    const char lane = source[at + 2];
    if (lane < 'g' || lane > 'v' || std::isalnum(static_cast<unsigned char>(source[at + 3])) != 0 ||
        source[at + 3] == '_')
      continue;
    renamed += Format("{}.hi.s{:x}", source.substr(done, at - done), lane - 'g');
    done = at + 3;
  }
  return renamed + source.substr(done);
}

}  // namespace

std::string OptionConflict(const BuildOptions& options, const DeviceProfile& profile) {
  if (options.Has("-cl-fp32-correctly-rounded-divide-sqrt") &&
      (profile.other.Number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) == 0) {
    return Format("{} has no CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, which the options ask for", profile.name);
  }
  const int language = options.Language(profile);
  if (language == 20 && profile.opencl_c_version > 20 &&
      std::ranges::count(profile.Describe().Array<cl_name_version>(CL_DEVICE_OPENCL_C_ALL_VERSIONS),
                         CL_MAKE_VERSION(2, 0, 0), &cl_name_version::version) == 0) {
    return Format(
        "-cl-std asks for OpenCL C 2.0, which {} does not list in CL_DEVICE_OPENCL_C_ALL_VERSIONS. Ask for CL3.0, and "
        "test the macros of its features. opencl.hpp asks for 2.0 unless CL_HPP_CL_1_2_DEFAULT_BUILD is defined",
        profile.name);
  }
  if (language <= profile.opencl_c_version) return {};
  return Format("-cl-std asks for OpenCL C {}, and the newest that {} has is {}", VersionText(language), profile.name,
                VersionText(profile.opencl_c_version));
}

std::string CapabilityConflict(const std::string& spirv, const DeviceProfile& profile) {
  const SpirvModule module(spirv);
  for (const auto& [capability, name, extension] :
       {std::tuple(9, "Float16", "cl_khr_fp16"),
        {10, "Float64", "cl_khr_fp64"},
        {12, "Int64Atomics", "cl_khr_int64_base_atomics"},
        {62, "GroupNonUniformVote", "cl_khr_subgroup_non_uniform_vote"},
        {63, "GroupNonUniformArithmetic", "cl_khr_subgroup_non_uniform_arithmetic"},
        {64, "GroupNonUniformBallot", "cl_khr_subgroup_ballot"},
        {65, "GroupNonUniformShuffle", "cl_khr_subgroup_shuffle"},
        {66, "GroupNonUniformShuffleRelative", "cl_khr_subgroup_shuffle_relative"},
        {67, "GroupNonUniformClustered", "cl_khr_subgroup_clustered_reduce"}}) {
    if (module.HasCapability(capability) && !profile.HasExtension(extension))
      return Format("the module has the capability {}, and {} lacks {}", name, profile.name, extension);
  }
  return {};
}

bool HasDouble(const DeviceProfile& profile) {
  return profile.HasExtension("cl_khr_fp64") || profile.HasExtension("cl_amd_fp64");
}

std::string Prelude(const BuildOptions& options, const DeviceProfile& profile,
                    const std::vector<std::string>& driver_macros) {
  return PreludeWith(options, profile, driver_macros, "");
}

engine::Unit ForEngine(const TranslationUnit& unit, const DeviceProfile& profile) {
  if (IsSpirv(unit.source)) return {.source = unit.source};
  const int language = std::clamp(unit.options.Language(profile), 10, 30);
  std::vector<std::string> flags = unit.options.CompilerWords();
  // Without optimization Clang would tell nothing of lifetimes and padding. To keep denormals is always allowed.
  for (const char* ignored : {"-cl-opt-disable", "-cl-denorms-are-zero"}) std::erase(flags, ignored);
  flags.push_back(Format("-cl-std=CL{}", VersionText(language)));
  if (profile.opencl_c_version >= 31) flags.emplace_back("-DCL_VERSION_3_1=310");
  // Clang knows 3.1 as 3.0 with the extensions that it has made core.
  if (unit.options.Language(profile) >= 31)
    flags.insert(flags.end(), {"-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310"});
  std::string extensions = HasDouble(profile) ? "-cl-ext=-all,+cl_khr_fp64" : "-cl-ext=-all";
  std::string pragmas;  // They teach Clang the vendors' extensions, so that a source may enable those.
  for (const std::string& extension : profile.extensions) {
    extensions += ",+" + extension;
    flags.push_back("-D" + extension);
    pragmas += Format("#pragma OPENCL EXTENSION {} : begin\n", extension);
  }
  for (const std::string& feature : language == 20 ? SplitWords(kFeaturesOf20) : profile.opencl_c_features) {
    if (language < 20) break;
    extensions += ",+" + feature;
    flags.push_back("-D" + feature);  // Clang's own header asks for some that Clang doesn't know.
  }
  flags.push_back(extensions);
  if (!HasDouble(profile)) flags.emplace_back("-cl-single-precision-constant");
  return {profile.HasExtension("cl_qcom_reqd_sub_group_size") ? WithLanesOfHalves(unit.source) : unit.source,
          pragmas + PreludeWith(unit.options, profile, {}, Format("#include \"{}\"\n", engine::kVendorsHeader)),
          std::move(flags), unit.headers};
}

std::string CleanLog(std::string_view log) {
  std::string clean;
  bool linking = false;
  std::istringstream lines{std::string(log)};
  for (std::string line; std::getline(lines, line);) {
    // PoCL names the host's CPU, and after a failed link pours out its optimizer's remarks.
    if (linking ? line.starts_with("Cannot find symbol") : !line.starts_with("Device ")) clean += Format("{}\n", line);
    linking |= line.starts_with("Error(s) while linking");
  }
  for (size_t at = 0; (at = clean.find(" <Spelling=", at)) != std::string::npos;) {
    clean.erase(at, std::min(clean.find(">: ", at), clean.size() - 1) + 1 - at);
  }
  return boost::erase_all_copy(clean, kPreludePrefix);
}

Refusal ExplainFailedBuild(std::string_view log, const ProgramCode& code, const Device& device, Builder builder) {
  int language = 0;
  for (const TranslationUnit& unit : code.units) language = std::max(language, unit.options.Language(device.profile));
  const std::string_view start = log.empty() ? "the build log is empty" : FirstError(log);
  if (code.HasSpirv() && Mentions(start, "translator"))
    return {CL_BUILD_PROGRAM_FAILURE, Format("this SPIR-V ({})", start), Refusal::Kind::kNotSimulated};
  // The engine's compiler quotes the name that it doesn't know, in the error or in the line of source after it.
  std::string said(log.substr(std::min(log.find("error: "), log.size())));
  said.resize(std::min(said.find('\n', said.find('\n') + 1), said.size()));
  std::ranges::replace_if(
      said, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::set<std::string> used = NamesIn(builder == Builder::kEngine ? said : code.Text());
  std::erase_if(used, [](const std::string& name) { return name.ends_with("_reqd_sub_group_size"); });
  const auto is_used = [&](const std::string& name) {
    const auto next = used.lower_bound(name);
    return next != used.end() && (name.ends_with('_') ? next->starts_with(name) : *next == name);
  };
  for (const DriverGap& gap : kDriverGaps) {
    if (gap.in_engine && builder == Builder::kEngine) continue;
    if (!RealDeviceHas(device, gap.capability, language) || std::ranges::none_of(SplitWords(gap.names), is_used))
      continue;
    return {CL_BUILD_PROGRAM_FAILURE,
            Format("OpenCL C with {}, which {} has and the simulator may lack. If that is why the build fails ({}), "
                   "give the program's kernels with DefineKernel",
                   gap.what, device.profile.name, start),
            Refusal::Kind::kNotSimulated};
  }
  return {CL_BUILD_PROGRAM_FAILURE, Format("the code does not build for {}: {}", device.profile.name, start)};
}

}  // namespace cltape::sim
