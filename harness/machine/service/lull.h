#pragma once

#include <chrono>
#include <set>
#include <string>

#include "harness/engine/history.h"

namespace samesink {

/// How long one service has done nothing new, within one step.
class Lull {
 public:
  /// What an event shows of a service's work.
  enum class Sign {
    kRoutine,   ///< A look, or a file that is in no sink: a log, a heartbeat.
    kRepeated,  ///< A change to a sink like one before it. Only the sink can tell a row from a heartbeat.
    kNew,
  };

  [[nodiscard]] Sign note(const Event& event);
  /// Time spent computing counts for less, so that slow work is not quiet.
  void pass(std::chrono::nanoseconds time, bool at_rest) { length_ += at_rest ? time : time / 8; }
  void end();

  [[nodiscard]] std::chrono::nanoseconds length() const { return length_; }
  /// How many of the latest events are like earlier ones in this lull.
  [[nodiscard]] std::size_t repeats() const { return repeats_; }

 private:
  std::set<std::string> changes_;  ///< Families of labels, since the step began.
  std::set<std::string> polling_;  ///< And since the lull began.
  std::size_t repeats_ = 0;
  std::chrono::nanoseconds length_{};
};

}  // namespace samesink
