#include "harness/trial/observation.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::size_t kRowsShown = 20;

CompareRules rules_for(const Spec& spec, const SinkSpec& sink, const std::vector<std::string>& columns) {
  CompareRules rules = sink.rules;
  rules.source_columns = columns;
  for (const SourceSpec& source : spec.sources) {
    if (!source.key.empty()) {
      rules.source_keys.push_back(source.key);
    }
    if (source.mode == SourceMode::kTable && source.into_sink == sink.name) {
      rules.exclude.push_back(glob_escape(source.into_table));
    }
  }
  return rules;
}

Snapshot run_queries(const SinkSpec& spec, Sink& sink) {
  Snapshot results;
  for (const auto& [name, sql] : spec.queries) {
    Table rows;
    rows.kind = Table::Kind::kRelation;
    if (const std::optional<std::string> error = sink.query(sql, rows)) {
      results.unreadable[name] = kQueryFails + *error;
    } else {
      results.tables[name] = std::move(rows);
    }
  }
  return results;
}

std::optional<Difference> check(const Assertion& assertion, Sink* sink, const RunCommand& run) {
  Difference broken{.symptom = Symptom::kAssertion, .sink = assertion.sink, .table = assertion.name};
  if (assertion.run) {
    const ProgramResult result = run(*assertion.run);
    const std::string_view said = trim(result.errors.empty() ? result.output : result.errors);
    broken.note = fmt::format("`{}` exits {}{}{}", assertion.run->text, result.exit_code, said.empty() ? "" : ": ",
                              said.substr(said.rfind('\n') + 1, 200));
    return result.exit_code == 0 ? std::nullopt : std::optional(broken);
  }
  Table rows;
  if (const std::optional<std::string> error = sink->query(assertion.query, rows)) {
    broken.note = kQueryFails + *error;
    return broken;
  }
  broken.count = rows.size();
  broken.columns = rows.columns();
  for (std::size_t row = 0; row < std::min(rows.size(), kRowsShown); ++row) {
    broken.rows.push_back({.cells = rows.row(row), .count = 1});
  }
  return rows.size() == 0 ? std::nullopt : std::optional(broken);
}

}  // namespace

Observation observe(const Spec& spec, const std::vector<std::string>& source_columns,
                    const std::vector<std::unique_ptr<Sink>>& sinks, const RunCommand& run) {
  Observation observation;
  for (std::size_t index = 0; index < sinks.size(); ++index) {
    const SinkSpec& sink = spec.sinks[index]->spec();
    if (!sink.compare) {
      continue;
    }
    CompareRules rules = rules_for(spec, sink, source_columns);
    observation.parts.push_back({sink.name, sinks[index]->snapshot(), rules});
    if (!sink.queries.empty()) {
      rules.exclude.clear();
      observation.parts.push_back({sink.name, run_queries(sink, *sinks[index]), rules});
    }
  }
  for (const Assertion& assertion : spec.assertions) {
    if (auto broken = check(assertion, assertion.run ? nullptr : sinks[spec.sink_index(assertion.sink)].get(), run)) {
      observation.broken_assertions.push_back(std::move(*broken));
    }
  }
  return observation;
}

std::vector<Difference> compare(const Observation& clean, const Observation& now, bool skip_expiring) {
  std::vector<Difference> differences;
  for (std::size_t index = 0; index < clean.parts.size(); ++index) {
    const Observation::Part& part = clean.parts[index];
    CompareRules rules = part.rules;
    rules.skip_expiring = skip_expiring;
    std::ranges::move(diff(part.sink, part.snapshot, now.parts[index].snapshot, rules),
                      std::back_inserter(differences));
  }
  std::ranges::copy_if(now.broken_assertions, std::back_inserter(differences), [&](const Difference& broken) {
    return std::ranges::count(clean.broken_assertions, broken.table, &Difference::table) == 0;
  });
  std::ranges::stable_sort(differences, {}, [](const Difference& difference) {
    return std::pair(difference.only_generated, difference.symptom);
  });
  return differences;
}

std::vector<TableCount> count_rows(const Observation& observation) {
  std::vector<TableCount> counts;
  for (const Observation::Part& part : observation.parts) {
    for (const auto& [name, table] : part.snapshot.tables) {
      if (!any_glob_matches(part.rules.exclude, name)) {
        counts.push_back({table_of({.sink = part.sink, .table = name}), table.size()});
      }
    }
  }
  return counts;
}

std::vector<std::string> source_columns(const Spec& spec, const Dataset& data) {
  std::vector<std::string> columns;
  for (std::size_t source = 0; source < spec.sources.size(); ++source) {
    const Input& input = data.inputs()[source];
    const std::vector<Record> sample(
        input.records.begin(), input.records.begin() + std::min<std::ptrdiff_t>(std::ssize(input.records), kRowsShown));
    for (const Fields& fields : fields_of(spec.sources[source], input, sample)) {
      for (const auto& field : fields) {
        if (std::ranges::count(columns, field.first) == 0) {
          columns.push_back(field.first);
        }
      }
    }
  }
  return columns;
}

}  // namespace samesink
