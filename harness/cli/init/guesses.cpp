#include "harness/cli/init/guesses.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/sinks/recognise.h"
#include "scenarios/inline_records.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRecordsSampled = 200;

bool matches_any(const std::string& name, std::initializer_list<const char*> globs) {
  return any_glob_matches({globs.begin(), globs.end()}, lower_case(name));
}

/// A store in a format that some type of sink knows. The type tells which other files, such as a journal, are its own.
struct Store {
  explicit Store(const FoundSink& sink)
      : found(sink),
        type(read_sink("found", TomlTable::parse(fmt::format("type = {}\npath = {}", toml_quote(sink.type),
                                                             quote_loosely(sink.path)),
                                                 kSpecName))) {}

  FoundSink found;
  std::unique_ptr<SinkType> type;
};

std::vector<Store> stores_among(const std::vector<std::string>& names, const fs::path& work) {
  std::vector<Store> stores;
  for (const std::string& name : names) {
    const std::optional<FoundSink> sink =
        recognise_sink({name, read_at(open_file(work / name, O_RDONLY).get(), 0, FoundFile::kHeadSize)});
    if (sink && std::ranges::none_of(stores, [&](const Store& store) { return store.type->owns(name); })) {
      stores.emplace_back(*sink);
    }
  }
  return stores;
}

void add_sink(Draft& draft, const std::string& type, const std::string& path) {
  if (std::ranges::count(draft.sinks, path, &Draft::Sink::path) > 0) {
    return;
  }
  std::string name = fs::path(path).stem();
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  while (name.empty() || std::ranges::count(draft.sinks, name, &Draft::Sink::name) > 0) {
    name += "_" + type;
  }
  draft.sinks.push_back({name, type, path});
}

/// The outermost folder above `file` that holds nothing but output, or else the file itself.
std::string output_root(const std::string& file, const std::vector<std::string>& other_files) {
  for (std::size_t slash = file.find('/'); slash != std::string::npos; slash = file.find('/', slash + 1)) {
    std::string folder = file.substr(0, slash);
    if (std::ranges::none_of(other_files, [&](const std::string& other) { return is_within(other, folder); })) {
      return folder;
    }
  }
  return file;
}

std::set<std::string> paths_of(const Attempt& run, Op op) {
  std::set<std::string> paths;
  for (const Event& event : run.events) {
    if (event.effect.op == op) {
      paths.insert(event.effect.path);
    }
  }
  return paths;
}

bool is_unique(const std::vector<Fields>& rows, const std::vector<std::string>& columns) {
  std::set<std::vector<std::string>> seen;
  return std::ranges::all_of(rows, [&](const Fields& row) {
    std::vector<std::string> values;
    for (const std::string& column : columns) {
      const Value* value = find_field(row, column);
      values.push_back(value == nullptr ? "" : value->text);
    }
    return seen.insert(values).second;
  });
}

}  // namespace

bool sounds_like_bookkeeping(const std::string& name) {
  return matches_any(name, {"*checkpoint*", "*offset*",    "*watermark*",
                            "*cursor*",     "*bookmark*",  "state",
                            "state[./]*",   "*[/_.]state", "*[/_.]state[./]*",
                            "*.lock",       "*.pid",       "*.log",
                            "*_log",        "logs/*",      "runs",
                            "*_runs",       "*progress*",  "seen*",
                            "processed_*",  "*.done",      "*.tmp",
                            "*cache*",      ".*",          "*.pos",
                            "last_*"});
}

bool is_named_like_code(const std::string& file) {
  return matches_any(file, {"*.py", "*.sh", "*.sql", "*.js", "*.mjs", "*.rb", "*.pl", "*.r", "*.awk", "*.jq", "*.jar",
                            "*.toml", "*.yml", "*.yaml"});
}

bool is_named_like_records(const std::string& file) {
  return matches_any(file, {"*.jsonl", "*.ndjson", "*.json", "*.csv", "*.tsv"});
}

