// Asks a clGet*Info query, and gives the answer its C++ type.
#pragma once

#include <string>
#include <type_traits>

#include "cltape/internal/query_types.h"
#include "cltape/internal/reference.h"

namespace cltape::internal {

template <cl_uint Name, EnumGroup... Groups>
concept QueryIn = ((QueryType<Name>::kGroup == Groups) || ...);

// What some queries need beside their object.
struct QueryDetail {
  cl_device_id device = nullptr;
  cl_uint argument = 0;
};

struct Question {
  const Reference& subject;
  EnumGroup group;
  cl_uint name;
  QueryDetail detail;

  // Returns the size of the whole answer.
  size_t AskInto(void* answer, size_t capacity) const;
  std::string AskBytes() const;
  std::string AskText() const;
};

template <cl_uint Name>
typename QueryType<Name>::Result AskTyped(const Reference& subject, QueryDetail detail = {}) {
  using Element = typename QueryType<Name>::Element;
  const Question question{subject, QueryType<Name>::kGroup, Name, detail};
  typename QueryType<Name>::Result result{};
  if constexpr (std::is_same_v<Element, char>) {
    result = question.AskText();
  } else if constexpr (std::is_same_v<decltype(result), Element>) {
    question.AskInto(&result, sizeof result);
  } else {
    const std::string bytes = question.AskBytes();
    result.resize(bytes.size() / sizeof(Element));
    bytes.copy(reinterpret_cast<char*>(result.data()), result.size() * sizeof(Element));
  }
  return result;
}

}  // namespace cltape::internal
