#include "harness/cli/init/inputs.h"

#include <algorithm>
#include <set>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "harness/cli/init/connections.h"

namespace samesink {
namespace {

constexpr std::size_t kUsualBatches = 3;

bool is_named_like_records(const std::string& file) {
  return any_glob_matches({"*.jsonl", "*.ndjson", "*.json", "*.[ct]sv", "*.parquet", "*.json*.gz", "*.[ct]sv.gz"},
                          lower_case(file));
}

/// Any other file may hold plain lines.
bool may_hold_lines(const std::string& file) {
  return any_glob_matches({"*.txt", "*.log", "*.log.*", "*.dat", "*.psv", "*.lines", "*.list", "*.gz"},
                          lower_case(file));
}

struct RecordFile {
  Draft::Source source;
  Fields first;
};

/// Nothing for a file that is no source, such as one of settings.
std::optional<RecordFile> candidate_in(const std::string& file, const Spec& spec) {
  try {
    const SourceSpec source = read_source_spec("", TomlTable::parse("file = " + quote_loosely(file), kSpecName));
    const Input input = load_source(source, spec.project);
    return RecordFile{{.file = file, .records = input.records.size()},
                      fields_of(source, input, {input.records.front()}).front()};
  } catch (const UserError&) {
    return std::nullopt;
  }
}

/// Those that are empty and have a column for each field.
std::vector<std::string> landing_tables(const Reading& clean, const Fields& record) {
  std::vector<std::string> tables;
  for (const Reading::Part& part : clean.parts) {
    for (const auto& [name, table] : part.snapshot.tables) {
      const auto has_place = [&columns = table.columns()](const auto& field) {
        return std::ranges::count(columns, lower_case(field.first), lower_case) > 0;
      };
      if (table.kind == Table::Kind::kRelation && table.size() == 0 && std::ranges::all_of(record, has_place)) {
        tables.push_back(part.sink + "." + name);
      }
    }
  }
  return tables;
}

/// The project's folders that the run looked into and found empty, or missed.
std::vector<std::string> empty_folders(const Watch& watch) {
  const auto& originals = watch.single().servers.project.originals();
  std::vector<std::string> folders;
  for (const std::string& folder : watch.paths_of(Op::kList)) {
    const auto inner = originals.lower_bound(folder + "/");
    if (!any_glob_matches({"", ".*", "/*", "~*", "$*"}, folder) &&
        (inner == originals.end() || !is_within(inner->first, folder))) {
      folders.push_back(folder);
    }
  }
  // A glob first asks whether its folder is there.
  for (const std::string& name : watch.paths_of(Op::kStat)) {
    if (!any_glob_matches({"", "*.*", "/*", "~*", "$*"}, name) && !originals.contains(name) && !watch.wrote(name) &&
        std::ranges::count(folders, name) == 0) {
      folders.push_back(name);
    }
  }
  return folders;
}

std::size_t count_distinct(const std::vector<Fields>& rows, const std::vector<std::string>& columns) {
  std::set<std::vector<std::string>> seen;
  for (const Fields& row : rows) {
    std::vector<std::string> values;
    for (const std::string& column : columns) {
      const Value* value = find_field(row, column);
      values.push_back(value == nullptr ? "" : value->text);
    }
    seen.insert(values);
  }
  return seen.size();
}

bool is_unique(const std::vector<Fields>& rows, const std::vector<std::string>& columns) {
  return count_distinct(rows, columns) == rows.size();
}

/// Whether a run's result rests on its own input alone, as a full refresh's does. Batches would each undo the last.
bool forgets_earlier_batches(SingleMachine& single, const std::shared_ptr<const Reading>& whole) {
  Scenario both = clean_scenario(single.servers.data);
  both.steps.push_back({.batch = 2, .records = {0}});
  const Scenario alone{both.data, {both.steps.back()}};
  const auto after = single.run(both).history.reading;
  const auto without = after && !compare(whole, after).empty() ? single.run(alone).history.reading : nullptr;
  return without && compare(without, after).empty();
}

}  // namespace

std::vector<std::string> files_of_records(const Project& project) {
  std::vector<std::string> files;
  for (const auto& [name, original] : project.originals()) {
    if (S_ISREG(original.mode) && is_named_like_records(name) && name.find('/') == std::string::npos) {
      files.push_back(name);
    }
  }
  std::ranges::stable_sort(files, std::greater{},
                           [&](const std::string& name) { return project.originals().at(name).size; });
  return files;
}

std::optional<Draft::Source> source_read(const Watch& watch) {
  const Servers& servers = watch.single().servers;
  Draft::Names taken = watch.paths_of(Op::kRead);
  taken.merge(watch.paths_of(Op::kRename));
  std::vector<Draft::Source> found;
  for (const std::string& name : taken) {
    if (servers.project.originals().contains(name) && !watch.wrote(name) &&
        (is_named_like_records(name) || may_hold_lines(name))) {
      if (const std::optional<RecordFile> candidate = candidate_in(name, servers.spec)) {
        found.push_back(candidate->source);
      }
    }
  }
  if (found.empty()) {
    return std::nullopt;
  }
  Draft::Source source = std::ranges::max(found, {}, [](const Draft::Source& one) {
    return std::pair(one.records > 1 && is_named_like_records(one.file), one.records);
  });
  const std::string folder = std::filesystem::path(source.file).parent_path();
  if (!folder.empty() && watch.paths_of(Op::kList).contains(folder)) {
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

std::vector<Draft> other_deliveries(const Watch& watch, const Draft& draft, const Reading* clean) {
  const Servers& servers = watch.single().servers;
  const std::optional<Draft::Source> read = source_read(watch);
  const std::vector<std::string> files = read ? std::vector{read->file} : files_of_records(servers.project);
  const std::optional<RecordFile> candidate = files.empty() ? std::nullopt : candidate_in(files.front(), servers.spec);
  std::vector<Draft> drafts;
  const auto add = [&](const std::string& mode) -> Draft::Source& {
    Draft::Source& source = drafts.emplace_back(draft).source.emplace(read.value_or(candidate->source));
    source.mode = read ? read->mode : mode;
    return source;
  };
  if (!candidate) {
    return drafts;
  }
  if (!read) {
    std::ranges::for_each(empty_folders(watch), [&](const std::string& folder) { add("files").dir = folder; });
    std::vector<std::string> places =
        clean != nullptr ? landing_tables(*clean, candidate->first) : std::vector<std::string>{};
    std::ranges::copy(places_asked_about(watch.run()), std::back_inserter(places));
    std::ranges::for_each(places, [&](const std::string& place) { add("table").into = place; });
    // A consumer shows no request for a topic that is not there, so the file's own name is tried.
    if (const auto bus = std::ranges::find(draft.sinks, "kafka", &Draft::Sink::type); bus != draft.sinks.end()) {
      const std::string topic = files.front().substr(0, files.front().find('.'));
      add("table").into = bus->name + "." + topic;
      drafts.back().sink_named(bus->name).topics.insert(topic);
    }
    add("stdin");
  }
  // A scheduled job is often told its day.
  for (const auto& [column, value] : candidate->first) {
    if (glob_matches("[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]", value.text)) {
      add("batch").batch_by = column;
    }
  }
  return drafts;
}

void guess_key(const Servers& servers, const std::vector<std::vector<std::string>>& primary_keys,
               Draft::Source& source) {
  constexpr std::size_t kRecordsSampled = 200;
  const Input& input = servers.data->inputs().front();
  const auto sampled = static_cast<std::ptrdiff_t>(std::min(input.records.size(), kRecordsSampled));
  const std::vector<Fields> rows =
      fields_of(servers.spec.sources.front(), input, {input.records.begin(), input.records.begin() + sampled});
  const auto is_column = [&](const std::string& name) {
    return std::ranges::all_of(rows, [&](const Fields& row) { return find_field(row, name) != nullptr; });
  };
  const auto named = [&](std::initializer_list<const char*> globs) {
    std::vector<std::string> names;
    for (const char* glob : globs) {
      std::ranges::copy_if(servers.records->columns(), std::back_inserter(names), [&](const std::string& name) {
        return glob_matches(glob, lower_case(name)) && is_column(name);
      });
    }
    return names;
  };
  std::vector<std::vector<std::string>> keys;
  std::ranges::copy_if(primary_keys, std::back_inserter(keys),
                       [&](const auto& key) { return !key.empty() && std::ranges::all_of(key, is_column); });
  // A coarser one is that of a table of totals.
  std::ranges::stable_sort(keys, std::greater{}, [&](const auto& key) { return count_distinct(rows, key); });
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

void choose_batches(SingleMachine& single, Draft& draft) {
  Draft cut = draft;
  Draft::Source& source = cut.source.value();
  source.batches = std::min(kUsualBatches, source.records);
  const auto whole = single.clean_run().reading;
  if (!source.batch_by.empty() || source.batches == 1) {
    return;
  }
  std::vector<std::string> modes = {source.mode};
  if (source.mode == "batch" && forgets_earlier_batches(single, whole)) {
    draft.source.value().mode = modes.front() = source.file.ends_with(".parquet") ? "batch" : "log";
  } else if (source.mode == "batch") {
    modes.emplace_back("log");
  }
  single.machine.restore(nullptr);
  for (const std::string& mode : modes) {
    source.mode = mode;
    try {
      if (compare(whole, SingleMachine(spec_of(cut), kOutName).clean_run().reading).empty()) {
        draft = cut;
        return;
      }
    } catch (const UserError&) {
      continue;  // It cannot take its input that way.
    }
  }
}

}  // namespace samesink
