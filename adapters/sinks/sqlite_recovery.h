#pragma once

#include "adapters/sinks/sink.h"
#include "adapters/sinks/sqlite_format.h"

namespace samesink {

/// Fingerprints a database by what a connection would find in it after crash recovery.
class SqliteRecovery : public Recovery {
 public:
  explicit SqliteRecovery(const SqliteFiles& files) : files_(files) {}

  [[nodiscard]] std::vector<std::string> files() const override {
    return {files_.main, files_.journal, files_.wal, files_.shm};
  }
  [[nodiscard]] bool may_change(const Effect& done) override { return files_.may_change(done); }
  [[nodiscard]] std::optional<Digest> digest(const std::filesystem::path& copy) const override;

 private:
  const SqliteFiles& files_;
};

}  // namespace samesink
