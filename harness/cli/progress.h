#pragma once

#include <chrono>

#include "harness/engine/jobs.h"
#include "reports/render.h"

namespace samesink {

[[nodiscard]] TerminalStyle style_for(int fd);

/// Shows on standard error how far a check has come: one overwritten line on a terminal, and elsewhere a plain line
/// now and then, so that a CI job is not taken for hung.
class ProgressLine {
 public:
  /// How the check was asked for, to say how a long one could be shortened.
  struct Command {
    std::string text;
    bool is_quick = false;
    bool is_shard = false;
  };

  explicit ProgressLine(Command command);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const Headway& headway);
  /// Says that a finding has been confirmed and saved. The report tells all of it at the end.
  void announce(const Finding& finding) const;

 private:
  void advise(double seconds) const;

  const Command command_;
  bool overwrites_;
  bool has_advised_ = false;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
};

}  // namespace samesink
