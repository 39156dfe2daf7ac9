#include "adapters/os/files.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/compare/stems.h"
#include "adapters/sinks/duckdb_command.h"
#include "adapters/sinks/files_listing.h"
#include "adapters/sinks/files_sink.h"
#include "adapters/sinks/files_text.h"
#include "adapters/sources/gzip.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

enum class Format { kBytes, kJson, kJsonLines, kCsv, kTsv, kParquet };

/// By extension, looking past those of gzip and of log rotation: events.jsonl.2.gz, events.jsonl-20240131.
Format format_of(const std::string& path) {
  std::string name = lower_case(fs::path(path).filename().string());
  name.resize(name.size() - (name.ends_with(".gz") ? 3 : 0));
  const bool rotated = name.find_last_not_of("0123456789.-_") + 1 < name.size();
  name.resize(name.find_last_not_of("0123456789.-_") + 1);
  if (name.ends_with(".json")) {
    // Spark's JSON is JSON Lines.
    return name.starts_with("part-") ? Format::kJsonLines : rotated ? Format::kBytes : Format::kJson;
  }
  const std::map<std::string, Format> formats = {{".jsonl", Format::kJsonLines},
                                                 {".ndjson", Format::kJsonLines},
                                                 {".csv", Format::kCsv},
                                                 {".tsv", Format::kTsv},
                                                 {".parquet", Format::kParquet}};
  const auto format = formats.find(fs::path(name).extension());
  return format == formats.end() ? Format::kBytes : format->second;
}

bool is_indented_json(std::string_view text) {
  return !json_fields(text.substr(0, text.find('\n'))) && json_value(text);
}

/// Readers join parts by column name, and find null where one lacks a column.
void add_without_nulls(const Table& part, Table& table) {
  Fields fields;
  for (std::size_t index = 0; index < part.size(); ++index) {
    Row row = part.row(index);
    fields.clear();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].kind != Value::Kind::kNull) {
        fields.emplace_back(part.columns()[i], std::move(row[i]));
      }
    }
    table.add(fields);
  }
}

/// Rows under a hidden name, such as "_rejected/part-1.csv", may be output that the user takes to be compared.
void note_hidden(const FileListing& listing, Snapshot& snapshot) {
  for (const auto& [name, path] : listing.hidden) {
    if (const Format format = format_of(name); format == Format::kBytes || format == Format::kJson) {
      continue;
    }
    std::size_t end = 0;
    for (std::size_t begin = 0; end != std::string::npos; begin = end + 1) {
      end = name.find('/', begin);
      if (name[begin] == '_' && name.substr(begin, end - begin).find('=') == std::string::npos) {
        break;
      }
    }
    std::error_code unreadable;
    const std::uintmax_t size = fs::file_size(path, unreadable);
    const std::string bytes = size <= kLargestSink ? try_read_file(path).value_or("") : "";
    const std::string what =
        end == std::string::npos ? "the hidden file " + name : "the hidden folder " + name.substr(0, end + 1);
    snapshot.not_compared[what] += Hasher().add(size).add(digest_of(bytes)).digest();
  }
}

class FilesSink : public Sink {
 public:
  FilesSink(const SinkSpec& spec, bool by_name, const SinkContext& context, AnswerCache& cache)
      : spec_(spec),
        by_name_(by_name),
        root_(context.workspace / spec.path),
        scratch_(context.scratch),
        follow_(context.follow),
        cache_(cache) {}

