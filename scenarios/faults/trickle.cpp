#include <array>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

// In the order of `Deliver::Cut`.
constexpr std::array kCutNames = {"first", "last", "end"};
constexpr std::array kCutPlaces = {"the middle of its first record", "the middle of its last record",
                                   "just before the end of its last record"};

std::optional<int> read_cut(const TomlTable& step) {
  const std::string name = step.choice("trickle", {kCutNames.begin(), kCutNames.end()}).value();
  return static_cast<int>(std::ranges::find(kCutNames, name) - kCutNames.begin());
}

std::string why_it_cannot_be_cut(const Scenario& scenario, std::size_t step, int /*value*/) {
  return delivers_in_turn(scenario, step) ? "" : "needs a delivery of its own";
}

void deliver_in_two_parts(std::vector<Move>& moves, std::size_t step, int value) {
  const auto delivery = delivery_of_step(moves, step);
  delivery->part = Deliver::Part::kCut;
  delivery->cut = static_cast<Deliver::Cut>(value);
  moves.insert(delivery + 1, {{.kind = Move::Kind::kTry, .step = step},
                              {.kind = Move::Kind::kDeliver, .step = step, .part = Deliver::Part::kRest}});
}

AtStep::Lines tell_cut(int value) {
  return {.at_delivery = std::string("at first that delivery lands only up to ") + kCutPlaces.at(value)};
}

}  // namespace

FaultType trickle_fault() {
  return {.name = "trickle",
          .needs_records = true,
          .why_skipped = why_no_log,
          .scheduling = at_each_step<Fault::kTrickle, kCutNames.size()>(),
          .at_step = AtStep{.read = read_cut,
                            .write = [](int value) { return toml_quote(kCutNames.at(value)); },
                            .why_misplaced = why_it_cannot_be_cut,
                            .rearrange = deliver_in_two_parts,
                            .tell = tell_cut}};
}

}  // namespace samesink
