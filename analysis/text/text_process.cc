#include "analysis/text/text_process.h"

#include <optional>

#include "analysis/text/text_calls.h"
#include "analysis/walk/transfers.h"
#include "base/text/text.h"
#include "model/effects/effects.h"

namespace cltape::text {
namespace {

const TracedCall* CallOf(const Statement& statement) {
  return statement.returning_call == 0 ? std::get_if<TracedCall>(&statement.record.body) : nullptr;
}

template <typename Work>
void AtLine(uint64_t line, Work work) {
  try {
    work();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw ErrorAt(line, error.what());
  }
}

void RequireSize(const Transfer& transfer, uint64_t size) {
  if (transfer.state != Transfer::State::kStored || transfer.data.size == size) return;
  throw Error(Format("the {} has {}, but its call moves {}", ToString(transfer.purpose),
                     Plural(transfer.data.size, "byte"), size));
}

// Without it, a replay would check or serve nothing, and pass.
void RequireTransfer(const TracedCall& call, Purpose purpose, const std::optional<HostAccess>& access) {
  if (!access) return;
  const Transfer* transfer = FindTransfer(call, purpose);
  if (transfer == nullptr) {
    throw Error(
        Format("this call moves {}, but no {} follows it", Plural(access->region.size(), "byte"), ToString(purpose)));
  }
  if (transfer->object && access->memory && transfer->object != access->memory->name) {
    throw Error(Format("the {} names {}, but its call moves the bytes of {}", ToString(purpose),
                       ToString(transfer->object), ToString(access->memory->name)));
  }
}

}  // namespace

void ProcessStatements::Add(Statement statement) {
  if (!held_.empty() && std::exchange(held_.back().size_is_next, false)) {
    AtLine(held_.back().line, [&] { TakeSizeFrom(CallOf(statement), std::get<TracedCall>(held_.back().record.body)); });
  }
  Statement& added = held_.emplace_back(std::move(statement));
  if (std::holds_alternative<Checkpoint>(added.record.body)) {
    if (checkpoint_ != nullptr) throw ErrorAt(checkpoint_->line, "this checkpoint has no checkpoint_end");
    checkpoint_ = &added;
    starts_late_ = true;
  } else if (checkpoint_ != nullptr && CallOf(added) != nullptr) {
    ++std::get<Checkpoint>(checkpoint_->record.body).calls;
  }
  Flush();
}

void ProcessStatements::EndCheckpoint(uint64_t absent_calls) {
  if (checkpoint_ == nullptr) throw Error("no checkpoint has begun");
  std::get<Checkpoint>(std::exchange(checkpoint_, nullptr)->record.body).calls += absent_calls;
  Flush();
}

void ProcessStatements::Finish() {
  if (checkpoint_ != nullptr) throw ErrorAt(checkpoint_->line, "this checkpoint has no checkpoint_end");
  if (!held_.empty()) {
    AtLine(held_.back().line, [&] { TakeSizeFrom(nullptr, std::get<TracedCall>(held_.back().record.body)); });
  }
  for (const auto& [thread, calls] : open_calls_) {
    for (const Statement& open : calls) {
      if (open.returns_later) throw ErrorAt(open.line, "this call returns \"later\", but no return line follows");
    }
  }
}

void ProcessStatements::Flush() {
  while (!held_.empty() && &held_.front() != checkpoint_ && !held_.front().size_is_next) {
    AtLine(held_.front().line, [&] { Write(held_.front()); });
    held_.pop_front();
  }
}

void ProcessStatements::Write(const Statement& statement) {
  if (statement.returning_call != 0) return WriteReturn(statement.returning_call);
  if (const TracedCall* call = CallOf(statement)) return WriteCall(statement, *call);
  const auto* late = std::get_if<LateData>(&statement.record.body);
  if (late != nullptr && late->transfer.slot == 0) {
    const auto size = late_sizes_.extract({late->call, late->transfer.purpose});
    if (size) RequireSize(late->transfer, size.mapped());
  }
  exited_ |= std::holds_alternative<Exit>(statement.record.body);
  builder_.Add(statement.record);
}

void ProcessStatements::WriteCall(const Statement& statement, const TracedCall& call) {
  const uint32_t thread = statement.record.thread;
  CheckSizes(call);
  builder_.AddEntry(thread, call);
  has_unfinished_calls_ |= !call.returned;
  if (call.returned && !statement.returns_later) return builder_.AddResult(thread, call);
  open_calls_[thread].push_back(statement);
  if (statement.returns_later) threads_of_later_calls_[call.number] = thread;
}

void ProcessStatements::WriteReturn(uint64_t number) {
  const auto later = threads_of_later_calls_.extract(number);
  if (!later || CallOf(open_calls_[later.mapped()].back())->number != number) {
    throw Error("that call is not marked \"later\", has returned already, or has an open call inside it");
  }
  std::vector<Statement>& calls = open_calls_[later.mapped()];
  builder_.AddResult(later.mapped(), *CallOf(calls.back()));
  calls.pop_back();
}

// A replay would serve or compare the wrong number of bytes.
void ProcessStatements::CheckSizes(const TracedCall& call) {
  Step step = model_.Begin(call);
  const Effects effects = EffectsOf(call, step);
  for (const Transfer& transfer : call.transfers) {
    if (!call.succeeded() || transfer.slot != 0) continue;
    const std::optional<HostAccess> access = transfer.purpose == Purpose::kUpload     ? effects.upload
                                             : transfer.purpose == Purpose::kDownload ? effects.download
                                                                                      : std::nullopt;
    if (!access) continue;
    RequireSize(transfer, access->region.size());
    if (transfer.state == Transfer::State::kPending)
      late_sizes_[{call.number, transfer.purpose}] = access->region.size();
  }
  // The calls that a checkpoint makes up carry only the data that they need.
  if (call.succeeded() && !starts_late_) {
    RequireTransfer(call, Purpose::kUpload, effects.upload);
    RequireTransfer(call, Purpose::kDownload, effects.download);
  }
  if (!call.returned) return;
  model_.End(call, step);
  Model::Learn(call, step);
}

}  // namespace cltape::text
