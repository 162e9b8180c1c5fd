#include <cctype>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/text/text_calls.h"
#include "analysis/text/text_data.h"
#include "analysis/text/text_fields.h"
#include "analysis/text/text_process.h"
#include "analysis/text/text_values.h"
#include "analysis/text/trace_text.h"
#include "base/text/text.h"
#include "base/text/text_lines.h"
#include "cltape/error.h"
#include "trace/write/trace_builder.h"

namespace cltape::text {
namespace {

std::optional<Purpose> PurposeNamed(std::string_view word) {
  for (int i = 0; i <= static_cast<int>(kLastPurpose); ++i) {
    if (ToString(static_cast<Purpose>(i)) == word) return static_cast<Purpose>(i);
  }
  return std::nullopt;
}

// Each method starts on the line that it reads, and ends on the first line that is not its own.
class Importer {
 public:
  Importer(TextLines& lines, const std::string& path, const Readers& limit)
      : lines_(lines), path_(path), limit_(limit) {}

  void Run() {
    if (!Advance() || !line_.TakeWord("cltape") || !line_.TakeWord("text")) {
      throw Error("this is not a text trace, which starts with \"cltape text\"");
    }
    const uint64_t version = ParseInteger(line_.Word("a version"));
    if (version != 1 && version != 2) {
      throw Error(Format("this cltape reads versions 1 and 2 of the text, not {}", version));
    }
    Advance();
    if (!line_.TakeWord("trace")) line_.Fail("the line that starts with \"trace\"");
    header_ = ReadFields<TraceHeader>();
    header_.unevaluated_includes |= version == 1;  // It was made from a trace of format 1.0.
    builder_ = std::make_unique<TraceBuilder>(path_, header_, 0, limit_);
    while (!at_end_) ReadStatement();
    EndProcess();
    if (ending_) ending_->unchecked = std::move(unchecked_);
    if (!ending_ && !unchecked_.empty()) throw Error("unchecked bytes need an ending line");
    const bool looks_whole = ending_ ? ending_->signal == 0 && !ends_inside_call_ : all_exited_;
    if (incomplete_line_ != 0 && looks_whole) {
      throw ErrorAt(incomplete_line_,
                    "the trace was incomplete, and would now pass for whole; remove this line to allow that");
    }
    builder_->Finish(ending_);
  }

 private:
  // To the next line that is neither empty nor a comment.
  bool Advance() {
    line_.ExpectEnd();
    return Skip();
  }

  bool Skip() {
    do {
      at_end_ = !lines_.Next(text_);
      line_ = Line(text_);
    } while (!at_end_ && line_.AtEnd());
    return !at_end_;
  }

  template <typename Visit>
  void ReadFieldsWith(Visit visit) {
    FieldReader fields(line_, labels_);
    visit(fields);
    fields.Finish();
    Advance();
  }

  template <typename T>
  T ReadFields() {
    T read;
    ReadFieldsWith([&](FieldReader& fields) { VisitFields(fields, read); });
    return read;
  }

  void ReadStatement() {
    if (ending_) line_.Fail("nothing after the ending");
    if (line_.TakeWord("incomplete")) {
      incomplete_line_ = lines_.number();
      std::string reason;
      ReadFieldsWith([&](FieldReader& fields) { fields.Field("reason", reason); });
    } else if (line_.TakeWord("device")) {
      ReadDevice();
    } else if (line_.TakeWord("process")) {
      EndProcess();
      builder_->BeginProcess(ReadFields<ProcessInfo>());
      process_ = std::make_unique<ProcessStatements>(*builder_);
      ++processes_;
    } else if (line_.TakeWord("ending")) {
      ending_ = ReadFields<Ending>();
    } else if (!process_) {
      line_.Fail("device, process or ending");
    } else {
      ReadProcessStatement();
    }
  }

