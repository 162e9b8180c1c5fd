// Turns a C++ callable into a KernelDefinition, by the types of its parameters.
#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "cltape/kernel_image.h"
#include "cltape/local.h"
#include "cltape/work_item.h"

namespace cltape::sim {

// These throw Error for an argument that the parameter can't take.
const char* ValueBytes(const Launch& launch, size_t argument, size_t size);
char* AlignedData(const Launch& launch, size_t argument, size_t alignment);

// Each Binding has the parameter's description, and makes its value for a launch.
template <typename T>
struct Binding {
  static_assert(!std::is_pointer_v<T>,
                "a kernel takes std::span<T> for a buffer or SVM, and cltape::Local<T>, "
                "cltape::KernelImage<T> or cltape::KernelSampler for the rest; not a pointer or a handle");
  static_assert(!std::is_same_v<T, WorkItem> && !std::is_same_v<T, NDRange>,
                "only a kernel's first parameter can be a WorkItem or an NDRange");
  static_assert(!std::is_same_v<T, bool>, "OpenCL has no bool arguments; take an int");
  static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                "a kernel's parameter must be a trivially copyable value, a std::span, a cltape::Local, "
                "a cltape::KernelImage or a cltape::KernelSampler");

  static constexpr DefinedParameter kParameter = {ArgumentKind::kValue, sizeof(T)};
  static T Bind(WorkGroups& groups, size_t argument) {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), ValueBytes(groups.launch(), argument, sizeof(T)), sizeof(T));
    return std::bit_cast<T>(bytes);
  }
};

template <typename T, size_t kExtent>
struct Binding<std::span<T, kExtent>> {
  static_assert(kExtent == std::dynamic_extent, "a kernel's std::span gets its size from the buffer; give it none");
  static_assert(std::is_trivially_copyable_v<T>, "the elements of a kernel's std::span must be trivially copyable");

  static constexpr DefinedParameter kParameter = {ArgumentKind::kBuffer, sizeof(T), std::is_const_v<T>};
  static std::span<T> Bind(WorkGroups& groups, size_t argument) {
    auto* data = reinterpret_cast<T*>(AlignedData(groups.launch(), argument, alignof(T)));
    return {data, data != nullptr ? groups.launch().arguments[argument].size / sizeof(T) : 0};
  }
};

template <typename T>
struct Binding<Local<T>> {
  static_assert(std::is_trivially_copyable_v<T>, "the elements of a cltape::Local must be trivially copyable");

  static constexpr DefinedParameter kParameter = {ArgumentKind::kLocal, sizeof(T)};
  static Local<T> Bind(WorkGroups& groups, size_t argument) {
    const size_t size = groups.launch().arguments.at(argument).size / sizeof(T);
    return Local<T>({reinterpret_cast<T*>(groups.local(argument)), size});
  }
};

template <typename Pixel>
struct Binding<KernelImage<Pixel>> {
  using Stored = std::conditional_t<std::is_void_v<Pixel>, char, Pixel>;
  static_assert(std::is_trivially_copyable_v<Stored>, "the pixels of a cltape::KernelImage must be trivially copyable");

  static constexpr DefinedParameter kParameter = {ArgumentKind::kImage, std::is_void_v<Pixel> ? 0 : sizeof(Stored),
                                                  std::is_const_v<Pixel>};
  static KernelImage<Pixel> Bind(WorkGroups& groups, size_t argument) {
    const PixelGrid grid(groups.launch(), argument, kParameter.size);
    AlignedData(groups.launch(), argument, alignof(Stored));
    return KernelImage<Pixel>(grid);
  }
};

template <>
struct Binding<KernelSampler> {
  static constexpr DefinedParameter kParameter = {ArgumentKind::kSampler};
  static KernelSampler Bind(WorkGroups& groups, size_t argument) {
    const SamplerSettings& sampler = groups.launch().arguments.at(argument).sampler;
    return {sampler.normalized, sampler.addressing, sampler.filter};
  }
};

// `Position` is WorkItem, NDRange, or void for a callable that takes neither.
template <typename Position, typename... Arguments, typename Callable, size_t... kIndex>
KernelDefinition BindArguments(Callable callable, std::index_sequence<kIndex...> /*unused*/) {
  // A std::function can't hold what can only be moved.
  auto run = [shared = std::make_shared<Callable>(std::move(callable))](const Launch& launch) {
    Callable& kernel = *shared;
    WorkGroups groups(launch);
    [[maybe_unused]] const std::tuple<Arguments...> arguments{Binding<Arguments>::Bind(groups, kIndex)...};
    if constexpr (std::is_same_v<Position, WorkItem>) {
      groups.Run([&](const Triple& id) { kernel(WorkItem(groups, id), std::get<kIndex>(arguments)...); });
    } else if constexpr (std::is_same_v<Position, NDRange>) {
      kernel(NDRange(launch), std::get<kIndex>(arguments)...);
    } else {
      kernel(std::get<kIndex>(arguments)...);
    }
  };
  return {{Binding<Arguments>::kParameter...}, std::move(run)};
}

template <typename First = void, typename... Rest, typename Callable>
KernelDefinition BindParameters(Callable callable) {
  if constexpr (std::is_void_v<First> || std::is_same_v<First, WorkItem> || std::is_same_v<First, NDRange>) {
    return BindArguments<First, Rest...>(std::move(callable), std::index_sequence_for<Rest...>());
  } else {
    return BindArguments<void, First, Rest...>(std::move(callable), std::index_sequence_for<First, Rest...>());
  }
}

template <typename Callable, typename Result, typename... Parameters>
KernelDefinition BindSignature(Callable callable, const std::function<Result(Parameters...)>* /*signature*/) {
  static_assert(std::is_void_v<Result>, "a kernel returns nothing");
  static_assert((std::is_convertible_v<const std::remove_cvref_t<Parameters>&, Parameters> && ...),
                "a kernel takes copies of its arguments, by value or by const reference");
  return BindParameters<std::remove_cvref_t<Parameters>...>(std::move(callable));
}

template <typename Callable>
KernelDefinition BindKernel(Callable callable) {
  constexpr bool kHasOneSignature = requires { std::function{std::move(callable)}; };
  static_assert(kHasOneSignature, "a kernel is a lambda or a function whose parameters have types, not `auto`");
  if constexpr (kHasOneSignature) {
    const decltype(std::function{std::move(callable)})* signature = nullptr;
    return BindSignature(std::move(callable), signature);
  }
}

}  // namespace cltape::sim
