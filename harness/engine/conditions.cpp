#include "harness/engine/conditions.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/wording.h"

namespace samesink {
namespace {

/// What their effects are, with random names and values left out.
std::set<std::string> kinds_of_effect(const std::vector<Attempt>& attempts, const Vocabulary& vocabulary) {
  std::set<std::string> kinds;
  for (const Attempt& attempt : attempts) {
    for (const Event& event : attempt.events) {
      if (event.fate == Event::Fate::kDone && !event.effect.is_look()) {
        kinds.insert(vocabulary.glob_for(event.effect.label));
      }
    }
  }
  return kinds;
}

std::string why_not_warm(Player& player, const Scenario& clean, const CleanRun& cold) {
  const History warm = player.run(clean, {.reduced = Manner::Reduced::kByWarmth, .keeps_attempts = true}).history;
  WarmStarts starts;
  std::ranges::for_each(warm.attempts, [&](const Attempt& attempt) { starts.add(attempt.warm); });
  if (starts.made == 0) {
    return starts.obstacle.empty() ? "no command came twice in the same surroundings" : starts.obstacle;
  }
  if (const Differences differences = judge(warm, cold.first); !differences.empty()) {
    return fmt::format("a warm clean run ends otherwise ({})", summarise(differences.front()));
  }
  const std::set<std::string> expected = kinds_of_effect(cold.first.attempts, cold.vocabulary);
  std::vector<std::string> odd;
  std::ranges::set_symmetric_difference(expected, kinds_of_effect(warm.attempts, cold.vocabulary),
                                        std::back_inserter(odd));
  return odd.empty() || expected != kinds_of_effect(cold.second, cold.vocabulary)
             ? ""
             : fmt::format("warm and cold clean runs differ in `{}`", odd.front());
}

bool sinks_depend_on(const std::vector<std::string>& files, Machine& machine, const CleanRun& cold) {
  std::ignore = machine.perform(Garble{files});
  const auto garbled = std::make_shared<const Reading>(machine.read());
  return !compare(cold.first.reading, garbled).empty();
}

}  // namespace

Conditions try_conditions(Player& player, const Scenario& clean, const CleanRun& cold, const Spec& spec) {
  Conditions conditions;
  // What these read is not traced.
  const bool has_own_readers =
      spec.any_sink(&SinkType::Traits::runs_commands) ||
      std::ranges::any_of(spec.assertions, [](const Assertion& one) { return one.run.has_value(); });
  for (const Reduction& reduction : player.reductions()) {
    std::optional<Reduction> learnt =
        reduction.learn ? reduction.learn({cold.first.attempts, cold.second, cold.vocabulary}) : std::nullopt;
    if (learnt && (learnt->outside_sinks.empty() ||
                   (!has_own_readers && !sinks_depend_on(learnt->outside_sinks, player.machine(), cold)))) {
      conditions.learnt.emplace(reduction.name, std::move(*learnt));
    }
  }
  const bool could_start_warm = std::ranges::any_of(cold.first.attempts, &WarmStarts::possible, &Attempt::warm);
  for (const Reduction& reduction : player.reductions()) {
    if (std::string why = reduction.starts_warm && could_start_warm ? why_not_warm(player, clean, cold) : "";
        !why.empty()) {
      conditions.unmet.emplace(reduction.name, std::move(why));
    }
  }
  return conditions;
}

}  // namespace samesink
