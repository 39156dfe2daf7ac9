#include "adapters/sinks/kafka/rows.h"

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"

namespace samesink::kafka {
namespace {

Value cell_of(const std::optional<std::string>& bytes) {
  if (!bytes) {
    return {Value::Kind::kNull, {}};
  }
  return {is_utf8(*bytes) ? Value::Kind::kText : Value::Kind::kBytes, *bytes};
}

Fields row_of(const StoredRecord& record) {
  Fields row = json_fields(record.value.value_or("")).value_or(Fields{{"value", cell_of(record.value)}});
  for (auto& [name, value] : row) {
    name = name == "key" ? "value.key" : name;
  }
  row.insert(row.begin(), {"key", cell_of(record.key)});
  return row;
}

std::vector<const StoredRecord*> committed_in(const Log& log, bool is_compacted) {
  std::vector<const StoredRecord*> records;
  std::map<std::optional<std::string>, std::size_t> places;
  for (const StoredRecord& record : log.records()) {
    if (record.fate != StoredRecord::Fate::kCommitted) {
      continue;
    }
    const std::size_t place = is_compacted ? places.emplace(record.key, records.size()).first->second : records.size();
    records.resize(std::max(records.size(), place + 1));
    records[place] = is_compacted && !record.value ? nullptr : &record;
  }
  std::erase(records, nullptr);
  return records;
}

}  // namespace

Snapshot snapshot_of(const std::map<std::string, std::vector<Log>>& topics, const std::vector<std::string>& compacted) {
  Snapshot snapshot;
  for (const auto& [topic, logs] : topics) {
    if (topic.starts_with('_')) {
      continue;
    }
    const bool is_compacted = any_glob_matches(compacted, topic);
    Table& table = snapshot.tables[topic];
    table.key = is_compacted ? std::vector<std::string>{"key"} : std::vector<std::string>{};
    for (const Log& log : logs) {
      for (const StoredRecord* record : committed_in(log, is_compacted)) {
        table.add(row_of(*record));
        if (!record->headers.empty()) {
          snapshot.not_compared["the headers of records in " + topic] += digest_of(record->headers);
        }
      }
    }
  }
  return snapshot;
}

}  // namespace samesink::kafka
