// Reads, writes, copies and fills of buffers and images.
#include <tuple>

#include "model/layout/pixel_format.h"
#include "simulator/calls/handlers.h"
#include "simulator/commands/transfer_side.h"

namespace cltape::sim {
namespace {

// What one object asks of the other in a copy on the device.
void CheckPair(const Memory& source, const Memory& target) {
  if (source.image && target.image) {
    Require(IsSameFormat(source.image->format, target.image->format), CL_IMAGE_FORMAT_MISMATCH,
            "{} and {} have two formats", source, target);
  } else if (source.image || target.image) {
    const auto [image, buffer] = source.image ? std::tie(source, target) : std::tie(target, source);
    Require(image.parent.get() != &buffer || image.image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_MEM_OBJECT,
            "{} was made from {}", image, buffer);
  }
}

// Reads and writes too.
void Copy(Request& request) {
  const EffectRule& rule = RuleOf(request.function());
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr source = ObjectOf(request, rule.from, *queue);
  const MemoryPtr target = ObjectOf(request, rule.to, *queue);
  if (source && target) CheckPair(*source, *target);
  // Before OpenCL 2.0 a transfer of no bytes is an error. Since then it is a command that does nothing.
  Require(rule.from.shape != Operand::Shape::kLine || request.Get(Param::kSize) != 0 || queue->profile().version >= 20,
          CL_INVALID_VALUE, "the size is 0");

  // The image comes first, or else the buffer, since the other end takes its measure from that.
  const bool target_first = target && (!source || (target->image && !source->image));
  const TransferSide first = target_first ? SideOf(request, rule.to, target) : SideOf(request, rule.from, source);
  const TransferSide second =
      target_first ? SideOf(request, rule.from, source, &first) : SideOf(request, rule.to, target, &first);
  const auto [from, to] = target_first ? std::tie(second, first) : std::tie(first, second);
  if (source && target) {
    Require(source != target || rule.from.shape != Operand::Shape::kRect ||
                (from.region.row_pitch == to.region.row_pitch && from.region.slice_pitch == to.region.slice_pitch),
            CL_INVALID_VALUE, "a copy within {} needs the same pitches on both sides", *source);
    Require(from.base != to.base || !FirstCommonByte(from.region, to.region), CL_MEM_COPY_OVERLAP,
            "the source in {} and the target in {} overlap", *source, *target);
  } else {
    CheckHostAccess(*first.memory, target_first);
  }
  EnqueueCopy(request, queue, from, to);
}

void Fill(Request& request) {
  const Operand& operand = RuleOf(request.function()).to;
  const QueuePtr queue = QueueOf(request);
  const MemoryPtr memory = ObjectOf(request, operand, *queue);
  const TransferSide to = SideOf(request, operand, memory);
  if (!memory->image)
    return EnqueueFill(request, queue, to, PatternOf(request, request.Get(*operand.origin), to.region.width));
  const auto* color = request.Get<const char*>(Role::kColor);
  Require(color != nullptr, CL_INVALID_VALUE, "the color is null");
  const PixelFormat format(memory->image->format);
  EnqueueFill(request, queue, to, format.Pixel(format.FillColor({color, format.color_size})));
}

}  // namespace

Handlers TransferHandlers() {
  Handlers handlers;
  for (const FunctionInfo& info : kFunctions) {
    const EffectRule& rule = RuleOf(info.id);
    if (rule.to.where == Operand::Where::kSvm || info.fetched) continue;
    if (rule.kind == EffectKind::kCopy) handlers.push_back({info.id, Copy});
    if (rule.kind == EffectKind::kFill) handlers.push_back({info.id, Fill});
  }
  return handlers;
}

}  // namespace cltape::sim
