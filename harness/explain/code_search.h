#pragma once

#include <map>
#include <optional>
#include <string>

#include "scenarios/effect.h"

// Finds a command or a statement in the project's text. Each search gives a place only if no other fits as well.

namespace samesink {

/// The project's code, by file.
using CodeFiles = std::map<std::string, std::string>;

struct CodePlace {
  std::string file;
  std::size_t line = 0;

  auto operator<=>(const CodePlace&) const = default;
};

/// As a statement may spell it: with no schema, in lower case.
[[nodiscard]] std::string bare_name_of(const std::string& table);

/// Whether the file could hold such code.
[[nodiscard]] bool is_named_like_code(const std::string& file);

/// The SQL statement or the shell command that makes an effect.
[[nodiscard]] std::optional<CodePlace> find_effect(const CodeFiles& files, const Effect& effect);

/// The dbt model of that name, or else the statement that writes that table.
[[nodiscard]] std::optional<CodePlace> find_writer(const CodeFiles& files, const std::string& table);

/// The statement that deletes rows from that table.
[[nodiscard]] std::optional<CodePlace> find_deleter(const CodeFiles& files, const std::string& table);

}  // namespace samesink
