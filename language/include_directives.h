// Finds the #include directives of one build. The recorder follows them on disk, and a rerun through a trace.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cltape {

class IncludeDirectives {
 public:
  using Visit = std::function<void(const std::string& name, bool by_macro)>;

  explicit IncludeDirectives(std::string_view options = {});

  // Visits each name that the text can include, in order. `visit` may scan that file, whose macros then count.
  void Scan(std::string_view text, const Visit& visit);

  const std::vector<std::string>& folders() const { return folders_; }
  const std::vector<std::string>& forced() const { return forced_; }  // -include FILE
  const std::vector<std::string>& unresolved() const { return unresolved_; }

 private:
  bool FollowTarget(std::string_view target, const Visit& visit, int depth);

  std::vector<std::string> folders_;
  std::vector<std::string> forced_;
  std::vector<std::string> unresolved_;
  std::set<std::pair<std::string, std::string>> macros_;
};

}  // namespace cltape
