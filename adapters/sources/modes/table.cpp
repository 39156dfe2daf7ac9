#include <algorithm>

#include "adapters/sources/framing.h"
#include "adapters/sources/messages.h"
#include "adapters/sources/modes/mode.h"

namespace samesink {
namespace {

constexpr std::ptrdiff_t kRecordsForColumns = 1000;

/// A record replaces its row whole, so a column that other records have and it lacks is emptied.
void add_missing_columns(const SourceSpec& spec, const Input& input, std::vector<Fields>& rows) {
  const std::vector first(input.records.begin(),
                          input.records.begin() + std::min(std::ssize(input.records), kRecordsForColumns));
  Fields columns;
  for (const Fields& fields : fields_of(spec, input, first)) {
    for (const auto& [name, value] : fields) {
      if (find_field(columns, name) == nullptr) {
        columns.emplace_back(name, Value{Value::Kind::kNull, {}});
      }
    }
  }
  for (Fields& row : rows) {
    std::ranges::copy_if(columns, std::back_inserter(row),
                         [own = row](const auto& column) { return find_field(own, column.first) == nullptr; });
  }
}

TableChanges changes_of(const SourceSpec& spec, const Input& input, const std::vector<Record>& records) {
  std::vector<Fields> rows = fields_of(spec, input, records);
  TableChanges changes{.table = spec.into_table, .stamp = spec.stamp};
  if (spec.upserts) {
    changes.key = spec.key;
    add_missing_columns(spec, input, rows);
  }
  for (Fields& row : rows) {
    const bool removes = is_deletion(spec, row);
    std::erase_if(row, [&](const auto& field) {
      const auto names_it = [&](const auto& condition) { return same_column(condition.first, field.first); };
      return std::ranges::any_of(spec.delete_when, names_it) ||
             (!spec.stamp.empty() && same_column(spec.stamp, field.first));
    });
    changes.rows.push_back({std::move(row), removes});
  }
  return changes;
}

bool write_to_table(const SourceSpec& spec, const SinkType& type, Sink& sink, const Input& input,
                    const std::vector<Record>& records, std::uint32_t batch, bool commits) {
  if (type.traits().cloud && spec.into_table.starts_with("s3/")) {
    sink.publish(spec.into_table, {{batch_file_name(spec, batch), render_records(spec, input, records)}});
    return true;
  }
  if (type.traits().broker || type.traits().cloud) {
    sink.publish(spec.into_table, messages_of(spec, input, records));
    return true;
  }
  if (!type.traits().sql) {
    return sink.append(spec.into_table, fields_of(spec, input, records));
  }
  TableChanges changes = changes_of(spec, input, records);
  changes.stays_open = !commits && type.traits().server;
  return sink.change(changes);
}

}  // namespace

/// The records become rows of a table in a sink, or messages in its topic. Their file is written too, for
/// $SAMESINK_INPUT.
Mode table_mode() {
  return {.name = "table", .file = file_beside_project, .accumulates = true, .insert = write_to_table};
}

}  // namespace samesink
