#include "adapters/os/files.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sinks/duckdb_command.h"
#include "adapters/sinks/files_listing.h"
#include "adapters/sinks/files_text.h"
#include "adapters/sinks/sink.h"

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

class FilesSink : public Sink {
 public:
  FilesSink(const SinkSpec& spec, const SinkContext& context, AnswerCache& cache)
      : spec_(spec),
        root_(context.workspace / spec.path),
        scratch_(context.scratch),
        follow_(context.follow),
        cache_(cache) {}

  Snapshot snapshot() override {
    FileListing listing = list_files(root_, spec_.rules.exclude, follow_);
    std::error_code missing;
    is_folder_ = fs::is_directory(follow_(root_), missing);
    Snapshot snapshot{.unreadable = std::move(listing.unreadable)};
    for (const auto& [name, what] : listing.oddities) {
      Table& table = snapshot.tables[name];
      table.kind = Table::Kind::kFile;
      table.add(Fields{{"type", Value::of_text(what)}});
    }
    std::vector<std::string> parquet_names;
    std::vector<std::string> parquet_files;
    std::map<std::string, std::string> one_liners;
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
      } else if (trim(*bytes).find('\n') == std::string_view::npos) {
        one_liners[name] = std::move(*bytes);
      } else {
        add_text(name, *bytes, snapshot);
      }
    }
    // Last, because only the other parts can tell whether a lone line is their header.
    for (const auto& [name, text] : one_liners) {
      add_text(name, text, snapshot);
    }
    if (!parquet_files.empty()) {
      add_parquet(parquet_names, parquet_files, snapshot);
    }
    return snapshot;
  }

 private:
  /// The table that a file's rows go to: its own, or "FOLDER/*" if it is one numbered part of many.
  Table& rows_of(const std::string& name, Snapshot& snapshot) const {
    const fs::path path = name;
    if (!has_digit(path.filename().string()) || !is_folder_) {
      return snapshot.tables[name];
    }
    Table& parts = snapshot.tables[path.parent_path() / "*"];
    if (parts.aliases.empty()) {
      parts.aliases.push_back(path.has_parent_path() ? path.parent_path() : root_.filename());
    }
    parts.aliases.push_back(name);
    return parts;
  }

  void add_text(const std::string& name, const std::string& text, Snapshot& snapshot) const {
    try {
      const Format format = format_of(name);
      if (format == Format::kBytes) {
        snapshot.tables[name] = bytes_table(text);
      } else if (format == Format::kJson || (format == Format::kJsonLines && is_indented_json(text))) {
        snapshot.tables[name] = json_table(text);
      } else if (format == Format::kJsonLines) {
        add_json_lines(text, rows_of(name, snapshot));
      } else {
        add_csv(text, format == Format::kTsv ? '\t' : ',', rows_of(name, snapshot));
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
        rows_of(names[i], snapshot).add_all(answers[i]->rows);
      }
    }
  }

  const SinkSpec& spec_;
  fs::path root_;
  fs::path scratch_;
  Follow follow_;
  AnswerCache& cache_;
  bool is_folder_ = false;
};

class FilesType : public SinkType {
 public:
  using SinkType::SinkType;

  [[nodiscard]] Traits traits() const override { return {}; }

  std::unique_ptr<Sink> open(const SinkContext& context) override {
    return std::make_unique<FilesSink>(spec(), context, cache_);
  }

 private:
  AnswerCache cache_;
};

}  // namespace

std::unique_ptr<SinkType> read_files_sink(const std::string& name, const TomlTable& table) {
  return std::make_unique<FilesType>(read_sink_spec(name, table, {"path"}));
}

}  // namespace samesink
