#include "harness/machine/sinks.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/log.h"

namespace samesink {
namespace {

constexpr std::size_t kRowsShown = 20;

CompareRules rules_for(const Spec& spec, const SinkSpec& sink, const std::shared_ptr<const Table>& records) {
  CompareRules rules = sink.rules;
  rules.source_columns = records->columns();
  rules.source_records = records;
  // dlt's own records of its loads, which are random.
  if (spec.sink(sink.name).traits().sql) {
    rules.ignore.insert(rules.ignore.end(), {"_dlt_id", "_dlt_load_id"});
    for (const std::string table : {"_dlt_loads", "_dlt_pipeline_state", "_dlt_version"}) {
      rules.exclude.insert(rules.exclude.end(), {table, "*." + table});
    }
  }
  for (const SourceSpec& source : spec.sources) {
    if (!source.key.empty()) {
      rules.source_keys.push_back(source.key);
    }
    if (source.mode == SourceMode::kTable && source.into_sink == sink.name) {
      rules.exclude.push_back(glob_escape(source.into_table));
      if (spec.sink(sink.name).traits().cloud) {
        rules.exclude.push_back((std::filesystem::path(glob_escape(source.into_table)) / "batch-*").string());
        rules.exclude.push_back((std::filesystem::path(glob_escape(source.into_table)) / "\\*").string());
      }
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

std::optional<Difference> check(const Assertion& assertion, Sink* sink,
                                const std::function<ProgramResult(const Command&)>& run) {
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

void Sinks::open(const SinkContext& context) {
  run_ = context.run;
  SinkContext shared = context;
  for (const auto& type : spec_.sinks) {
    if (!type->spec().objects.empty()) {
      shared.tables_in_s3.push_back(type->spec().objects);
    }
    if (type->traits().cloud) {
      shared.copy_objects = [this, name = type->spec().name](const std::string& prefix, const auto& folder) {
        named(name).copy_objects(prefix, folder);
      };
    }
  }
  for (const auto& type : spec_.sinks) {
    SinkContext own = shared;
    own.scratch /= std::to_string(sinks_.size());
    std::filesystem::create_directories(own.scratch);
    std::filesystem::permissions(context.scratch, std::filesystem::perms::owner_all);
    sinks_.push_back(type->open(own));
    std::ranges::copy_if(sinks_.back()->secrets(), std::back_inserter(secrets_),
                         [](const auto& text) { return !text.empty(); });
  }
}

void Sinks::describe(Effect& effect) const {
  for (std::size_t index = 0; index < sinks_.size(); ++index) {
    const SinkType& type = *spec_.sinks[index];
    if (type.owns(effect.path) || (!effect.target.empty() && type.owns(effect.target))) {
      effect.sink = type.spec().name;
      sinks_[index]->describe(effect);
      return;
    }
  }
}

void Sinks::mask(std::string& text) const {
  constexpr std::string_view kMask = "***";
  for (const std::string& secret : secrets_) {
    for (std::size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + kMask.size())) {
      text.replace(at, secret.size(), kMask);
    }
  }
}

Reading Sinks::read_sinks(const std::shared_ptr<const Table>& source_records, bool runs_commands) const {
  Reading reading;
  for (std::size_t index = 0; index < sinks_.size(); ++index) {
    const SinkSpec& sink = spec_.sinks[index]->spec();
    if (!sink.compare || (!runs_commands && spec_.sinks[index]->traits().runs_commands)) {
      continue;
    }
    CompareRules rules = rules_for(spec_, sink, source_records);
    log::timed(sink.name + " was read",
               [&] { reading.parts.push_back({sink.name, sinks_[index]->snapshot(), rules}); });
    if (!sink.queries.empty()) {
      rules.exclude.clear();
      reading.parts.push_back({sink.name, run_queries(sink, *sinks_[index]), rules});
    }
  }
  return reading;
}

std::shared_ptr<const Reading> Sinks::glimpse(const std::shared_ptr<const Table>& source_records) const {
  Reading reading;
  for (std::size_t index = 0; index < sinks_.size(); ++index) {
    const SinkSpec& sink = spec_.sinks[index]->spec();
    const auto is_asked = [&](const Assertion& one) { return one.always && one.sink == sink.name; };
    if ((sink.atomic || std::ranges::any_of(spec_.assertions, is_asked)) && sinks_[index]->blocks_readers()) {
      return nullptr;
    }
    if (sink.atomic) {
      reading.parts.push_back({sink.name, sinks_[index]->snapshot(), rules_for(spec_, sink, source_records)});
    }
  }
  for (const Assertion& assertion : spec_.assertions) {
    if (auto broken = assertion.always ? check(assertion, &named(assertion.sink), run_) : std::nullopt) {
      reading.broken_assertions.push_back(std::move(*broken));
    }
  }
  return std::make_shared<const Reading>(std::move(reading));
}

Reading Sinks::read_beside_run(const std::shared_ptr<const Table>& source_records) const {
  return read_sinks(source_records, false);
}

Reading Sinks::read(const std::shared_ptr<const Table>& source_records) const {
  Reading reading = read_sinks(source_records, true);
  for (const Assertion& assertion : spec_.assertions) {
    if (auto broken = check(assertion, assertion.run ? nullptr : &named(assertion.sink), run_)) {
      reading.broken_assertions.push_back(std::move(*broken));
    }
  }
  return reading;
}

}  // namespace samesink
