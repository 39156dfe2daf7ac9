#include "harness/search/census.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "harness/machine/tracer/tracer.h"
#include "harness/trial/failure.h"

namespace samesink {
namespace {

using Clock = std::chrono::steady_clock;

std::shared_ptr<const Observation> clean_run(Player& player, Reuse reuse, Sight sight,
                                             std::vector<AttemptLog>& attempts) {
  const Setting& setting = player.lane().setting();
  const PipelineSpec& pipeline = setting.spec.pipeline;
  log::info("a clean run");
  std::shared_ptr<const Observation> observed;
  std::ignore =
      player.run(clean_scenario(setting.data),
                 {.reuse = reuse, .options = {.impatient = true, .sight = sight, .log = &attempts}}, observed);
  if (!observed) {
    // The first failure names the cause; a retry often fails only on what it left.
    const auto first = std::find_if(attempts.rbegin(), attempts.rend(), [](const auto& log) { return !log.is_retry; });
    const bool settles = first->move.kind == Move::Kind::kSettle;
    const std::string batch = setting.data->batches() > 1 ? fmt::format(" of batch {}", first->move.step + 1) : "";
    throw failure_of(settles ? "settle, after the clean run," : "the clean run" + batch,
                     settles ? *pipeline.settle : pipeline.run, first->performance, setting.spec);
  }
  return observed;
}

void require_readable(const Observation& clean) {
  for (const Observation::Part& part : clean.parts) {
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
    if (broken.note.starts_with(kQueryFails)) {
      throw UserError(fmt::format("the assertion \"{}\" cannot be checked: {}", broken.table, broken.note));
    }
  }
}

std::vector<std::string> labels_of(const std::vector<AttemptLog>& attempts) {
  std::vector<std::string> labels;
  for (const AttemptLog& attempt : attempts) {
    for (const Event& event : attempt.performance.events) {
      labels.push_back(event.effect.label);
    }
  }
  return labels;
}

template <typename Test>
bool any_effect(const std::vector<AttemptLog>& attempts, const Test& test) {
  return std::ranges::any_of(attempts, [&](const AttemptLog& attempt) {
    return std::ranges::any_of(attempt.performance.events, test, &Event::effect);
  });
}

Sensitivities sensitivities_of(Lane& lane, const std::vector<AttemptLog>& attempts) {
  const std::vector<bool> found = lane.setting().project.mentions({"rowid", "samesink_attempt", "-journal", "-wal"});
  return {.row_ids = found[0],
          .attempt_number = found[1],
          .database_bytes = found[2] || found[3] || handles_database_files(lane, attempts)};
}

std::size_t total_rows(const Observation& observation) {
  std::size_t rows = 0;
  std::ranges::for_each(count_rows(observation), [&](const TableCount& table) { rows += table.rows; });
  return rows;
}

std::vector<Note> find_vacuity(Lane& lane, const Observation& start, const Census& census) {
  const Spec& spec = lane.setting().spec;
  std::vector<Note> doubts;
  const std::vector<Difference> changes = compare(start, *census.clean);
  if (total_rows(start) + total_rows(*census.clean) == 0 ||
      std::ranges::all_of(changes, [](const Difference& change) { return change.symptom == Symptom::kAssertion; })) {
    doubts.push_back({"the clean run changed no sink, so there is nothing to compare",
                      "check each sink's path or variable against what `samesink trace` shows"});
  }
  for (std::size_t index = 0; index < spec.sources.size() && why_tracing_is_forbidden().empty(); ++index) {
    const SourceSpec& source = spec.sources[index];
    const std::string place = lane.layout().name_of(std::filesystem::weakly_canonical(lane.courier().place_of(index)));
    const auto takes_it = [&](const Effect& effect) {
      const bool is_delivery =
          source.mode != SourceMode::kFiles ? effect.path == place : effect.path.find("batch-") != std::string::npos;
      const bool moved =
          (effect.op == Op::kRename || effect.op == Op::kLink) && (is_delivery || is_within(place, effect.path));
      return moved || (is_delivery && effect.op == Op::kRead);
    };
    if (source.mode != SourceMode::kStdin && source.mode != SourceMode::kTable &&
        !any_effect(census.attempts, takes_it)) {
      doubts.push_back({fmt::format("the clean run never opened its delivery in {}, so no fault could reach it", place),
                        "have the pipeline read that path, or $SAMESINK_INPUT; if it reads by an absolute path, add: "
                        "[workspace] mount = true"});
    }
  }
  return doubts;
}

std::string why_serial(Lane& lane, const std::set<std::string>& from_setup, const std::vector<AttemptLog>& first,
                       const std::vector<AttemptLog>& second) {
  const Spec& spec = lane.setting().spec;
  if (spec.any_sink(&SinkType::Traits::external) || !spec.workspace.connect.empty()) {
    return "the pipeline uses a store outside the workspace";
  }
  if (std::ranges::any_of(first, [](const AttemptLog& attempt) { return attempt.performance.takes_port; })) {
    return "the pipeline listens on a fixed port";
  }
  for (const std::string& stray : lane.paths().strays()) {
    const auto changes_it = [&](const Effect& effect) {
      return !effect.is_look() && (effect.path == stray || effect.target == stray);
    };
    if (from_setup.contains(stray) || (any_effect(first, changes_it) && any_effect(second, changes_it))) {
      return "the pipeline uses the fixed name " + stray;
    }
  }
  return {};
}

}  // namespace

bool handles_database_files(Lane& lane, const std::vector<AttemptLog>& attempts) {
  bool handles_files = any_effect(attempts, [&](const Effect& effect) {
    return (effect.op == Op::kRename || effect.op == Op::kLink) && lane.recovery_for(effect) != nullptr;
  });
  for (const AttemptLog& attempt : attempts) {
    for (const std::string& copied : attempt.performance.copied) {
      handles_files = handles_files || std::ranges::any_of(lane.setting().spec.sinks, [&](const auto& sink) {
                        return sink->traits().sql && sink->owns(lane.layout().name_of(copied));
                      });
    }
  }
  return handles_files;
}

std::shared_ptr<const Observation> watch_clean_run(Player& player, std::vector<AttemptLog>& attempts) {
  return clean_run(player, Reuse::kNothing, Sight::kLooks, attempts);
}

Census take_census(Player& player, bool prune) {
  Lane& lane = player.lane();
  Setting& setting = lane.setting();
  std::set<std::string> from_setup;
  for (const auto& [path, entry] : lane.start()->files) {
    from_setup.insert(path);
  }
  const Observation start = lane.observe();
  Census census;
  census.clean = watch_clean_run(player, census.attempts);
  census.first_ended = Clock::now();
  require_readable(*census.clean);
  census.doubts = find_vacuity(lane, start, census);
  if (!census.doubts.empty()) {
    return census;
  }
  setting.sensitivities =
      why_tracing_is_forbidden().empty() ? sensitivities_of(lane, census.attempts) : Sensitivities{};
  player.adopt_reference(clean_scenario(setting.data), census.clean);

  std::vector<AttemptLog> again;
  const auto second = clean_run(player, prune ? Reuse::kAll : Reuse::kNothing, Sight::kLooks, again);
  if (const std::vector<Difference> differences = compare(*census.clean, *second); !differences.empty()) {
    census.doubts.push_back(explain_instability(differences, setting.spec));
  }
  census.vocabulary = Vocabulary(labels_of(census.attempts), labels_of(again));
  census.why_serial = why_serial(lane, from_setup, census.attempts, again);
  for (const AttemptLog& attempt : census.attempts) {
    census.programs.insert(attempt.performance.programs.begin(), attempt.performance.programs.end());
  }
  return census;
}

std::optional<Note> check_clean_run_again(Player& player, const Census& census) {
  pause_for(std::max<Clock::duration>(census.first_ended + kOverASecond - Clock::now(), {}));
  std::vector<AttemptLog> attempts;
  const std::vector<Difference> differences =
      compare(*census.clean, *clean_run(player, Reuse::kNothing, Sight::kGuard, attempts));
  return differences.empty() ? std::nullopt
                             : std::optional(explain_instability(differences, player.lane().setting().spec));
}

std::vector<std::string> globs_to_ignore(const Difference& difference, const Spec& spec) {
  const bool is_sql = spec.sink(difference.sink).traits().sql;
  const std::string table = is_sql ? glob_escape(difference.table) : family_of(difference.table);
  const bool nameless = difference.table.empty() || difference.table == ".";
  std::vector<std::string> globs;
  globs.reserve(difference.confined_to.size());
  for (const std::string& column : difference.confined_to) {
    globs.push_back((nameless ? "" : table + ".") + glob_escape(column));
  }
  return globs.empty() ? std::vector{table} : globs;
}

std::string lines_to_ignore(const std::vector<Difference>& differences, const Spec& spec) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> lists;
  for (const Difference& difference : differences) {
    if (difference.symptom == Symptom::kAssertion || difference.symptom == Symptom::kStuck) {
      continue;
    }
    const CompareRules& rules = spec.sink(difference.sink).spec().rules;
    const bool by_column = !difference.confined_to.empty();
    std::vector<std::string>& list =
        lists.try_emplace({difference.sink, by_column ? "ignore" : "exclude"}, by_column ? rules.ignore : rules.exclude)
            .first->second;
    for (const std::string& glob : globs_to_ignore(difference, spec)) {
      if (std::ranges::count(list, glob) == 0) {
        list.push_back(glob);
      }
    }
  }
  std::vector<std::string> lines;
  for (auto& [place, globs] : lists) {
    std::ranges::transform(globs, globs.begin(), [](const std::string& glob) { return toml_quote(valid_utf8(glob)); });
    lines.push_back(fmt::format("{} = [{}]  # under [sinks.{}]", place.second, join(globs, ", "), place.first));
  }
  return join(lines, "\n");
}

Note explain_instability(const std::vector<Difference>& differences, const Spec& spec) {
  const Difference& first = differences.front();
  const std::string columns = first.confined_to.empty() ? "" : fmt::format(" ({})", join(first.confined_to, ", "));
  return {
      fmt::format("two clean runs differ in {}{}, so a fault's difference would prove nothing", table_of(first),
                  columns),
      "if that is a timestamp or a random id, leave it out of the comparison:\n" + lines_to_ignore(differences, spec)};
}

}  // namespace samesink
