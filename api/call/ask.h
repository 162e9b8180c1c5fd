// Asks OpenCL for an answer's size, and then for the answer. The arguments are a function, or a method and its backend,
// and then what that takes before its last three. None if either call fails.
//
//   AskBytes(&ICL10::GetDeviceInfo, api, device, CL_DEVICE_NAME)
//   AskList<cl_device_id>(&ICL10::GetDeviceIDs, api, platform, CL_DEVICE_TYPE_ALL)
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cltape/opencl.h"

namespace cltape {

template <typename List, typename Count>
std::optional<List> AskTwice(auto&&... question) {
  Count count = 0;
  if (std::invoke(question..., 0, nullptr, &count) != CL_SUCCESS) return std::nullopt;
  List list(count, typename List::value_type{});
  if (count != 0 && std::invoke(question..., count, list.data(), nullptr) != CL_SUCCESS) return std::nullopt;
  return list;
}

std::optional<std::string> AskBytes(auto&&... question) { return AskTwice<std::string, size_t>(question...); }

// Empty if either call fails.
template <typename Handle>
std::vector<Handle> AskList(auto&&... question) {
  return AskTwice<std::vector<Handle>, cl_uint>(question...).value_or(std::vector<Handle>());
}

}  // namespace cltape
