#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "adapters/base/error.h"

namespace samesink {

/// A shell line, which goes to `/bin/sh -c`, or an argv.
struct Command {
  std::vector<std::string> argv;
  std::string text;  ///< As a person would type it.

  [[nodiscard]] static Command shell(const std::string& line);
  [[nodiscard]] static Command program(const std::vector<std::string>& argv);
};

/// One table of a user's TOML file. A getter gives nothing for an absent key, and throws a UserError
/// with file, line and column for a value of the wrong kind. Copies share the parsed document.
class TomlTable {
 public:
  [[nodiscard]] static TomlTable load(const std::filesystem::path& file);
  [[nodiscard]] static TomlTable parse(std::string_view text, const std::string& file_name);

  /// Refuses any other key, suggesting the nearest. Call it before the getters, so that a
  /// misspelt key is reported as such and not as a missing one.
  void allow_only(const std::vector<std::string>& known) const;

  [[nodiscard]] bool has(const std::string& key) const;
  /// In the file's order.
  [[nodiscard]] std::vector<std::string> keys() const;

  [[nodiscard]] std::optional<std::string> string(const std::string& key) const;
  /// Present and not empty.
  [[nodiscard]] std::string required_string(const std::string& key) const;
  [[nodiscard]] std::optional<std::string> choice(const std::string& key,
                                                  const std::vector<std::string>& choices) const;
  [[nodiscard]] std::optional<bool> boolean(const std::string& key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& key, std::int64_t least,
                                                    std::int64_t most = INT32_MAX) const;
  /// A string, a whole number or a boolean, as text. Requires that the key is there.
  [[nodiscard]] std::string scalar(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<std::chrono::milliseconds> duration(const std::string& key) const;
  [[nodiscard]] std::optional<Command> command(const std::string& key) const;
  /// A path that stays inside the project's folder, normalised.
  [[nodiscard]] std::optional<std::string> inner_path(const std::string& key) const;

  /// In the three list getters a lone value stands for a list of one, and an absent key for none.
  [[nodiscard]] std::vector<std::string> strings(const std::string& key) const;
  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& key, std::int64_t least,
                                                   std::int64_t most = INT32_MAX) const;
  [[nodiscard]] std::vector<TomlTable> tables(const std::string& key) const;

  [[nodiscard]] std::optional<TomlTable> table(const std::string& key) const;
  [[nodiscard]] bool holds_table(const std::string& key) const;
  /// A table of strings, in the file's order.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> string_table(const std::string& key) const;

  /// Of the key's value, or of the table itself when the key is absent.
  [[nodiscard]] Location location(const std::string& key = {}) const;
  /// "source.key", for messages.
  [[nodiscard]] std::string full_name(const std::string& key) const;

  /// Throws "FILE:LINE:COLUMN: TABLE.KEY PROBLEM".
  [[noreturn]] void fail(const std::string& key, const std::string& problem, const std::string& hint = {}) const;

 private:
  struct Node;
  explicit TomlTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace samesink
