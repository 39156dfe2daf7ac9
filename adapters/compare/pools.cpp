#include "adapters/compare/pools.h"

#include <algorithm>
#include <map>

#include "adapters/compare/stems.h"
#include "adapters/sources/csv_dialect.h"

namespace samesink {
namespace {

std::string file_name_of(const Part& part) { return part.path.substr(part.path.rfind('/') + 1); }

/// For each column of `from`, its name once the part's first line is taken as told.
std::vector<std::string> names_for(const Table& from, const Part& part, bool has_header) {
  std::vector<std::string> names = from.columns();
  Table own;
  for (std::size_t i = 0; i < part.places.size(); ++i) {
    const bool is_named = has_header && i < part.first_line.size();
    own.new_column(is_named ? part.first_line[i].text : unnamed_column(i));
    names[part.places[i]] = own.columns().back();
  }
  return names;
}

void add_part(const Table& from, const Part& part, bool has_header, Table& to) {
  const std::vector<std::string> names = names_for(from, part, has_header);
  Fields fields;
  if (part.has_header() && !has_header) {
    for (std::size_t i = 0; i < part.first_line.size(); ++i) {
      fields.emplace_back(names[part.places[i]], part.first_line[i]);
    }
    to.add(fields);
  }
  for (std::size_t index = part.begin + (has_header && !part.has_header() ? 1 : 0); index < part.end; ++index) {
    Row row = from.row(index);
    fields.clear();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].kind != Value::Kind::kAbsent) {
        fields.emplace_back(names[i], std::move(row[i]));
      }
    }
    to.add(fields);
  }
}

}  // namespace

Line first_line_of(const Part& part) {
  Line line;
  std::ranges::transform(part.first_line, std::back_inserter(line), &Value::text);
  std::ranges::sort(line);
  return line;
}

std::optional<Table> Share::reread(const std::set<Line>& headers) const {
  const auto has_header = [&](const Part* part) { return headers.contains(first_line_of(*part)); };
  if (parts.size() == table->parts.size() &&
      std::ranges::all_of(parts, [&](const Part* part) { return has_header(part) == part->has_header(); })) {
    return std::nullopt;
  }
  Table rows;
  rows.aliases = table->aliases;
  for (const Part* part : parts) {
    rows.aliases.push_back(part->path);
    add_part(*table, *part, has_header(part), rows);
  }
  return rows;
}

std::vector<Pool> pools_of(const std::string& name, const Table& clean, const Table& now) {
  const auto names_in = [](const Table& table) {
    std::vector<std::string> names;
    std::ranges::transform(table.parts, std::back_inserter(names), file_name_of);
    return names;
  };
  const std::map<std::string, std::string> stems = stems_of(names_in(clean), names_in(now));
  const std::string folder = name.substr(0, name.rfind('/') + 1);
  std::map<std::string, Pool> by_stem;
  for (const auto& [table, share] : {std::pair(&clean, &Pool::clean), std::pair(&now, &Pool::now)}) {
    for (const Part& part : table->parts) {
      const std::string& stem = stems.at(file_name_of(part));
      Pool& pool = by_stem.try_emplace(stem, Pool{folder + stem, {&clean}, {&now}}).first->second;
      (pool.*share).parts.push_back(&part);
    }
  }
  std::vector<Pool> pools;
  pools.reserve(by_stem.size());
  for (auto& [stem, pool] : by_stem) {
    pool.name = by_stem.size() == 1 ? name : pool.name;
    pools.push_back(std::move(pool));
  }
  return pools;
}

}  // namespace samesink
