#include "adapters/sinks/postgres/layout.h"

namespace samesink::postgres {
namespace {

// One row for each column of each table.
constexpr const char* kColumns = R"(
SELECT CASE nspname WHEN 'public' THEN relname::text ELSE nspname || '.' || relname END,
  format('%I.%I', nspname, relname), relkind = 'p', attname,
  attnum = ANY ((SELECT indkey FROM pg_index WHERE indrelid = c.oid AND indisprimary)::int2[]),
  attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum)
                       LIKE '%nextval(%',
  CASE WHEN attidentity <> '' OR atthasdef THEN pg_get_serial_sequence(c.oid::regclass::text, attname) END,
  (SELECT typcategory FROM pg_type WHERE oid = atttypid), format_type(atttypid, NULL)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm') AND relispopulated AND NOT relispartition AND relpersistence <> 't'
ORDER BY c.oid, attnum)";

}  // namespace

std::map<std::string, Layout> read_layouts(Connection& connection) {
  std::map<std::string, Layout> layouts;
  for (const Result::Row& row : connection.run(kColumns).rows) {
    Layout& layout = layouts[*row[0]];
    layout.quoted_name = *row[1];
    layout.partitioned = row[2] == "t";
    if (row[3]) {
      layout.columns.push_back(
          {*row[3], row[4] == "t", row[5] == "t", row[6].value_or(""), row[7] == "S", row[7] == "A", *row[8]});
    }
  }
  return layouts;
}

}  // namespace samesink::postgres
