#pragma once

#include <string>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// Where a run prints. Writing never blocks it, and only the end is kept.
class Output {
 public:
  Output();

  [[nodiscard]] int fd() const { return file_.get(); }
  /// Gives back the memory of all but the end. Call it often.
  void trim() const;
  [[nodiscard]] std::string tail() const;

 private:
  UniqueFd file_;
};

}  // namespace samesink