  Snapshot snapshot() override {
    FileListing listing = list_files(root_, spec_.rules.exclude, follow_);
    std::error_code missing;
    pools_ = !by_name_ && fs::is_directory(follow_(root_), missing);
    Snapshot snapshot{.unreadable = std::move(listing.unreadable)};
    for (const auto& [name, what] : listing.oddities) {
      Table& table = snapshot.tables[name];
      table.kind = Table::Kind::kFile;
      table.add(Fields{{"type", Value::of_text(what)}});
    }
    std::vector<std::string> parquet_names;
    std::vector<std::string> parquet_files;
    for (const auto& [name, path] : listing.files) {
      std::optional<std::string> bytes = read_file(path);
      // Even a file that is compared by bytes: gzip's header holds the time.
      if (lower_case(name).ends_with(".gz")) {
        bytes = gunzip(*bytes);
      }
      if (!bytes) {
        snapshot.unreadable[name] = "its gzip stream is damaged or cut short";
      } else if (format_of(name) == Format::kParquet) {
        parquet_names.push_back(name);
        parquet_files.push_back(std::move(*bytes));
      } else {
        add_text(name, *bytes, snapshot);
      }
    }
    if (!parquet_files.empty()) {
      add_parquet(parquet_names, parquet_files, snapshot);
    }
    note_hidden(listing, snapshot);
    return snapshot;
  }

 private:
  [[nodiscard]] bool is_pooled(const fs::path& name) const { return pools_ && is_part_name(name.filename().string()); }

  /// Has `read` add a file's rows to its own table, or to "FOLDER/*" if it is one part of many.
  void add_part(const fs::path& name, Snapshot& snapshot, const std::function<Part(Table&)>& read) const {
    Table& table = snapshot.tables[is_pooled(name) ? name.parent_path() / "*" : name];
    if (is_pooled(name) && table.aliases.empty()) {
      table.aliases = {name.has_parent_path() ? name.parent_path() : root_.filename(), name.parent_path() / "*"};
    }
    const std::size_t begin = table.size();
    Part part = read(table);
    part.path = name;
    part.begin = begin;
    part.end = table.size();
    table.parts.push_back(std::move(part));
  }

  void add_text(const std::string& name, const std::string& text, Snapshot& snapshot) const {
    try {
      const Format format = format_of(name);
      if (format == Format::kBytes) {
        snapshot.tables[name] = bytes_table(text);
      } else if (format == Format::kJson || (format == Format::kJsonLines && is_indented_json(text))) {
        snapshot.tables[name] = json_table(text);
      } else if (format == Format::kJsonLines) {
        add_part(name, snapshot, [&](Table& table) {
          add_json_lines(text, table);
          return Part();
        });
      } else {
        add_part(name, snapshot,
                 [&](Table& table) { return add_csv(text, format == Format::kTsv ? '\t' : ',', table); });
      }
    } catch (const UserError& error) {
      throw UserError("cannot compare " + name + " in sink " + spec_.name + ": " + error.what(), error.hint());
    }
  }

  void add_parquet(const std::vector<std::string>& names, const std::vector<std::string>& files,
                   Snapshot& snapshot) const {
    const std::vector<std::shared_ptr<const Answer>> answers = read_parquet(files, scratch_, cache_);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (answers[i]->error) {
        snapshot.unreadable[names[i]] = *answers[i]->error;
      } else {
        add_part(names[i], snapshot, [&](Table& table) {
          is_pooled(names[i]) ? add_without_nulls(answers[i]->rows, table) : table.add_all(answers[i]->rows);
          return Part();
        });
      }
    }
  }

  const SinkSpec& spec_;
  bool by_name_;
  fs::path root_;
  fs::path scratch_;
  Follow follow_;
  AnswerCache& cache_;
  bool pools_ = false;
};

class FilesType : public SinkType {
 public:
  FilesType(SinkSpec spec, bool by_name) : SinkType(std::move(spec)), by_name_(by_name) {}

  [[nodiscard]] Traits traits() const override { return {}; }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<FilesSink>(spec(), by_name_, context, cache_);
  }

 private:
  bool by_name_;
  AnswerCache cache_;
};

}  // namespace

std::unique_ptr<SinkType> files_sink_for(SinkSpec spec, bool by_name) {
  return std::make_unique<FilesType>(std::move(spec), by_name);
}

std::unique_ptr<SinkType> read_files_sink(const std::string& name, const TomlTable& table) {
  SinkSpec spec = read_sink_spec(name, table, {"path", "by_name"});
  return files_sink_for(std::move(spec), table.boolean("by_name").value_or(false));
}

}  // namespace samesink
