#pragma once

#include <map>
#include <string>
#include <vector>

#include "scenarios/action.h"
#include "scenarios/labels.h"

namespace samesink {

/// One way in which a fault could strike an attempt.
struct Candidate {
  Injection injection;
  std::size_t event = 0;  ///< Its place among the attempt's events.
  /// Beside an effect that publishes, or the first or last effect of its kind.
  bool core = false;
  /// For one that is before a look: the moment after the last effect before that, or else the run's first. Threads and
  /// pipes may order their looks otherwise in the next run, and this one still comes.
  std::optional<Point> instead;

  [[nodiscard]] When when() const { return injection.points.front().when; }
  /// How many of the attempt's events are over when it strikes.
  [[nodiscard]] std::size_t place() const { return event + (when() == When::kBefore ? 0 : 1); }
};

/// Every point of a fault among the events of one attempt, in order. For a race, every place for its first switch.
[[nodiscard]] std::vector<Candidate> candidates_of(Fault fault, const std::vector<Effect>& events,
                                                   const Vocabulary& vocabulary);

/// Turns places in a list of events into points that find them again in another run.
class PointNamer {
 public:
  /// `labels` are those of the events that the fault can strike, in order. With `exactly`, a label that is the same in
  /// every run stands for itself alone, numbers and all.
  PointNamer(const Vocabulary& vocabulary, std::vector<std::string> labels, bool exactly = false);

  [[nodiscard]] Point point_at(std::size_t index, When when);

 private:
  const Vocabulary& vocabulary_;
  std::vector<std::string> labels_;
  bool exactly_;
  std::map<std::string, std::vector<std::size_t>> matches_;
};

}  // namespace samesink