  void ReadProcessStatement() {
    if (line_.TakeWord("thread")) {
      const uint64_t thread = ParseInteger(line_.Word("a number"));
      if (thread == 0 || thread > UINT32_MAX) throw Error("threads count from 1, in 32 bits");
      thread_ = static_cast<uint32_t>(thread);
      Advance();
    } else if (line_.TakeWord("unchecked")) {
      unchecked_.push_back(ReadFields<Unchecked>());
      unchecked_.back().process = processes_ - 1;
    } else if (line_.TakeWord("checkpoint_end")) {
      ReadFieldsWith([&](FieldReader& fields) {
        uint64_t absent_calls = 0;
        fields.Field("absent_calls", absent_calls);
        process_->EndCheckpoint(absent_calls);
      });
    } else {
      Statement statement{.line = lines_.number(), .record = {.thread = thread_}};
      ReadRecord(statement);
      process_->Add(std::move(statement));
    }
  }

  void ReadRecord(Statement& statement) {
    auto& body = statement.record.body;
    const auto is = [&]<typename Body>(std::string_view keyword, const Body& /*unused*/) {
      if (!line_.TakeWord(keyword)) return false;
      body = ReadFields<Body>();
      return true;
    };
    if (line_.TakeWord("return")) {
      ReadFieldsWith([&](FieldReader& fields) {
        fields.Call("call", statement.returning_call);
        if (statement.returning_call == 0) throw Error("a return needs its call");
      });
    } else if (is("late_data", LateData())) {
      const std::optional<Purpose> purpose = PurposeNamed(line_.NextWord());
      if (!purpose) line_.Fail("the upload, download or snapshot of the late_data above");
      std::get<LateData>(body).transfer = ReadTransfer(*purpose);
    } else if (!is("callback_begin", CallbackBegin()) && !is("callback_end", CallbackEnd()) &&
               !is("device_times", DeviceTimes()) && !is("note", Note()) && !is("exit", Exit()) &&
               !is("checkpoint", Checkpoint())) {
      ReadWholeCall(statement, std::get<TracedCall>(body));
    }
  }

  void ReadWholeCall(Statement& statement, TracedCall& call) {
    const std::string_view word = line_.NextWord();
    const bool has_label = !word.empty() && std::isdigit(static_cast<uint8_t>(word[0])) != 0;
    if (!has_label && !word.starts_with("cl")) {
      line_.Fail(line_.Sees("|") || IsElementType(word) ? "a line such as source or upload above this data"
                                                        : "a call, or a keyword that can stand here");
    }
    call.number = labels_.Add(has_label ? ParseInteger(line_.Word({})) : 0);
    statement.size_is_next = ReadCall(line_, call);
    statement.returns_later = call.returned && line_.TakeWord("later");
    for (Advance();;) {
      const std::optional<Purpose> purpose = PurposeNamed(line_.NextWord());
      if (!call.returned && (purpose || line_.NextWord() == "description"))
        throw Error("an unfinished call has no data");
      if (purpose) {
        call.transfers.push_back(ReadTransfer(*purpose));
      } else if (line_.TakeWord("time")) {
        ReadFieldsWith([&](FieldReader& fields) {
          fields.Field("entry", call.entry_time);
          fields.Field("result", call.result_time);
        });
      } else if (line_.TakeWord("place")) {
        ReadFieldsWith([&](FieldReader& fields) { fields.Field("frames", call.place); });
      } else if (line_.TakeWord("description")) {
        call.descriptions.push_back(ReadDescription());
      } else {
        return;
      }
    }
  }

  Description::Fact ReadFact() {
    const uint64_t query = ReadNumber(line_);
    if (query > UINT32_MAX) throw Error("a query has 32 bits");
    line_.Expect("=");
    return {static_cast<cl_uint>(query), ReadValue(line_)};
  }

  Description ReadDescription() {
    Description description{ReadValue(line_).object};
    if (!description.object) throw Error("a description needs its object");
    while (Advance() && line_.TakeWord("fact")) description.facts.push_back(ReadFact());
    return description;
  }

