// Source and bulk data in a text trace:
//
//   | kernel void k() {}
//   "no line break after this"
//   float 1 2 3 4
//   repeat 1024 hex 00
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>

#include "analysis/text/text_syntax.h"
#include "cltape/trace_reader.h"
#include "trace/write/trace_builder.h"

namespace cltape::text {

void WriteTextLines(std::string_view text, std::ostream& out);

// Each command on shared memory has all of it, and most of that is as before. So its text refers to the object's latest
// such data.
class SharedBefore {
 public:
  // Null for a transfer of another kind.
  Data* For(const Transfer& transfer) {
    const bool shared =
        transfer.slot != 0 && (transfer.purpose == Purpose::kUpload || transfer.purpose == Purpose::kDownload);
    return shared ? &latest_[transfer.object] : nullptr;
  }

 private:
  std::map<ObjectName, Data> latest_;
};

// `maybe_text` asks for lines of text, if the bytes look like that.
void WriteData(const TraceReader& trace, const Data& data, bool maybe_text, Data* before, std::ostream& out);

// Collects the lines of one piece of data, and stores its chunks as they fill.
class DataLines {
 public:
  DataLines(TraceBuilder& builder, bool no_data, Data* before)
      : builder_(builder), no_data_(no_data), before_(before) {}

  // False if it is not a line of data.
  bool Read(Line& line);

  // Starts afresh.
  Data Take();

 private:
  void Append(std::string_view bytes);
  void ReadHash(Line& line);
  void ReadAsBefore(Line& line);

  TraceBuilder& builder_;
  bool no_data_;
  Data* before_;
  Data data_;
  std::string unstored_;
};

}  // namespace cltape::text
