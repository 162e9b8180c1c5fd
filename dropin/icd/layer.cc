// The layer that a real loader opens (cl_loader_layers). It leads to the drop-in too.
#include <cstring>

#include "base/os/bare_library.h"
#include "dropin/icd/open_dropin.h"

extern "C" cl_int clGetLayerInfo(cl_uint name, size_t room, void* value, size_t* size) {
  constexpr cl_uint kApiVersionQuery = 0x4240;
  constexpr cl_uint kNameQuery = 0x4241;
  constexpr cl_uint kApiVersion = 100;
  constexpr char kName[] = "cltape";
  const size_t needed = name == kNameQuery ? sizeof kName : sizeof kApiVersion;
  if ((name != kApiVersionQuery && name != kNameQuery) || (value != nullptr && room < needed)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, name == kNameQuery ? static_cast<const void*>(kName) : &kApiVersion, needed);
  if (size != nullptr) *size = needed;
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint entries, void* const* beneath, cl_uint* own_entries, void* const** own) {
  if (entries == 0 || beneath == nullptr || own_entries == nullptr || own == nullptr) return CL_INVALID_VALUE;
  const auto* hook = cltape::internal::OpenDropIn();
  if (hook == nullptr) return CL_INVALID_OPERATION;
  // The drop-in keeps the loader's functions, so the loader's file must stay.
  if (const char* loader = cltape::PathOfLibraryAt(beneath[0])) cltape::PinLibraryName(loader);
  *own_entries = entries;
  *own = hook->layer_table(beneath, own_entries);
  return CL_SUCCESS;
}

// Khronos's newer loaders ask only for this one.
extern "C" cl_int clInitLayerWithProperties(cl_uint entries, void* const* beneath, cl_uint* own_entries,
                                            void* const** own, const cl_ulong* /*properties*/) {
  return clInitLayer(entries, beneath, own_entries, own);
}