void guess_outputs(SingleMachine& single, const Attempt& run, Draft& draft) {
  const Layout& layout = single.machine.layout();
  std::ignore = single.machine.workspace().capture();
  const Entries& image = single.machine.workspace().entries();
  const std::set<std::string> read = paths_of(run, Op::kRead);
  std::vector<std::string> left;
  for (const auto& [path, entry] : image) {
    if (is_within(path, layout.work()) && S_ISREG(entry->mode)) {
      left.push_back(layout.name_of(path));
    }
  }
  for (const Store& store : stores_among(left, layout.work())) {
    const auto& [type, path] = store.found;
    // A database may hold only the pipeline's notes. A table in a folder of its own is too heavy for that.
    if (std::ranges::count(left, path) > 0 && sounds_like_bookkeeping(path)) {
      draft.checkpoints.push_back(path);
    } else {
      add_sink(draft, type, path);
    }
    std::erase_if(left, [&](const std::string& name) { return store.type->owns(name); });
  }
  std::vector<std::string> outputs;
  std::vector<std::string> others;
  for (const std::string& name : left) {
    (sounds_like_bookkeeping(name) ? draft.checkpoints : outputs).push_back(name);
  }
  if (outputs.empty() && draft.sinks.empty()) {
    std::swap(outputs, draft.checkpoints);
  }
  for (const auto& [name, original] : single.servers.project.originals()) {
    if (read.contains(name) && S_ISREG(original.mode) && !image.contains(layout.work() + "/" + name)) {
      others.push_back(name);
    }
  }
  others.insert(others.end(), draft.checkpoints.begin(), draft.checkpoints.end());
  std::ranges::transform(draft.sinks, std::back_inserter(others), &Draft::Sink::path);
  for (const std::string& name : outputs) {
    if (std::ranges::none_of(draft.sinks, [&](const Draft::Sink& sink) { return is_within(name, sink.path); })) {
      add_sink(draft, "files", output_root(name, others));
    }
  }
  for (const Draft::Sink& sink : draft.sinks) {
    const auto& originals = single.servers.project.originals();
    if (const auto original = originals.find(sink.path);
        original != originals.end() && S_ISDIR(original->second.mode)) {
      draft.folders.push_back(shell_quote(sink.path));
    }
  }
  std::set<std::string> globs;
  std::ranges::transform(draft.checkpoints, std::inserter(globs, globs.end()), [](const std::string& name) {
    return name.find('/') == std::string::npos ? glob_escape(name) : family_of(name);
  });
  draft.checkpoints.assign(globs.begin(), globs.end());
}

std::optional<Draft::Source> guess_source(SingleMachine& single, const Attempt& run) {
  const Servers& servers = single.servers;
  const std::set<std::string> written = paths_of(run, Op::kWrite);
  std::vector<Draft::Source> found;
  for (const std::string& name : paths_of(run, Op::kRead)) {
    if (!servers.project.originals().contains(name) || written.contains(name) || !is_named_like_records(name)) {
      continue;
    }
    try {
      const SourceSpec spec = read_source_spec("", TomlTable::parse("file = " + quote_loosely(name), kSpecName));
      found.push_back({.file = name, .records = load_source(spec, servers.spec.project).records.size()});
    } catch (const UserError&) {
      continue;  // Settings, most likely.
    }
  }
  if (found.empty()) {
    return std::nullopt;
  }
  Draft::Source source = std::ranges::max(found, {}, &Draft::Source::records);
  const std::string folder = fs::path(source.file).parent_path();
  if (!folder.empty() && paths_of(run, Op::kList).contains(folder)) {
    source.mode = "files";
    source.dir = folder;
  }
  for (const Draft::Source& other : found) {
    if (other.file != source.file && other.records > 1 && (source.dir.empty() || !is_within(other.file, source.dir))) {
      source.also_read.push_back(other.file);
    }
  }
  return source;
}

void guess_key(const Spec& spec, const Dataset& data, const std::vector<std::vector<std::string>>& primary_keys,
               Draft::Source& source) {
  const Input& input = data.inputs().front();
  const auto sampled = static_cast<std::ptrdiff_t>(std::min(input.records.size(), kRecordsSampled));
  const std::vector<Fields> rows =
      fields_of(spec.sources.front(), input, {input.records.begin(), input.records.begin() + sampled});
  const std::vector<std::string> columns = std::vector(first_records(spec, data)->columns());
  const auto is_column = [&](const std::string& name) {
    return std::ranges::all_of(rows, [&](const Fields& row) { return find_field(row, name) != nullptr; });
  };
  const auto named = [&](std::initializer_list<const char*> globs) {
    std::vector<std::string> names;
    for (const char* glob : globs) {
      std::ranges::copy_if(columns, std::back_inserter(names),
                           [&](const std::string& name) { return matches_any(name, {glob}) && is_column(name); });
    }
    return names;
  };
  std::vector<std::vector<std::string>> keys;
  std::ranges::copy_if(primary_keys, std::back_inserter(keys),
                       [&](const auto& key) { return !key.empty() && std::ranges::all_of(key, is_column); });
  std::ranges::transform(named({"id", "*_id", "*id", "key", "sku", "*_no"}), std::back_inserter(keys),
                         [](const std::string& name) { return std::vector{name}; });
  const std::vector<std::string> orders =
      named({"version", "lsn", "seq*", "rev*", "updated*", "modified*", "*_at", "ts", "*time*"});
  // Records that share a key keep their order unless something orders them, so a key with repeats needs that.
  for (const std::vector<std::string>& key : keys) {
    const auto order = std::ranges::find_if(orders, [&](const std::string& column) {
      std::vector<std::string> both = key;
      both.push_back(column);
      return std::ranges::count(key, column) == 0 && is_unique(rows, both);
    });
    if (is_unique(rows, key) || order != orders.end() || std::ranges::count(primary_keys, key) > 0) {
      source.key = key;
      source.order_by = order == orders.end() ? "" : *order;
      return;
    }
  }
}

}  // namespace samesink
