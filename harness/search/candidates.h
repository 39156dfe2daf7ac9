#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/search/vocabulary.h"
#include "harness/trial/surveyor.h"

namespace samesink {

/// A point at which a fault could strike.
struct Candidate {
  Injection strike;
  std::string label;
  std::size_t sighting = 0;
  /// Equal for candidates that lead to the same trial from here on. Nothing if that is not known.
  std::optional<Digest> sameness;
  bool likely = false;  ///< Just after a commit or a rename, where most flaws show.
};

/// Turns places in a list of events into points that find them again in another run.
class PointNamer {
 public:
  /// `labels` are those of the events that the fault can strike, in order.
  PointNamer(const Vocabulary& vocabulary, std::vector<std::string> labels);

  [[nodiscard]] Point point_at(std::size_t index, When when);

 private:
  const Vocabulary& vocabulary_;
  std::vector<std::string> labels_;
  std::map<std::string, std::vector<std::size_t>> matches_;
};

/// What a survey must see for `fault`.
[[nodiscard]] Sight sight_for(Fault fault);

/// Every point of a fault in one attempt, in order. For a race, every place for its first switch.
[[nodiscard]] std::vector<Candidate> candidates_of(Fault fault, const Survey& survey, const Vocabulary& vocabulary,
                                                   Lane& lane);

}  // namespace samesink
