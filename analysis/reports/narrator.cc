#include "analysis/reports/narrator.h"

#include <array>
#include <utility>

#include "analysis/walk/transfers.h"
#include "base/text/parse.h"
#include "base/text/text.h"
#include "model/program/program_text.h"

namespace cltape {
namespace {

constexpr size_t kBytesShown = 16;
constexpr size_t kTextShown = 60;
constexpr size_t kHashDigitsShown = 8;

std::string TransferText(const Transfer& transfer) {
  std::string text(ToString(transfer.purpose));
  if (!transfer.name.empty()) text += ' ' + Quote(transfer.name);
  if (transfer.object) text += ' ' + ToString(transfer.object);
  text += ": " + NarrateContents(transfer);
  if (!transfer.relocations.empty()) text += ", " + Plural(transfer.relocations.size(), "SVM pointer");
  if (!transfer.feeds.empty()) {
    const uint64_t call = transfer.feeds.back().call;
    text += transfer.purpose == Purpose::kDownload ? ", overwritten" : ", fed";
    if (call != 0) text += Format(" by call {}", call);
  }
  return '[' + text + ']';
}

std::string Inside(uint64_t call) { return call == 0 ? "" : Format(", inside call {}", call); }

struct Narrator {
  std::string operator()(const TracedCall& call) const {
    std::string text = FormatCall(
        call, [this](ObjectName name) { return model.Label(name); }, DeclaredTypes(call, model.objects()));
    for (const Transfer& transfer : call.transfers) text += ' ' + TransferText(transfer);
    for (const char* word = "  at "; const std::string_view frame : SplitAt(call.place, '\n')) {
      if (!frame.empty()) text += std::exchange(word, "; from ") + Escaped(frame);
    }
    return call.returned ? text : text + "  <- was running: no result";
  }
  std::string operator()(const LateData& data) const {
    return Format("data of call {} {}", data.call, TransferText(data.transfer));
  }
  std::string operator()(const CallbackBegin& callback) const {
    return Format("callback of call {} begins{}{}{}", callback.call, Inside(callback.inside_call),
                  callback.status == 0 ? "" : Format(", status {}", callback.status),
                  callback.error_text.empty() ? "" : ": " + Quote(callback.error_text));
  }
  std::string operator()(const CallbackEnd& callback) const {
    return Format("callback of call {} ends", callback.call);
  }
  std::string operator()(const DeviceTimes& times) const {
    return Format("call {} waited {} ns and ran {} ns on the device", times.call,
                  static_cast<int64_t>(times.started - times.queued),
                  static_cast<int64_t>(times.ended - times.started));
  }
  std::string operator()(const Note& note) const {
    constexpr std::array kKinds = {"note", "warning", "not replayable"};
    return Format("{}{}: {}", kKinds.at(static_cast<size_t>(note.kind)),
                  note.call == 0 ? "" : Format(" (call {})", note.call), Escaped(note.text));
  }
  std::string operator()(const Exit& exit) const { return Format("exit({}){}", exit.status, Inside(exit.inside_call)); }
  std::string operator()(const Checkpoint& checkpoint) const {
    return Format("checkpoint after {} with {} launched, restored by the next {}",
                  Plural(checkpoint.skipped_calls, "call"), Plural(checkpoint.skipped_launches, "kernel"),
                  Plural(checkpoint.calls, "call"));
  }

  const Model& model;
};

}  // namespace

std::string Narrate(const Record& record, const Model& model) { return std::visit(Narrator{model}, record.body); }

std::string NarrateContents(const Transfer& transfer) {
  const Data& data = transfer.data;
  if (!IsStored(&transfer)) return transfer.state == Transfer::State::kPending ? "pending" : "withheld";
  if (data.size == 0) return ByteSize(0);
  const bool is_text = transfer.purpose == Purpose::kSource || transfer.purpose == Purpose::kHeader ||
                       transfer.purpose == Purpose::kPrinted;
  if (data.chunks.empty() && data.size <= (is_text ? kTextShown : kBytesShown)) {
    return Format("{}, {}", ByteSize(data.size), is_text ? Quote(data.bytes) : Hex(data.bytes));
  }
  return Format("{}, hash {}", ByteSize(data.size), ToString(IdentityOf(data)).substr(0, kHashDigitsShown));
}

std::string Escaped(std::string_view text) {
  const std::string quoted = Quote(text);
  return quoted == Format("\"{}\"", text) ? std::string(text) : quoted;
}

}  // namespace cltape
