#pragma once

#include <memory>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "tests/support/folder.h"

namespace samesink::test {

/// A sink named "out", in a workspace of its own.
class LocalSink {
 public:
  /// `keys` is the body of its `[sinks.out]` table.
  explicit LocalSink(const std::string& keys, const Files& files = {});

  Sink* operator->() { return sink_.get(); }

  /// Runs a program in the workspace, and fails the test if it fails.
  void run(const std::vector<std::string>& argv) const;

  Folder workspace;
  Folder scratch;
  std::unique_ptr<SinkType> type;

 private:
  std::unique_ptr<Sink> sink_;
};

/// Each row as "a=1 b='x'", sorted. Text is quoted, a float ends in f, and absent cells are left out.
[[nodiscard]] std::vector<std::string> rows_of(const Table& table);

[[nodiscard]] std::vector<std::string> table_names(const Snapshot& snapshot);

/// Each difference as "SYMPTOM TABLE COUNT".
[[nodiscard]] std::vector<std::string> symptoms_of(const Snapshot& clean, const Snapshot& now,
                                                   const CompareRules& rules = {});

}  // namespace samesink::test
