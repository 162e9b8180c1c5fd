#include "recorder/record/image_queries.h"

#include <array>

#include "api/call/ask.h"
#include "base/bytes/raw.h"
#include "cltape/own_calls.h"
#include "model/layout/pixel_format.h"
#include "model/state/image_facts.h"
#include "recorder/record/own_commands.h"

namespace cltape {
namespace {

// The specification leaves the size of a padding channel to the driver.
bool IsOrdinaryFormat(const Value& format) {
  const PixelFormat pixel(
      {static_cast<cl_channel_order>(format[0].number), static_cast<cl_channel_type>(format[1].number)});
  return pixel.valid && !pixel.channels.ends_with('x');
}

bool PitchesDiffer(const Value& row_pitch, const Value& slice_pitch) {
  return slice_pitch.number != 0 && slice_pitch.number != row_pitch.number;
}

bool CreatesWithSlicePitch(const Value& desc) {
  return desc[kDescType].number == CL_MEM_OBJECT_IMAGE1D_ARRAY &&
         PitchesDiffer(desc[kDescRowPitch], desc[kDescSlicePitch]);
}

struct RowPitchUse {
  bool stores = false;
  bool transfers = false;
};

// No query tells. So this makes a 1D array of two pixels, with a slice pitch of two, and reads it with the same.
RowPitchUse TryPitches(Backend& backend, cl_mem image) {
  auto* context =
      ValueIn<cl_context>(AskBytes(&Backend::GetMemObjectInfo, backend, image, CL_MEM_CONTEXT).value_or(""));
  std::array<cl_uint, 4> pixels = {1, 2, 3, 4};
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc desc = {};
  desc.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY;
  desc.image_width = 1;
  desc.image_array_size = 2;
  desc.image_row_pitch = sizeof(cl_uint);
  desc.image_slice_pitch = 2 * sizeof(cl_uint);
  cl_command_queue queue = NewOwnQueue(backend, context);
  if (queue == nullptr) return {};
  RowPitchUse use;
  if (cl_mem trial = backend.CreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &desc, pixels.data(), nullptr)) {
    OwnCommands commands(backend, queue);
    const std::string_view read = commands.ReadPixels(trial, {1, 2, 1}, desc.image_row_pitch, desc.image_slice_pitch);
    commands.Flush();
    if (commands.Await(OwnCommands::Clock::now() + OwnCommands::kPatience) == OwnCommands::State::kComplete) {
      const auto by_row = ValueIn<cl_uint>(read, desc.image_row_pitch);
      const auto by_slice = ValueIn<cl_uint>(read, desc.image_slice_pitch);
      use.transfers = by_row != 0 && by_slice == 0;
      use.stores = (use.transfers ? by_row : by_slice) == pixels[1];
    }
    backend.ReleaseMemObject(trial);
  }
  backend.ReleaseCommandQueue(queue);
  return use;
}

}  // namespace

const Value& ImageInDoubt(const CallRecord& call) {
  if (call.info().Has(Role::kImageFormat)) {
    const Value& desc = call[Role::kImageDesc];
    const bool ordinary =
        IsOrdinaryFormat(call[Role::kImageFormat]) && desc[kDescMipLevels].number <= 1 && !CreatesWithSlicePitch(desc);
    return ordinary ? Value::Null() : call.result;
  }
  const Value& region = call[Param::kRegion];
  const bool pitched = PitchesDiffer(call[Param::kRowPitch], call[Param::kSlicePitch]);
  return pitched && region[1].number > 1 && region[2].number == 1 ? call[Param::kImage] : Value::Null();
}

std::vector<Description::Fact> AskAboutImage(Backend& backend, const CallRecord& call) {
  const OwnCalls own;
  auto* image = static_cast<cl_mem>(ImageInDoubt(call).pointer);
  const auto number = [&](auto function, cl_uint query) {
    return ValueIn(AskBytes(function, backend, image, query).value_or(""));
  };
  if (!call.info().Has(Role::kImageFormat)) {
    const bool is_array = number(&Backend::GetMemObjectInfo, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    if (!is_array || !TryPitches(backend, image).transfers) return {};
    return {{kTransferredByRowPitch, Value::Number(1)}};
  }
  const Value& desc = call[Role::kImageDesc];
  std::vector<Description::Fact> facts = {
      {CL_IMAGE_ELEMENT_SIZE, Value::Number(number(&Backend::GetImageInfo, CL_IMAGE_ELEMENT_SIZE))},
      {CL_IMAGE_NUM_MIP_LEVELS, Value::Number(desc[kDescMipLevels].number)}};
  if (CreatesWithSlicePitch(desc) && TryPitches(backend, image).stores) {
    facts.push_back({kStoredByRowPitch, Value::Number(1)});
  }
  return facts;
}

}  // namespace cltape
