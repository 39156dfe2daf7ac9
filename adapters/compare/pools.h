#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "adapters/compare/snapshot.h"

namespace samesink {

/// A CSV line's cells, sorted, since the order of columns does not count.
using Line = std::vector<std::string>;
[[nodiscard]] Line first_line_of(const Part& part);

/// Some of the files behind one table.
struct Share {
  const Table* table = nullptr;
  std::vector<const Part*> parts;

  /// Their rows, where a CSV file's first line names its columns if it is one of `headers`, and is otherwise a row.
  /// Nothing if that is just what `table` holds.
  [[nodiscard]] std::optional<Table> reread(const std::set<Line>& headers) const;
};

/// The files of one stem, in the clean run and in a trial.
struct Pool {
  std::string name;
  Share clean;
  Share now;
};

/// Splits the table called `name` by stem. If there is only one, it keeps that name.
[[nodiscard]] std::vector<Pool> pools_of(const std::string& name, const Table& clean, const Table& now);

}  // namespace samesink
