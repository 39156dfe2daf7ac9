#include "adapters/sinks/delta_log.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/file_url.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::size_t kVersionDigits = 20;
constexpr std::size_t kPartDigits = 10;

[[noreturn]] void refuse(const std::string& feature) {
  throw UserError(
      fmt::format("the Delta table uses {}, which samesink cannot read", feature),
      "run `samesink fetch delta` for delta-rs, which reads more, or print the rows through a command sink");
}

std::uint64_t number_in(std::string_view digits) {
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

/// The log's files. `_last_checkpoint` only saves a listing, so it is not consulted.
struct LogFiles {
  explicit LogFiles(const fs::path& log) {
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<fs::path>> parts;
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(log, missing)) {
      const std::string name = entry.path().filename();
      if (name.find_first_not_of("0123456789") != kVersionDigits) {
        continue;
      }
      const std::string rest = name.substr(kVersionDigits);
      if (rest == ".json") {
        commits[number_in(name)] = entry.path();
      } else if (rest == ".checkpoint.parquet") {
        parts[{number_in(name), 1}] = {entry.path()};
      } else if (glob_matches(".checkpoint.??????????.??????????.parquet", rest)) {
        parts[{number_in(name), number_in(rest.substr(rest.rfind('.') - kPartDigits))}].push_back(entry.path());
      } else if (glob_matches(".checkpoint.*-*-*-*-*.[jp]*[nt]", rest)) {
        refuse("the v2Checkpoint feature");
      }
    }
    for (const auto& [which, files] : parts) {
      if (files.size() == which.second) {
        next_version = which.first + 1;
        checkpoint = files;
      }
    }
  }

  std::map<std::uint64_t, fs::path> commits;
  std::vector<fs::path> checkpoint;  ///< The parts of the last one that has them all.
  std::uint64_t next_version = 0;    ///< The first that the checkpoint does not cover.
};

const Json& member(const Json& object, const char* name) {
  static const Json null;
  return object.contains(name) ? object.at(name) : null;
}

class Replay {
 public:
  /// The actions of one commit, or of one checkpoint. They have no order among themselves.
  void apply(const std::vector<Json>& actions) {
    for (const Json& action : actions) {
      if (const Json& remove = member(action, "remove"); !remove.is_null()) {
        files_.erase(identity_of(remove));
      }
    }
    for (const Json& action : actions) {
      if (const Json& add = member(action, "add"); !add.is_null()) {
        files_[identity_of(add)] = add.at("partitionValues");
      } else if (!member(action, "metaData").is_null()) {
        metadata_ = action.at("metaData");
      } else if (!member(action, "protocol").is_null()) {
        protocol_ = action.at("protocol");
      }
    }
  }

  [[nodiscard]] DeltaVersion result() const {
    if (metadata_.is_null() || protocol_.is_null()) {
      throw DamagedDelta("its log has no metaData or no protocol action");
    }
    refuse_unknown_features();
    DeltaVersion version;
    const Json schema = Json::parse(metadata_.at("schemaString").get<std::string>());
    for (const Json& field : schema.at("fields")) {
      const Json& type = field.at("type");
      version.columns.push_back({field.at("name"), type.is_string() ? type.get<std::string>() : "",
                                 member(field, "metadata").contains("delta.identity.start")});
    }
    for (const auto& [file, values] : files_) {
      if (!file.second.empty()) {
        refuse("deletion vectors");
      }
      Partition& partition = version.files[file.first];
      for (const Json& column : metadata_.at("partitionColumns")) {
        const Json& value = member(values, column.get_ref<const std::string&>().c_str());
        const std::string text = value.is_null() ? "" : value.get<std::string>();
        partition[column] = text.empty() ? std::nullopt : std::optional(text);
      }
    }
    return version;
  }

 private:
  /// A logical file is its path and its deletion vector.
  static std::pair<std::string, std::string> identity_of(const Json& action) {
    const std::string url = action.at("path");
    if (!url.starts_with("file:") && url.find("://") != std::string::npos) {
      refuse("a data file outside this file system, " + url);
    }
    const Json& vector = member(action, "deletionVector");
    return {path_of_url(url),
            vector.is_null() ? "" : vector.at("pathOrInlineDv").dump() + member(vector, "offset").dump()};
  }

