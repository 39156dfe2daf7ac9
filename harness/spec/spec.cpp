#include "harness/spec/spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "adapters/base/text.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

std::chrono::milliseconds positive_duration(const TomlTable& table, const std::string& key,
                                            std::chrono::milliseconds otherwise) {
  const std::chrono::milliseconds value = table.duration(key).value_or(otherwise);
  if (value.count() == 0) {
    table.fail(key, "must be longer than zero", fmt::format("for example {} = \"30s\"", key));
  }
  return value;
}

PipelineSpec read_pipeline(const TomlTable& table) {
  table.allow_only({"run", "setup", "settle", "beside", "service", "timeout", "retries", "retry_delay", "grace",
                    "until_idle", "ok_exit_codes", "env"});
  if (!table.has("run")) {
    table.fail("run", "is missing", "give the pipeline's command: run = \"python3 load.py\"");
  }
  PipelineSpec spec{.run = *table.command("run"),
                    .setup = table.command("setup"),
                    .settle = table.command("settle"),
                    .beside = table.command("beside"),
                    .service = table.boolean("service").value_or(false)};
  spec.timeout = positive_duration(table, "timeout", spec.timeout);
  spec.retries = table.integer("retries", 0, 1000).value_or(spec.retries);
  spec.retry_delay = table.duration("retry_delay").value_or(spec.retry_delay);
  spec.grace = table.duration("grace").value_or(spec.grace);
  if (table.has("until_idle")) {
    spec.until_idle = positive_duration(table, "until_idle", {});
    if (*spec.until_idle >= spec.timeout) {
      table.fail("until_idle", "must be shorter than the timeout", "raise pipeline.timeout");
    }
  }
  if (table.has("ok_exit_codes")) {
    const std::vector<std::int64_t> codes = table.integers("ok_exit_codes", 0, 255);
    if (codes.empty()) {
      table.fail("ok_exit_codes", "is empty, so no run could succeed", "the default is [0]");
    }
    spec.ok_exit_codes.assign(codes.begin(), codes.end());
  }
  for (const auto& [name, value] : table.string_table("env")) {
    if (name.empty() || name.find('=') != std::string::npos) {
      table.fail("env", fmt::format("cannot set a variable called \"{}\"", name));
    }
    spec.env[name] = value;
  }
  return spec;
}

std::string outside_path(const std::string& path, const TomlTable& table, const fs::path& project) {
  const char* home = std::getenv("HOME");
  const bool in_home = home != nullptr && (path == "~" || path.starts_with("~/"));
  std::string full = fs::weakly_canonical(project / (in_home ? home + path.substr(1) : path)).string();
  if (full.size() > 1 && full.ends_with('/')) {
    full.pop_back();
  }
  if (is_within(full, project.string())) {
    table.fail("writable", fmt::format("names \"{}\", but the project's own folder is never written", path),
               "write to a relative path, or set workspace.mount = true");
  }
  return full;
}

WorkspaceSpec read_workspace(const TomlTable& table, const fs::path& project) {
  table.allow_only({"share", "fresh", "writable", "connect", "home", "mount"});
  WorkspaceSpec spec{.fresh = table.strings("fresh"),
                     .connect = table.strings("connect"),
                     .real_home = table.choice("home", {"private", "real"}) == "real",
                     .mount = table.boolean("mount").value_or(false)};
  if (table.has("share")) {
    spec.share = table.strings("share");
  }
  for (std::vector<std::string>* globs : {&spec.share, &spec.fresh}) {
    for (std::string& glob : *globs) {
      glob = (fs::path(glob) / "").lexically_normal().parent_path().string();
    }
  }
  for (const std::string& path : table.strings("writable")) {
    spec.writable.push_back(outside_path(path, table, project));
  }
  for (const std::string& address : spec.connect) {
    if (!address.starts_with('/') && !address.starts_with('@') && address.find(':') == std::string::npos) {
      table.fail("connect", fmt::format("names \"{}\", which has no port", address),
                 "write \"HOST:PORT\", the absolute path of a Unix socket, or \"@NAME\" for an abstract one");
    }
  }
  return spec;
}

Fault read_fault(const TomlTable& table, const std::string& key, const std::string& name) {
  const std::optional<Fault> fault = fault_named(name);
  if (!fault) {
    table.fail(key, fmt::format("names \"{}\", which is not a fault", name), suggest(name, names_of(all_faults())));
  }
  return *fault;
}

