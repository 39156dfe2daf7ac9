#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "scenarios/effect.h"

namespace samesink::test {

/// Files, a server and a clock, in memory. All of it is state.
struct World {
  struct File {
    std::string content;
    std::int64_t mtime = 0;
    std::optional<std::pair<std::string, std::int64_t>> durable;  ///< While it has writes that are not synced.
  };

  std::map<std::string, std::uint64_t> names;
  std::map<std::uint64_t, File> files;
  std::map<std::string, std::int64_t> folders = {{".", 1}, {"dir", 2}};
  std::string server;
  std::int64_t now = 3;
  std::int64_t server_lag = 0;
  std::optional<std::int64_t> leapt_at;  ///< When a day passed.

  [[nodiscard]] bool has(const std::string& name) const { return names.contains(name); }
  [[nodiscard]] std::string content(const std::string& name) const {
    return has(name) ? files.at(names.at(name)).content : "";
  }
  /// 0 for what is not there.
  [[nodiscard]] std::int64_t mtime(const std::string& name) const;

  /// Returns the file's number.
  std::uint64_t create(const std::string& name);
  void write(std::uint64_t file, const std::string& content);
  void truncate(std::uint64_t file);
  void remove(const std::string& name);
  void link(const std::string& from, const std::string& to);
  void rename(const std::string& from, const std::string& to);
  void cut_power();

  /// What the database holds once it is recovered, in the order of its row ids.
  [[nodiscard]] std::string rows() const;
};

}  // namespace samesink::test
