// The labels of clinfo's plain form, with the spellings of older versions.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "cltape/opencl.h"

namespace cltape::sim {

struct ClinfoLabel {
  std::string_view text;
  std::array<cl_uint, 3> queries;  // Several for a line such as "16384x16384 pixels".
};

std::span<const ClinfoLabel> ClinfoLabels();

}  // namespace cltape::sim
