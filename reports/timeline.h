#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "reports/report.h"

namespace samesink {

/// A line of a timeline: something that one attempt did, or how it ended. Its text is printable.
struct Moment {
  std::size_t lane = 0;  ///< Indexes `Scene::lanes`.
  std::string label;
  std::string fault;
  std::size_t repeats = 1;  ///< The same effect, with nothing between.
  bool is_effect = true;
};

/// The attempts of one step, or of steps that ran at the same time, side by side.
struct Scene {
  std::vector<const AttemptRecord*> lanes;
  std::vector<Moment> moments;  ///< In the order that they happened.
};

[[nodiscard]] std::vector<Scene> timeline_of(const Finding& finding);

}  // namespace samesink