  void ReadDevice() {
    auto device = ReadFields<DeviceInfo>();
    for (; line_.TakeWord("fact"); Advance()) {
      const Description::Fact fact = ReadFact();
      if (fact.answer.type != Value::Type::kBytes) throw Error("a device's fact is bytes with a type, as in uint{1}");
      if (!device.answers.emplace(fact.query, fact.answer.bytes).second) throw Error("this fact is given twice");
    }
    builder_->Add(device);
  }

  Transfer ReadTransfer(Purpose purpose) {
    Transfer transfer{.purpose = purpose};
    uint64_t size = 0;
    line_.Word({});
    ReadFieldsWith([&](FieldReader& fields) {
      VisitFields(fields, transfer);
      if (transfer.state != Transfer::State::kStored) fields.Field("size", size);
    });
    while (line_.TakeWord("included_by")) transfer.included_by.push_back(ReadFields<Inclusion>());
    transfer.data = ReadData(transfer, transfer.relocations, &transfer.feeds);
    if (transfer.data.size == 0) transfer.data.size = size;
    if (!line_.TakeWord("baseline")) return transfer;
    const bool same = line_.TakeWord("same");
    Advance();
    const uint64_t first_line = lines_.number();
    const Data baseline = ReadData(transfer, transfer.baseline_relocations, nullptr);
    if (same && baseline.size != 0) throw ErrorAt(first_line, "a baseline that is the same has no data of its own");
    transfer.baseline = same ? transfer.data : baseline;
    return transfer;
  }

  Data ReadData(const Transfer& transfer, std::vector<Relocation>& relocations, std::vector<Feed>* feeds) {
    DataLines data(*builder_, header_.no_data, shared_.For(transfer));
    for (;;) {
      if (data.Read(line_)) {
        Skip();
      } else if (line_.TakeWord("relocation")) {
        relocations.push_back(ReadFields<Relocation>());
      } else if (feeds != nullptr && line_.TakeWord("feed")) {
        feeds->push_back(ReadFields<Feed>());
      } else {
        RefuseStrayData();
        return data.Take();
      }
    }
  }

  // Otherwise a misspelled type would first show as data of the wrong size, in the line of the call.
  void RefuseStrayData() {
    Line rest = line_;
    const std::string_view word = rest.NextWord();
    if (at_end_ || word == "thread") return;
    rest.Take(word);
    const std::string_view second = rest.NextWord();
    if (word.empty() || (!second.empty() && std::isalpha(static_cast<uint8_t>(second[0])) == 0)) {
      line_.Fail("data, which starts with \"|\", a quote, or a type such as float or hex");
    }
  }

  void EndProcess() {
    if (!process_) return;
    process_->Finish();
    all_exited_ &= process_->exited();
    ends_inside_call_ |= !process_->exited() && process_->has_unfinished_calls();
    labels_ = {};
    thread_ = 1;
  }

  TextLines& lines_;
  SharedBefore shared_;
  const std::string& path_;
  Readers limit_;
  std::string text_;
  Line line_{{}};
  bool at_end_ = false;

  TraceHeader header_;
  std::unique_ptr<TraceBuilder> builder_;
  std::optional<Ending> ending_;
  std::vector<Unchecked> unchecked_;
  uint64_t incomplete_line_ = 0;
  bool all_exited_ = true;
  bool ends_inside_call_ = false;

  uint32_t processes_ = 0;
  std::unique_ptr<ProcessStatements> process_;
  CallLabels labels_;
  uint32_t thread_ = 1;
};

}  // namespace
}  // namespace cltape::text

void cltape::ReadTraceText(std::istream& in, const std::string& name, const std::string& path, const Readers& limit) {
  TextLines lines(in);
  try {
    text::Importer(lines, path, limit).Run();
  } catch (const FileError&) {
    throw;
  } catch (const text::ErrorAt& error) {
    throw Error(Format("{}, line {}: {}", name, error.line(), error.what()));
  } catch (const Error& error) {
    throw Error(Format("{}, line {}: {}", name, lines.number(), error.what()));
  }
}
