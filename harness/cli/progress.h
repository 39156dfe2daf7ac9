#pragma once

#include <chrono>

#include "harness/search/options.h"

namespace samesink {

/// Whether it takes escape sequences.
[[nodiscard]] bool is_capable_terminal(int fd);

/// Shows on standard error how far a check has come: one overwritten line on a terminal, and elsewhere a plain line
/// now and then, so that a CI job is not taken for hung.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const Headway& headway);

 private:
  bool overwrites_;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
};

}  // namespace samesink
