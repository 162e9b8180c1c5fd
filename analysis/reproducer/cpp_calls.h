// The calls of a plan as C++ statements, and the variables that they use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/plan/plan.h"
#include "analysis/reproducer/cpp_folder.h"
#include "analysis/reproducer/cpp_syntax.h"
#include "language/kernel_signatures.h"

namespace cltape::cpp {

class Variables {
 public:
  // buffer3, or kernel2_blur if the first mention has that label.
  std::string Of(ObjectName object, const std::string& label = {});

  // host7. A mapping or SVM must be opened before it is mentioned.
  std::string Of(plan::Area area);
  std::string AddressOf(ObjectName memory);  // Of SVM, or of a buffer as kernels see it.
  std::string OfSyncPoint(ObjectName buffer, uint64_t point);
  void Open(plan::Area area, const std::string& name) { areas_[area] = name; }

  std::string Declare(const std::string& type, const std::string& name);

  // By type, in the order of their first mentions.
  const std::map<std::string, std::vector<std::string>>& declared() const { return declared_; }

 private:
  std::unordered_map<ObjectName, std::string> objects_;
  std::unordered_map<plan::Area, std::string> areas_;
  std::set<std::string> sync_points_;
  std::map<std::string, std::vector<std::string>> declared_;
};

class CallPrinter {
 public:
  CallPrinter(Folder& folder, Variables& variables) : folder_(folder), variables_(variables) {}

  // The call, after what prepares it. One that starts with "//" is a comment.
  std::vector<std::string> Statements(const plan::Call& call);

  // The variables that hold the distances between the rows and the slices of a mapped image.
  std::pair<std::string, std::string> Pitches(plan::Area area) const { return pitches_.at(area); }

 private:
  void PrepareCode(const plan::Call& call, std::vector<std::string>& statements);
  void PrepareHeaders(const plan::Call& call, std::vector<std::string>& statements);
  std::string Result(const plan::Call& call);
  std::string Argument(const plan::Call& call, size_t position);
  std::string Plain(const Value& value);
  std::string List(const CallRecord& call, const ParameterInfo& parameter, const Value& list);
  std::string Dispatch(const CallRecord& call, const Value& config);
  Constant BytesArgument(const CallRecord& call, const Value& value);
  const KernelParameter* ParameterOf(const CallRecord& call) const;

  Folder& folder_;
  Variables& variables_;
  std::unordered_map<ObjectName, std::string> programs_;  // The file of each.
  std::map<std::string, std::vector<KernelSignature>> files_;
  std::unordered_map<ObjectName, std::vector<KernelParameter>> kernels_;
  std::set<ObjectName> image_rows_are_slices_;  // 1D arrays.
  std::unordered_map<plan::Area, std::pair<std::string, std::string>> pitches_;
  std::map<Digest, std::string> header_folders_;
};

}  // namespace cltape::cpp