  void refuse_unknown_features() const {
    // The first two, and variants, are refused only where the table really uses them.
    const std::set<std::string> known = {"columnMapping", "deletionVectors",     "timestampNtz",
                                         "variantType",   "vacuumProtocolCheck", "variantType-preview"};
    const int reader_version = protocol_.at("minReaderVersion");
    if (reader_version > 3) {
      refuse(fmt::format("reader version {}", reader_version));
    }
    for (const Json& feature : member(protocol_, "readerFeatures")) {
      if (!known.contains(feature)) {
        refuse(fmt::format("the {} feature", feature.get<std::string>()));
      }
    }
    const Json& mapping = member(member(metadata_, "configuration"), "delta.columnMapping.mode");
    if (reader_version > 1 && !mapping.is_null() && mapping != "none") {
      refuse("column mapping");
    }
    if (metadata_.at("schemaString").get<std::string>().find(R"(ype":"variant")") != std::string::npos) {
      refuse("a variant column");
    }
  }

  std::map<std::pair<std::string, std::string>, Json> files_;
  Json metadata_;
  Json protocol_;
};

std::vector<Json> commit_actions(const fs::path& commit) {
  std::vector<Json> actions;
  std::istringstream lines(read_delta_file(commit));
  for (std::string line; std::getline(lines, line);) {
    if (trim(line).empty()) {
      continue;
    }
    // Checked first, so that nesting past our limit is refused before it can exhaust the stack.
    if (!json_value(line)) {
      throw DamagedDelta(fmt::format("commit {} is not valid JSON", commit.filename().string()));
    }
    actions.push_back(Json::parse(line));
  }
  return actions;
}

// Statistics may hold floats that JSON has no spelling for.
constexpr std::string_view kCheckpointQuery = R"sql(
SELECT regexp_replace(to_json(actions), '":-?(NaN|Infinity)', '":null', 'g') FROM read_parquet('{}.parquet') actions)sql";

std::vector<Json> checkpoint_actions(const std::vector<fs::path>& parts, const fs::path& scratch, AnswerCache& cache) {
  const TempDir folder(scratch, "checkpoint-");
  DuckdbJob job{.folder = folder.path()};
  std::vector<Digest> keys;
  for (const fs::path& part : parts) {
    const std::string bytes = read_delta_file(part);
    write_file(job.folder / fmt::format("{}.parquet", keys.size()), bytes);
    job.queries.push_back(fmt::format(kCheckpointQuery, keys.size()));
    keys.push_back(digest_of(bytes));
  }
  std::vector<Json> actions;
  for (const std::shared_ptr<const Answer>& part : cache.answer(job, keys)) {
    if (part->error) {
      throw DamagedDelta("its checkpoint cannot be read: " + *part->error);
    }
    for (std::size_t i = 0; i < part->rows.size(); ++i) {
      actions.push_back(Json::parse(part->rows.row(i).at(0).text));
    }
  }
  return actions;
}

}  // namespace

std::optional<DeltaVersion> read_delta_log(const fs::path& table, const fs::path& scratch, AnswerCache& cache) {
  const LogFiles log(table / "_delta_log");
  if (log.commits.empty() && log.checkpoint.empty()) {
    return std::nullopt;
  }
  try {
    Replay replay;
    replay.apply(checkpoint_actions(log.checkpoint, scratch, cache));
    std::uint64_t version = log.next_version;
    for (auto commit = log.commits.lower_bound(version); commit != log.commits.end(); ++commit, ++version) {
      if (commit->first != version) {
        throw DamagedDelta(fmt::format("its log lacks version {}", version));
      }
      replay.apply(commit_actions(commit->second));
    }
    return replay.result();
  } catch (const Json::exception& error) {
    throw DamagedDelta(fmt::format("its log holds a malformed action: {}", error.what()));
  }
}

std::string read_delta_file(const fs::path& file) {
  if (std::error_code error; !fs::is_regular_file(file, error)) {
    throw DamagedDelta(fmt::format("its log needs {}, which is missing", file.filename().string()));
  }
  require_sink_size(fs::file_size(file), file.filename().string());
  return read_file(file);
}

}  // namespace samesink
