#include <map>
#include <optional>

#include "adapters/sources/framing.h"
#include "adapters/sources/modes/mode.h"

namespace samesink {
namespace {

/// Each key keeps the place at which it first came.
std::vector<Record> latest_of_each_key(const SourceSpec& spec, const Input& input, const std::vector<Record>& records) {
  const std::vector<Fields> rows = fields_of(spec, input, records);
  std::map<std::vector<std::string>, std::size_t> places;
  std::vector<std::optional<Record>> latest;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const std::size_t place = places.emplace(key_of(spec, rows[index]), places.size()).first->second;
    latest.resize(places.size());
    latest[place] = is_deletion(spec, rows[index]) ? std::nullopt : std::optional(records[index]);
  }
  std::vector<Record> kept;
  for (const std::optional<Record>& record : latest) {
    if (record) {
      kept.push_back(*record);
    }
  }
  return kept;
}

}  // namespace

/// The source's file is replaced by a full export.
Mode snapshot_mode() { return {.name = "snapshot", .file = file_in_project, .select = latest_of_each_key}; }

}  // namespace samesink
