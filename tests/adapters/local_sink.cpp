#include "tests/adapters/local_sink.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "adapters/base/text.h"

namespace samesink::test {

LocalSink::LocalSink(const std::string& keys, const Files& files)
    : workspace(files), type(read_sink("out", TomlTable::parse(keys, "samesink.toml"))) {
  type->start(scratch.path());
  sink_ = type->open({.workspace = workspace.path(),
                      .scratch = scratch.path(),
                      .run =
                          [this](const Command& command) {
                            return run_program({.argv = command.argv, .directory = workspace.path()});
                          },
                      .follow =
                          [](const std::filesystem::path& path) {
                            std::error_code loop;
                            return std::filesystem::weakly_canonical(path, loop);
                          },
                      .writable = [](const std::filesystem::path& path) { return path; }});
}

void LocalSink::run(const std::vector<std::string>& argv) const {
  const ProgramResult result = run_program({.argv = argv, .directory = workspace.path()});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
}

std::vector<std::string> rows_of(const Table& table) {
  std::vector<std::string> rows;
  for (std::size_t index = 0; index < table.size(); ++index) {
    std::vector<std::string> cells;
    const Row row = table.row(index);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto& [kind, text] = row[i];
      const std::string shown = kind == Value::Kind::kText    ? "'" + text + "'"
                                : kind == Value::Kind::kNull  ? "null"
                                : kind == Value::Kind::kFloat ? text + "f"
                                                              : text;
      if (kind != Value::Kind::kAbsent) {
        cells.push_back(table.columns()[i] + "=" + shown);
      }
    }
    rows.push_back(join(cells, " "));
  }
  std::ranges::sort(rows);
  return rows;
}

std::vector<std::string> table_names(const Snapshot& snapshot) {
  std::vector<std::string> names;
  names.reserve(snapshot.tables.size());
  for (const auto& table : snapshot.tables) {
    names.push_back(table.first);
  }
  return names;
}

std::vector<std::string> symptoms_of(const Snapshot& clean, const Snapshot& now, const CompareRules& rules) {
  std::vector<std::string> symptoms;
  for (const Difference& difference : diff("out", clean, now, rules)) {
    symptoms.push_back(fmt::format("{} {} {}", name_of(difference.symptom), difference.table, difference.count));
  }
  return symptoms;
}

}  // namespace samesink::test
