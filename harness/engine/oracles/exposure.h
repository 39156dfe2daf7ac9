#pragma once

#include <memory>
#include <vector>

#include "harness/engine/oracles/oracle.h"

namespace samesink {

/// Judges what readers could see in the course of one trial. Unlike the other oracles it follows the moves, since a
/// moment is right or wrong only beside the states before and after its step.
class Exposure {
 public:
  /// `start` is null if nothing is to be judged.
  explicit Exposure(std::shared_ptr<const Reading> start) : before_(std::move(start)) {}

  void add(const std::vector<Glimpse>& glimpses);
  /// More than one delivery, or part of one, may rightly be published before the next success.
  void allow_steps_between() { is_lenient_ = true; }
  /// A step's attempt has succeeded, and the latest glimpse is what it leaves.
  void end_step();

  /// The first for each table and assertion.
  [[nodiscard]] const Differences& found() const { return found_; }

 private:
  void note(Difference difference, const Glimpse& glimpse, std::size_t number);

  std::shared_ptr<const Reading> before_;
  std::vector<Glimpse> during_;
  std::size_t glimpses_ = 0;  ///< So far, with those.
  bool is_lenient_ = false;
  Differences found_;
};

}  // namespace samesink
