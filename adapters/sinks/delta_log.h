#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "adapters/sinks/duckdb_command.h"

namespace samesink {

/// The table cannot be read, by us or by any Delta reader.
class DamagedDelta : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct DeltaColumn {
  std::string name;
  std::string type;  ///< As the protocol spells it: "long", "decimal(10,2)". Empty for a nested type.
  bool is_identity = false;
};

/// Each partition column's value; nothing for a null.
using Partition = std::map<std::string, std::optional<std::string>>;

/// The current version of a Delta table.
struct DeltaVersion {
  std::vector<DeltaColumn> columns;
  std::map<std::string, Partition> files;  ///< By path: relative to the table, or absolute.
};

/// Replays the log from its last whole checkpoint, as https://github.com/delta-io/delta/blob/master/PROTOCOL.md
/// says. Nothing if there is no commit yet. Throws DamagedDelta, and a UserError for a feature that we cannot read.
[[nodiscard]] std::optional<DeltaVersion> read_delta_log(const std::filesystem::path& table,
                                                         const std::filesystem::path& scratch, AnswerCache& cache);

/// The bytes of one of the table's files. Throws DamagedDelta if there is no such regular file.
[[nodiscard]] std::string read_delta_file(const std::filesystem::path& file);

}  // namespace samesink
