// What of a source can change its kernels' results, as far as its tokens tell.
#pragma once

#include <string>
#include <string_view>

namespace cltape {

// Each errs towards true.
struct SourceTraits {
  SourceTraits& operator|=(const SourceTraits& other);

  bool sees_layout = false;  // Through __LINE__, or a macro that makes a string of its argument.
  bool prints = false;
  bool has_variables = false;  // Ones that outlast a launch.
};

SourceTraits TraitsOf(std::string_view source);

// Equal for sources that differ only in comments, spacing and line ends; if one sees its layout, only in line ends.
std::string CanonicalSource(std::string_view source);

}  // namespace cltape
