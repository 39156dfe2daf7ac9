#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/sinks/sink.h"

// Record batches, in which records travel and are stored.
namespace samesink::kafka {

struct StoredRecord {
  enum class Fate { kCommitted, kAborted, kOpen };

  std::int64_t offset = 0;
  std::optional<std::string> key;
  std::optional<std::string> value;
  std::string headers;  ///< As they are encoded; empty if there are none.
  Fate fate = Fate::kCommitted;
};

/// One partition's records, of every transaction, each judged by the marker that ends its own.
class Log {
 public:
  explicit Log(std::int64_t first_offset) : end_(first_offset) {}

  /// Takes the next batches, which must not be compressed. The last may be cut short, and is then left out.
  void add(std::string_view batches);

  [[nodiscard]] const std::vector<StoredRecord>& records() const { return records_; }
  /// The next offset. Markers take offsets too.
  [[nodiscard]] std::int64_t end() const { return end_; }

 private:
  void add_batch(std::string_view batch);

  std::vector<StoredRecord> records_;
  std::map<std::int64_t, std::vector<std::size_t>> open_;  ///< Places in `records_`, by producer.
  std::int64_t end_;
};

/// One batch with no producer. `time` is in milliseconds since 1970.
[[nodiscard]] std::string batch_of(std::span<const Message* const> messages, std::int64_t time);

/// Whether any whole batch holds more than a transaction's marker.
[[nodiscard]] bool holds_records(std::string_view batches);

[[nodiscard]] std::int64_t producer_of(std::string_view batch);
/// The same batch, with its checksum made right again.
[[nodiscard]] std::string with_producer(std::string_view batch, std::int64_t producer);

/// As the Java client chooses it.
[[nodiscard]] std::int32_t partition_for(std::string_view key, std::int32_t partitions);

}  // namespace samesink::kafka
