#include "engine/protocol/messages.h"

#include <nlohmann/json.hpp>

namespace cltape {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelParameter, name, type, address, access, qualifiers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSignature, name, parameters, attributes, certain)

namespace engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, source, prelude, flags, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildRequest, units, executable, coverage, address_bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Passage, file, first_line, text, functions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, file, line, column, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelInfo, signature, plain_types, value_sizes, local_size, private_size,
                                   required_sub_group_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counted, kind, at, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, space, size, element, declared, in_program, read, written, granule,
                                   alignment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramVariable::Pointer, at, target, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramVariable, declaration, initial, pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildReply, built, repeatable, log, bitcode, kernels, variables, passages,
                                   largest_constant, largest_constant_size, counted, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelRequest, bitcode, kernel, processor, for_debugger, sub_group_size,
                                   size_is_required, inexact, exact_sqrt, paths)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PrintedValue, kind, lanes, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, operation, padding, color, integers, collective, of_sub_group, of_all, size,
                                   alignment, skew, lane, unused_lanes, mark, location, caller, printed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelFacts, objects, privates, locations, sites, marked, frame_size, stack_size,
                                   sub_group_size, address_bits, collects, has_sub_group_barriers, has_doubles, serial,
                                   orders, searches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelReply, unsupported, library, facts)

std::string UnnamedFile(size_t unit) { return unit == 0 ? "<source>" : "<source-" + std::to_string(unit + 1) + ">"; }

// MessagePack, whose strings may hold any bytes.
template <typename Message>
std::string Encode(const Message& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(nlohmann::json(message), bytes);
  return bytes;
}

template <typename Message>
Message Decode(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<Message>();
}

template std::string Encode(const BuildRequest&);
template std::string Encode(const BuildReply&);
template std::string Encode(const KernelRequest&);
template std::string Encode(const KernelReply&);
template BuildRequest Decode(std::string_view);
template BuildReply Decode(std::string_view);
template KernelRequest Decode(std::string_view);
template KernelReply Decode(std::string_view);

}  // namespace engine
}  // namespace cltape