void read_check(const TomlTable& table, Spec& spec) {
  table.allow_only({"faults", "max_late"});
  if (table.has("faults")) {
    spec.faults.clear();
    for (const std::string& name : table.strings("faults")) {
      spec.faults.push_back(read_fault(table, "faults", name));
    }
  }
  if (const auto max_late = table.integer("max_late", 0)) {
    spec.fairness.max_late = static_cast<std::uint32_t>(*max_late);
  }
}

const SinkType& named_sink(const Spec& spec, const TomlTable& table, const std::string& key, const std::string& name) {
  if (spec.sink_index(name) == spec.sinks.size()) {
    std::vector<std::string> names(spec.sinks.size());
    std::ranges::transform(spec.sinks, names.begin(), [](const auto& sink) { return sink->spec().name; });
    table.fail(key, fmt::format("names the sink \"{}\", which the spec does not have", name), suggest(name, names));
  }
  return *spec.sinks[spec.sink_index(name)];
}

Assertion read_assertion(const TomlTable& table, const Spec& spec) {
  table.allow_only({"name", "sink", "query", "run", "when"});
  if (table.has("query") == table.has("run")) {
    throw UserError(table.location(), "an [[assert]] needs either a query or a run",
                    "a query holds if it returns no row, and a command if it exits 0");
  }
  Assertion assertion{.name = table.required_string("name"),
                      .run = table.command("run"),
                      .always = table.choice("when", {"end", "always"}) == "always"};
  if (assertion.always && assertion.run) {
    table.fail("when", "is \"always\", which needs a query",
               "a command could be kept waiting by a run that stands still");
  }
  if (!assertion.run) {
    assertion.query = table.required_string("query");
    assertion.sink =
        spec.sinks.size() == 1 && !table.has("sink") ? spec.sinks[0]->spec().name : table.required_string("sink");
    if (!named_sink(spec, table, "sink", assertion.sink).traits().sql) {
      table.fail("sink", "takes no SQL", "check it with a command: run = \"...\"");
    }
  }
  return assertion;
}

Acceptance read_acceptance(const TomlTable& table) {
  table.allow_only({"fault", "symptom", "effect", "reason"});
  const std::optional<std::string> symptom = table.choice("symptom", {kSymptomNames.begin(), kSymptomNames.end()});
  Acceptance acceptance{.fault = read_fault(table, "fault", table.required_string("fault")),
                        .symptom = symptom_named(symptom.value_or("")),
                        .effect = table.string("effect").value_or(""),
                        .reason = table.required_string("reason")};
  acceptance.entry = fmt::format("{}:{} ({}{})", table.location().file, table.location().line,
                                 name_of(acceptance.fault), symptom ? ", " + *symptom : "");
  return acceptance;
}

void read_sinks(const TomlTable& file, Spec& spec) {
  const std::optional<TomlTable> sinks = file.table("sinks");
  for (const std::string& name : sinks ? sinks->keys() : std::vector<std::string>{}) {
    if (!sinks->holds_table(name)) {
      sinks->fail(name, "must be a table", "each sink has a name of its own: [sinks.warehouse]");
    }
    spec.sinks.push_back(read_sink(name, *sinks->table(name)));
    const SinkType& added = *spec.sinks.back();
    if (added.spec().atomic &&
        (added.traits().runs_commands || added.traits().changes_files || !added.spec().compare)) {
      sinks->table(name)->fail("atomic", "needs a sink that samesink itself reads and compares");
    }
    const auto shares_address = [&](const auto& sink) { return sink->spec().address == added.spec().address; };
    if (added.spec().address && std::ranges::count_if(spec.sinks, shares_address) > 1) {
      sinks->table(name)->fail("address", "is that of another sink");
    }
  }
  for (const auto& sink : spec.sinks) {
    if (!sink->spec().objects.empty() && !spec.any_sink(&SinkType::Traits::cloud)) {
      sinks->table(sink->spec().name)
          ->fail("path", "is in S3, and the spec has no aws sink",
                 "add: [sinks.cloud] type = \"aws\", with its buckets");
    }
  }
  if (std::ranges::none_of(spec.sinks,
                           [](const auto& sink) { return sink->spec().compare && !sink->traits().changes_files; })) {
    throw UserError(file.location("sinks"), "the spec has no sink to compare",
                    "add one, for example:\n[sinks.warehouse]\ntype = \"sqlite\"\npath = \"warehouse.db\"");
  }
}

