#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/compare/snapshot.h"
#include "adapters/sinks/digest_cache.h"

namespace samesink {

/// A query's rows, or why DuckDB refused it.
struct Answer {
  Table rows;
  std::optional<std::string> error;
};

struct DuckdbJob {
  std::filesystem::path folder;  ///< Private to the job, and where relative paths start.
  std::string database;          ///< A file in `folder`; empty for none.
  std::string prelude;           ///< Our own statements, run before the queries.
  std::vector<std::string> queries;
};

/// Answers by the digest of all that they depend on. Most trials end with files that another has left before, and
/// starting DuckDB costs more than the rest of a snapshot. Workers share it.
class AnswerCache {
 public:
  /// Answers each query, which must be one SELECT; `keys` has a digest for each. For those that it does not hold,
  /// it starts the command once, and once more after each that fails.
  [[nodiscard]] std::vector<std::shared_ptr<const Answer>> answer(DuckdbJob job, const std::vector<Digest>& keys);

 private:
  DigestCache<Answer> known_;
};

/// The rows of each Parquet file, given its bytes.
[[nodiscard]] std::vector<std::shared_ptr<const Answer>> read_parquet(const std::vector<std::string>& files,
                                                                      const std::filesystem::path& scratch,
                                                                      AnswerCache& cache);

}  // namespace samesink
