// A layer that keeps a program from calling functions which are not in the table, and so would go past
// the recorder: their addresses are null, and only extensions that the table knows are listed.
#pragma once

#include <functional>
#include <string>

#include "cltape/layer.h"

namespace cltape {

class ExtensionFilter final : public Layer {
 public:
  // `on_hidden` is told of each function or extension, each time.
  ExtensionFilter(ICL10& next, std::function<void(const std::string& name)> on_hidden)
      : Layer(next), on_hidden_(std::move(on_hidden)) {}

  void Handle(Call& call) override;

 private:
  void HideSystemMemory(const Call& call);
  void FilterList(Call& call, bool with_versions);

  std::function<void(const std::string&)> on_hidden_;
};

}  // namespace cltape