void read_sources(const TomlTable& file, Spec& spec) {
  if (file.has("source") && file.has("sources")) {
    file.fail("sources", "cannot stand beside [source]", "give each input a [sources.NAME] table");
  }
  if (const std::optional<TomlTable> source = file.table("source")) {
    spec.sources.push_back(read_source_spec("", *source));
  } else if (const std::optional<TomlTable> sources = file.table("sources")) {
    for (const std::string& name : sources->keys()) {
      spec.sources.push_back(read_source_spec(name, *sources->table(name)));
    }
  }
  bool stdin_taken = false;
  for (const SourceSpec& source : spec.sources) {
    if (source.mode == SourceMode::kStdin && std::exchange(stdin_taken, true)) {
      source.table.fail("mode", "is \"stdin\" for two sources, but a run has one standard input");
    }
    if (source.mode == SourceMode::kHttp && !spec.pipeline.service) {
      source.table.fail("mode", "is \"http\", which needs a pipeline that stays up", "add: [pipeline] service = true");
    }
    if (source.mode == SourceMode::kTable) {
      const SinkType::Traits traits = named_sink(spec, source.table, "into", source.into_sink).traits();
      if (!traits.accepts_rows && !traits.broker && !traits.cloud) {
        source.table.fail("into", "names a sink that takes no rows",
                          "it must be a sqlite, postgres, mysql, redis, kafka or aws sink");
      }
      if (!traits.sql && (source.upserts || !source.stamp.empty())) {
        source.table.fail(source.upserts ? "write" : "stamp", "needs a SQL table, and a stream or a topic only grows");
      }
    }
    if (source.mode == SourceMode::kSnapshot) {
      spec.fairness.snapshots.insert(&source - spec.sources.data());
    }
  }
  spec.fairness.replays_are_marked =
      !spec.any_source(SourceMode::kLog) && !spec.any_source(SourceMode::kTable) && !spec.any_source(SourceMode::kHttp);
}

}  // namespace

std::size_t Spec::sink_index(const std::string& name) const {
  return std::ranges::find_if(sinks, [&](const auto& sink) { return sink->spec().name == name; }) - sinks.begin();
}

bool Spec::any_sink(bool SinkType::Traits::* trait) const {
  return std::ranges::any_of(sinks, [&](const auto& sink) { return sink->traits().*trait; });
}

bool Spec::has_readers() const {
  return std::ranges::any_of(sinks, [](const auto& sink) { return sink->spec().atomic; }) ||
         std::ranges::any_of(assertions, &Assertion::always);
}

bool Spec::has_addresses() const {
  return std::ranges::any_of(sinks, [](const auto& sink) { return sink->spec().address.has_value(); });
}

bool Spec::any_source(SourceMode mode) const { return std::ranges::count(sources, mode, &SourceSpec::mode) > 0; }

Spec load_spec(const fs::path& where) {
  const fs::path path = (fs::is_directory(where) ? where / kSpecName : where).lexically_normal();
  if (!fs::exists(path)) {
    throw UserError(fmt::format("there is no {}", path.string()),
                    "write one with `samesink init -- COMMAND` in the pipeline's folder");
  }
  return read_spec(TomlTable::load(path), path);
}

Spec read_spec(const TomlTable& file, const fs::path& path) {
  Spec spec{.file = path, .project = fs::canonical(fs::absolute(path).parent_path())};
  file.allow_only({"pipeline", "source", "sources", "sinks", "workspace", "check", "assert", "accept"});
  if (!file.has("pipeline")) {
    file.fail("pipeline", "is missing", "begin with:\n[pipeline]\nrun = \"python3 load.py\"");
  }
  spec.pipeline = read_pipeline(*file.table("pipeline"));
  read_sinks(file, spec);
  read_sources(file, spec);
  if (const std::optional<TomlTable> workspace = file.table("workspace")) {
    spec.workspace = read_workspace(*workspace, spec.project);
  }
  if (const std::optional<TomlTable> check = file.table("check")) {
    read_check(*check, spec);
  }
  for (const TomlTable& table : file.tables("assert")) {
    spec.assertions.push_back(read_assertion(table, spec));
  }
  std::ranges::transform(file.tables("accept"), std::back_inserter(spec.acceptances), read_acceptance);
  return spec;
}

std::optional<fs::path> nearest_spec(const fs::path& file) {
  for (fs::path folder = fs::weakly_canonical(fs::absolute(file)); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (std::error_code unreadable; fs::exists(folder / kSpecName, unreadable)) {
      return folder / kSpecName;
    }
  }
  return std::nullopt;
}

std::shared_ptr<const Dataset> load_dataset(const Spec& spec) {
  std::vector<Input> inputs;
  for (const SourceSpec& source : spec.sources) {
    inputs.push_back(load_source(source, spec.project));
    inputs.back().labelled = !source.batch_by.empty();
  }
  return std::make_shared<const Dataset>(std::move(inputs));
}

}  // namespace samesink
