#include "recorder/data/traced_text.h"

#include "cltape/error.h"
#include "model/program/program_text.h"
#include "recorder/data/build_inputs.h"
#include "trace/origin/origin.h"

namespace cltape {
namespace {

bool HoldsProgramText(const Transfer& transfer) {
  return transfer.purpose == Purpose::kSource || (transfer.purpose == Purpose::kHeader && !HoldsAnswers(transfer));
}

// Of a binary that was linked from several compilations, none: each may give a name another meaning.
BuildText TextOfOrigin(const Origin& origin) {
  BuildText all;
  int compilations = 0;
  for (const TracedCall& call : origin) {
    compilations += call.function == Function::kCompileProgram ? 1 : 0;
    all.options += call[Role::kOptions].bytes + ' ';
    for (const Transfer& transfer : call.transfers) {
      if (HoldsProgramText(transfer)) all.text += transfer.data.bytes + '\n';
    }
  }
  return compilations > 1 ? BuildText{} : all;
}

TextReader ReaderOf(const TraceReader& trace, const Data& data, bool is_origin) {
  return [&trace, data, is_origin] {
    try {
      return is_origin ? TextOfOrigin(DecodeOrigin(trace.Read(data))) : BuildText{trace.Read(data)};
    } catch (const Error&) {
      return BuildText{};  // Types stay unknown. Whoever needs the damaged data reports it.
    }
  };
}

}  // namespace

void FollowTracedText(const TraceReader& trace, const TracedCall& call, const Step& step) {
  if (!MakesCode(call.info()) || trace.header().no_data) return;
  std::vector<TextReader> brought;
  for (const Transfer& transfer : call.transfers) {
    if (HoldsProgramText(transfer)) brought.push_back(ReaderOf(trace, transfer.data, false));
  }
  if (const Transfer* origin = OriginOf(call)) brought.push_back(ReaderOf(trace, origin->data, true));
  FollowText(call, step, std::move(brought));
}

}  // namespace cltape
