#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace samesink::python {

/// What one type of sink needs from PyPI.
struct Needs {
  std::string type;
  std::string name;                       ///< For messages.
  std::vector<std::string> accepted;      ///< In the user's own Python: each a package, a space and a glob of versions.
  std::vector<std::string> requirements;  ///< For pip, pinned.
};

/// How to start a type's script.
struct Installation {
  std::string name;
  std::filesystem::path python;
  std::filesystem::path script;
};

/// The folder that `fetch` has filled, if it has.
[[nodiscard]] std::optional<std::filesystem::path> fetched(const Needs& needs);

/// The Python in samesink's cache, or else the first on the PATH that has the packages.
[[nodiscard]] std::optional<std::filesystem::path> find_python(const Needs& needs);

/// Also writes the scripts into `scratch`. Throws a UserError that gives the command to fetch them.
[[nodiscard]] Installation install(const Needs& needs, const std::filesystem::path& scratch);

/// Says where they now are.
[[nodiscard]] std::string fetch(const Needs& needs);

}  // namespace samesink::python
