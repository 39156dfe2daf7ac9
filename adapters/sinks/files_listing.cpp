#include "adapters/sinks/files_listing.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <sstream>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/sinks/file_url.h"
#include "adapters/sources/source.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 1'000'000;
constexpr const char* kSparkLog = "_spark_metadata";

/// The log files that describe the current state: the last compacted batch, and every batch after it.
std::vector<fs::path> spark_batches(const fs::path& log) {
  std::map<std::uint64_t, fs::path> batches;
  std::uint64_t first = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(log)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    const auto [rest, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    const std::string_view suffix = rest;
    if (error == std::errc{} && entry.is_regular_file() && (suffix.empty() || suffix == ".compact")) {
      batches[number] = entry.path();
      first = suffix.empty() ? first : std::max(first, number);
    }
  }
  std::vector<fs::path> current;
  for (auto batch = batches.lower_bound(first); batch != batches.end(); ++batch) {
    current.push_back(batch->second);
  }
  return current;
}

/// The absolute paths that Spark's file sink has committed; nothing if its log is damaged.
std::optional<std::set<std::string>> spark_files(const fs::path& log) {
  std::set<std::string> paths;
  for (const fs::path& batch : spark_batches(log)) {
    std::istringstream lines(read_file(batch));
    std::string line;
    if (!std::getline(lines, line) || trim(line) != "v1") {
      return std::nullopt;
    }
    while (std::getline(lines, line)) {
      const Fields fields = json_fields(line).value_or(Fields{});
      const Value* path = find_field(fields, "path");
      const Value* action = find_field(fields, "action");
      if (path == nullptr) {
        return std::nullopt;
      }
      if (action != nullptr && action->text == "delete") {
        paths.erase(path_of_url(path->text));
      } else {
        paths.insert(path_of_url(path->text));
      }
    }
  }
  return paths;
}

std::string below(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + "/" + name;
}

/// As in Spark, "_loaded_on=2024-03-01" is a partition.
bool is_hidden(const std::string& leaf) {
  return leaf.starts_with('.') || (leaf.starts_with('_') && leaf.find('=') == std::string::npos);
}

bool may_hold_output(const std::string& hidden_leaf) {
  return !any_glob_matches({".*", "*tmp*", "*temp*", "*stag*", "*draft*", "*pending*", "*progress*", "*checkpoint*",
                            "*metadata*", "*manifest*", "_delta_log"},
                           lower_case(hidden_leaf));
}

class Lister {
 public:
  Lister(const fs::path& root, const std::vector<std::string>& exclude, const Follow& follow)
      : root_(root.filename()), exclude_(exclude), follow_(follow) {}

  FileListing listing;

  void visit(const fs::path& entry, const std::string& name) {
    throw_if_interrupted();
    if (++entries_ > kMostEntries) {
      throw UserError(fmt::format("{} holds more than {} files", root_, kMostEntries),
                      "check with fewer records (source.limit), or leave folders out with exclude");
    }
    if (!name.empty() && any_glob_matches(exclude_, name)) {
      return;
    }
    std::error_code error;
    const bool is_link = fs::is_symlink(entry, error);
    const fs::path path = is_link ? follow_(entry) : entry;
    const fs::file_status status = fs::status(path, error);
    if (error && is_link) {
      listing.oddities[name] = "a link to nothing";
    } else if (::access(path.c_str(), fs::is_directory(status) ? R_OK | X_OK : R_OK) != 0) {
      listing.unreadable[name] = std::generic_category().message(errno);
    } else if (fs::is_directory(status)) {
      visit_folder(path, name);
    } else if (fs::is_regular_file(status)) {
      require_sink_size(bytes_ += fs::file_size(path), root_);
      listing.files[name] = path;
    } else {
      listing.oddities[name] = fs::is_fifo(status) ? "a FIFO" : "a socket or a device";
    }
  }

 private:
  void visit_folder(const fs::path& path, const std::string& name) {
    const fs::path real = fs::canonical(path);
    if (!ancestors_.insert(real).second) {
      listing.oddities[name] = "a link to a folder above it";
      return;
    }
    if (std::error_code error; fs::is_directory(real / kSparkLog, error)) {
      visit_committed(real, name);
    } else {
      for (const fs::directory_entry& entry : fs::directory_iterator(real)) {
        const std::string leaf = entry.path().filename();
        if (!is_hidden(leaf)) {
          visit(entry.path(), below(name, leaf));
        } else if (may_hold_output(leaf)) {
          visit_hidden(entry.path(), below(name, leaf));
        }
      }
    }
    ancestors_.erase(real);
  }

  /// Follows no link, and passes over what cannot be read: none of this is compared.
  void visit_hidden(const fs::path& path, const std::string& name) {
    throw_if_interrupted();
    std::error_code error;
    const fs::file_status status = fs::symlink_status(path, error);
    if (any_glob_matches(exclude_, name)) {
      return;
    }
    if (fs::is_regular_file(status)) {
      listing.hidden[name] = path;
    } else if (fs::is_directory(status)) {
      for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
        visit_hidden(entry->path(), below(name, entry->path().filename()));
      }
    }
  }

  void visit_committed(const fs::path& folder, const std::string& name) {
    const std::optional<std::set<std::string>> committed = spark_files(folder / kSparkLog);
    if (!committed) {
      listing.unreadable[below(name, kSparkLog)] = "Spark's log of committed files is damaged";
      return;
    }
    for (const std::string& text : *committed) {
      const fs::path logged = text;
      // The log's paths are absolute and may predate a move. Only Hive partitions lie between folder and file.
      fs::path relative = logged.filename();
      for (fs::path up = logged.parent_path();
           up.filename().string().find('=') != std::string::npos && up.filename() != folder.filename();
           up = up.parent_path()) {
        relative = up.filename() / relative;
      }
      visit(folder / relative, below(name, relative));
    }
  }

  std::string root_;
  const std::vector<std::string>& exclude_;
  const Follow& follow_;
  std::set<fs::path> ancestors_;
  std::size_t entries_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

FileListing list_files(const fs::path& root, const std::vector<std::string>& exclude, const Follow& follow) {
  Lister lister(root, exclude, follow);
  const fs::path folder = follow(root.parent_path());
  const fs::path entry = folder / root.filename();
  if (std::error_code error; !folder.empty() && fs::symlink_status(entry, error).type() != fs::file_type::not_found) {
    lister.visit(entry, fs::is_directory(follow(entry), error) ? "" : root.filename());
  }
  return std::move(lister.listing);
}

}  // namespace samesink
