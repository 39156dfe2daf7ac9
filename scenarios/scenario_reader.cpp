#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/inline_records.h"
#include "scenarios/scenario_file.h"

namespace samesink {
namespace {

Point read_point(Fault fault, const TomlTable& table) {
  std::vector<std::string> known = {"nth", "attempt", "second"};
  const AtPoint& at_point = at_point_of(fault);
  if (!at_point.code_key.empty()) {
    known.push_back(at_point.code_key);
  }
  std::vector<std::string> moments;
  std::vector<Point> points;
  for (const auto& [key, when] : at_point.moments) {
    moments.push_back(key);
    if (table.has(key)) {
      points.push_back(
          {when, table.required_string(key), static_cast<std::size_t>(table.integer("nth", 1).value_or(0))});
    }
  }
  known.insert(known.end(), moments.begin(), moments.end());
  table.allow_only(known);
  if (points.size() != 1) {
    throw UserError(table.location(), fmt::format("{} needs exactly one of: {}", name_of(fault), join(moments, ", ")),
                    "its value is a glob over the labels that `samesink trace` prints");
  }
  return points.front();
}

int read_code(Fault fault, const TomlTable& table) {
  const AtPoint& at_point = at_point_of(fault);
  return at_point.code_key.empty() ? 0 : at_point.read_code(table);
}

/// Injections take attempts in the file's order, unless they say which.
std::vector<Injection> read_strikes(const TomlTable& step) {
  std::multimap<std::pair<std::int64_t, bool>, Injection> by_attempt;
  std::int64_t attempts = 0;
  for (const std::string& key : step.keys()) {
    const std::optional<Fault> fault = fault_named(key);
    if (!fault || !strikes_at_point(*fault)) {
      continue;
    }
    Injection* race = nullptr;
    for (const TomlTable& table : step.tables(key)) {
      const Point point = read_point(*fault, table);
      if (race != nullptr && !table.has("attempt")) {
        race->points.push_back(point);
        continue;
      }
      const bool joins = table.boolean("second").value_or(false);
      attempts += joins ? 0 : 1;
      const std::pair place(table.integer("attempt", 1).value_or(attempts), joins);
      Injection& injection =
          by_attempt.emplace(place, Injection{*fault, {point}, read_code(*fault, table), joins})->second;
      race = is_race(*fault) && at_point_of(*fault).switches_back ? &injection : nullptr;
    }
  }
  std::vector<Injection> injections;
  attempts = 0;
  for (const auto& [place, injection] : by_attempt) {
    attempts += injection.joins ? 0 : 1;
    if (place.first != attempts) {
      throw UserError(step.location(), "this step's faults must take attempts 1, 2, ... with one each",
                      "to strike an attempt twice, give its later fault second = true");
    }
    injections.push_back(injection);
  }
  return injections;
}

std::map<Fault, int> read_step_faults(const TomlTable& step) {
  std::map<Fault, int> faults;
  for (const Fault fault : all_faults()) {
    const FaultType& type = type_of(fault);
    if (const std::optional<int> value =
            type.at_step && step.has(type.name) ? type.at_step->read(step) : std::nullopt) {
      faults[fault] = *value;
    }
  }
  return faults;
}

void add_records(const TomlTable& table, const std::string& key, const Dataset& data, std::size_t input,
                 RecordIds& ids) {
  for (const std::int64_t position : table.integers(key, 1)) {
    const std::optional<RecordId> id = data.find(input, static_cast<std::uint32_t>(position));
    if (!id) {
      table.fail(key, fmt::format("names record {}, which the source does not have", position),
                 fmt::format("it has {}, counted from 1", plural(data.inputs()[input].records.size(), "record")));
    }
    ids.push_back(*id);
  }
}

RecordIds read_records(const TomlTable& step, const Dataset& data) {
  std::vector<std::string> names(data.inputs().size());
  std::ranges::transform(data.inputs(), names.begin(), &Input::name);
  RecordIds ids;
  if (names.empty()) {
    step.fail("records", "cannot be delivered: the spec has no [source]");
  }
  if (step.holds_table("records")) {
    const TomlTable by_source = *step.table("records");
    by_source.allow_only(names);
    for (std::size_t input = 0; input < names.size(); ++input) {
      add_records(by_source, names[input], data, input, ids);
    }
  } else if (names.size() == 1) {
    add_records(step, "records", data, 0, ids);
  } else {
    step.fail("records", "must name its sources", fmt::format("write records = {{ {} = [1, 2] }}", names.front()));
  }
  return ids;
}

Step read_step(const TomlTable& table, const Scenario& so_far) {
  std::vector<std::string> known = {"batch", "records", "rerun", "evict", "clock"};
  for (const Fault fault : all_faults()) {
    if (strikes_at_point(fault) || type_of(fault).at_step) {
      known.push_back(name_of(fault));
    }
  }
  table.allow_only(known);
  const Dataset& data = *so_far.data;
  const std::uint32_t previous = so_far.steps.empty() ? 0 : so_far.steps.back().batch;
  Step step{.rerun = table.boolean("rerun").value_or(false),
            .evict = table.boolean("evict").value_or(false),
            .clock = table.boolean("clock").value_or(false),
            .injections = read_strikes(table),
            .step_faults = read_step_faults(table)};
  step.batch = static_cast<std::uint32_t>(table.integer("batch", 1).value_or(step.rerun ? previous : previous + 1));
  if (step.rerun) {
    if (table.has("records") || step.batch != previous) {
      table.fail("rerun", "repeats the step before it, so it takes no other batch and no records");
    }
  } else if (table.has("records")) {
    step.records = read_records(table, data);
  } else if (step.batch <= data.batches()) {
    step.records = data.records_of(step.batch);
  } else {
    table.fail("batch",
               fmt::format("is {}, but there {} only {}", step.batch, data.batches() == 1 ? "is" : "are",
                           plural(data.batches(), "batch", "batches")),
               "a run added at the end needs its records = [...]; to run again, write rerun = true");
  }
  return step;
}

}  // namespace

ScenarioFile read_scenario(const TomlTable& file, std::shared_ptr<const Dataset> data) {
  if (file.integer("version", 1).value_or(1) != 1) {
    file.fail("version", "is newer than this samesink can read", "upgrade samesink");
  }
  file.allow_only({"version", "about", "spec", "saved", "faults", "rebatch", "step", "input"});
  ScenarioFile read{.about = file.string("about").value_or(""),
                    .spec = file.string("spec").value_or(""),
                    .saved = file.boolean("saved").value_or(false)};
  for (const std::string& name : file.strings("faults")) {
    const std::optional<Fault> fault = fault_named(name);
    if (!fault) {
      file.fail("faults", fmt::format("cannot hold \"{}\"", name), suggest(name, names_of(all_faults())));
    }
    read.faults.push_back(*fault);
  }
  read.scenario.data = file.has("input") ? read_inline_records(file, *data) : std::move(data);
  read.scenario.recut = file.boolean("rebatch").value_or(false);
  for (const TomlTable& step : file.tables("step")) {
    read.scenario.steps.push_back(read_step(step, read.scenario));
  }
  if (const std::string problem = malformation_of(read.scenario); !problem.empty()) {
    throw UserError(file.location("step"), "this scenario cannot be run: " + problem);
  }
  return read;
}

}  // namespace samesink
