#include "harness/engine/clean_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "adapters/base/text.h"
#include "harness/engine/instability.h"

namespace samesink {
namespace {

void require_readable(const Reading& clean) {
  for (const Reading::Part& part : clean.parts) {
    for (const auto& [table, reason] : part.snapshot.unreadable) {
      if (table.empty() || !any_glob_matches(part.rules.exclude, table)) {
        throw UserError(
            fmt::format("{} cannot be read after the clean run: {}", table_of({.sink = part.sink, .table = table}),
                        reason),
            fmt::format("check [sinks.{}] in the spec{}", part.sink, table.empty() ? "" : ", or exclude that table"));
      }
    }
  }
  for (const Difference& broken : clean.broken_assertions) {
    if (broken.symptom == Symptom::kAssertion && broken.note.starts_with(kQueryFails)) {
      throw UserError(fmt::format("the assertion \"{}\" cannot be checked: {}", broken.table, broken.note));
    }
  }
}

std::vector<std::string> labels_of(const History& history) {
  std::vector<std::string> labels;
  for (const Attempt& attempt : history.attempts) {
    std::ranges::transform(attempt.events, std::back_inserter(labels),
                           [](const Event& event) { return event.effect.label; });
  }
  return labels;
}

std::size_t total_rows(const Reading& reading) {
  std::size_t rows = 0;
  std::ranges::for_each(count_rows(reading), [&](const TableCount& table) { rows += table.rows; });
  return rows;
}

/// For each source whose deliveries no run opened or moved, one of those.
std::map<std::size_t, std::string> deliveries_not_taken(const History& history) {
  std::map<std::size_t, std::string> left;
  std::set<std::size_t> taken;
  std::vector<std::pair<std::size_t, std::string>> offered;
  for (const Attempt& attempt : history.attempts) {
    offered.insert(offered.end(), attempt.offered.begin(), attempt.offered.end());
    for (const auto& offer : offered) {
      const auto takes_it = [&](const Effect& effect) {
        const bool moves = effect.op == Op::kRename || effect.op == Op::kLink;
        return moves ? is_within(offer.second, effect.path) : effect.op == Op::kRead && effect.path == offer.second;
      };
      left.insert(offer);
      if (!taken.contains(offer.first) && std::ranges::any_of(attempt.events, takes_it, &Event::effect)) {
        taken.insert(offer.first);
      }
    }
  }
  std::erase_if(left, [&](const auto& offer) { return taken.contains(offer.first); });
  return left;
}

std::vector<Note> reasons_why_nothing_shows(const std::shared_ptr<const Reading>& start, const History& clean,
                                            bool traced) {
  std::vector<Note> doubts;
  const auto is_assertion = [](const Difference& change) { return change.symptom >= Symptom::kAssertion; };
  if (total_rows(*start) + total_rows(*clean.reading) == 0 ||
      std::ranges::all_of(compare(start, clean.reading), is_assertion)) {
    doubts.push_back({"the clean run changed no sink, so there is nothing to compare",
                      "check each sink's path or variable against what `samesink trace` shows; if deletes undo all "
                      "the rest, add a record that stays"});
  }
  for (const auto& [source, file] : traced ? deliveries_not_taken(clean) : std::map<std::size_t, std::string>{}) {
    doubts.push_back({fmt::format("the clean run never opened its delivery in {}, so no fault could reach it", file),
                      "have the pipeline read that path, or $SAMESINK_INPUT; if it reads by an absolute path, add: "
                      "[workspace] mount = true"});
  }
  return doubts;
}

/// Whether a consumer goes by its group's offsets, and is stopped before it has committed any.
bool commits_too_rarely(const History& history) {
  bool asks = false;
  for (const Attempt& attempt : history.attempts) {
    for (const Event& event : attempt.events) {
      if (event.effect.acknowledges && !event.effect.is_look() && attempt.move.kind != Move::Kind::kStop) {
        return false;
      }
      asks = asks || (event.effect.acknowledges && event.effect.is_look() && event.effect.in_group);
    }
  }
  return asks;
}

/// What is in both runs is no random name, so two workers would want the same one.
std::string why_serial(const History& first, const History& second) {
  std::set<std::string> used;
  for (const Attempt& attempt : first.attempts) {
    used.insert(attempt.exclusive.begin(), attempt.exclusive.end());
  }
  for (const Attempt& attempt : second.attempts) {
    if (const auto same = std::ranges::find_first_of(attempt.exclusive, used); same != attempt.exclusive.end()) {
      return "the pipeline uses " + *same;
    }
  }
  return {};
}

}  // namespace

History watch_clean_run(Player& player, const Scenario& clean, const Manner& manner) {
  History history = player.run(clean, manner).history;
  if (!history.reading) {
    // The first failure names the cause; a retry often fails only on what it left.
    const auto first = std::find_if(history.attempts.rbegin(), history.attempts.rend(),
                                    [](const Attempt& attempt) { return !attempt.is_retry; });
    const std::string batch = clean.steps.size() > 1 ? fmt::format(" of batch {}", first->move.step + 1) : "";
    const std::string run = "the clean run" + (first->programs[0] == Program::kSettle ? "" : batch);
    throw CommandFails(
        first->programs[0] == Program::kPipeline ? run : fmt::format("{}, after {},", name_of(first->programs[0]), run),
        *first);
  }
  return history;
}

CleanRun make_clean_runs(Player& player, const Scenario& clean, const Spec& spec) {
  const MachineLimits& limits = player.machine().limits();
  player.machine().restore(nullptr);
  const auto start = std::make_shared<const Reading>(player.machine().read());
  const Manner unwaited{.reduced = Manner::Reduced::kWaitsOnly, .keeps_attempts = true};
  CleanRun made{.first = watch_clean_run(player, clean, limits.has_real_waits() ? kForReal : unwaited)};
  require_readable(*made.first.reading);
  player.note_warnings(*start, *made.first.reading);
  if ((spec.pipeline.service || spec.pipeline.until_idle) && commits_too_rarely(made.first)) {
    player.warn(
        "the consumer reads its group's offsets but commits none while it runs, so no fault can follow a commit on a "
        "timer; make pipeline.until_idle longer than auto.commit.interval.ms");
  }
  made.doubts = reasons_why_nothing_shows(start, made.first, limits.untraced.text.empty());
  if (!made.doubts.empty()) {
    return made;
  }
  player.adopt_reference(clean, made.first.reading);

  History second =
      player.run(clean, {.reduced = Manner::Reduced::kButCold, .keeps_attempts = true, .lead = kOverASecond}).history;
  const auto differs = [&] { return !second.reading || !compare(made.first.reading, second.reading).empty(); };
  if (!second.reading || (differs() && limits.has_real_waits())) {
    second = watch_clean_run(player, clean,
                             {.reduced = Manner::Reduced::kNot, .keeps_attempts = true, .lead = kOverASecond});
    made.needs_real_waits = !differs() && limits.has_real_waits();
  }
  if (differs()) {
    made.doubts.push_back(explain_instability(compare(made.first.reading, second.reading), spec));
  }
  made.vocabulary = Vocabulary(labels_of(made.first), labels_of(second));
  made.why_serial = limits.why_serial.empty() ? why_serial(made.first, second) : limits.why_serial;
  made.second = std::move(second.attempts);
  return made;
}

std::vector<TableCount> count_rows(const Reading& reading) {
  std::vector<TableCount> counts;
  for (const Reading::Part& part : reading.parts) {
    for (const auto& [name, table] : part.snapshot.tables) {
      if (!any_glob_matches(part.rules.exclude, name)) {
        counts.push_back({table_of({.sink = part.sink, .table = name}), table.size()});
      }
    }
  }
  return counts;
}

}  // namespace samesink
