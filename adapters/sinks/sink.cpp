#include "adapters/sinks/sink.h"

#include <algorithm>
#include <regex>

#include "adapters/base/error.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

std::optional<Address> read_address(const TomlTable& table) {
  if (!table.has("address")) {
    return std::nullopt;
  }
  const std::string text = lower_case(trim(table.required_string("address")));
  std::smatch parts;
  const bool fits = std::regex_match(text, parts, std::regex(R"((?:([a-z0-9_.-]+)|\[([0-9a-f:]+)\]):(\d{1,5}))"));
  if (!fits || std::stoi(parts[3]) < 1 || std::stoi(parts[3]) > UINT16_MAX) {
    table.fail("address", "must be a host and a TCP port", R"(for example "localhost:5432" or "db.example.com:5432")");
  }
  return Address{parts.str(1) + parts.str(2), static_cast<std::uint16_t>(std::stoi(parts[3]))};
}

/// Empty if the path is no URL.
std::string read_objects(const TomlTable& table) {
  const std::string path = table.required_string("path");
  if (path.find("://") == std::string::npos) {
    return "";
  }
  std::smatch parts;
  if (!std::regex_match(path, parts, std::regex("[sS]3[aA]?://([^/].*?)/*"))) {
    table.fail("path", "must be a folder of the project, or s3://BUCKET/PREFIX in an aws sink");
  }
  return parts.str(1);
}

}  // namespace

std::optional<std::string> Sink::query(const std::string& /*sql*/, Table& /*rows*/) {
  return "this type of sink takes no SQL";
}

bool Sink::append(const std::string& table, const std::vector<Fields>& rows) {
  TableChanges changes{table};
  std::ranges::transform(rows, std::back_inserter(changes.rows),
                         [](const Fields& row) { return TableChanges::Change{row}; });
  return change(changes);
}

bool Sink::change(const TableChanges& /*changes*/) {
  throw UserError("this type of sink has no tables to deliver into");
}

void Sink::publish(const std::string& /*topic*/, const std::vector<Message>& /*messages*/) {
  throw UserError("this type of sink has no topics to deliver into");
}

bool SinkType::owns(const std::string& file) const {
  const std::string& path = spec_.path;
  if (path == ".") {
    return !file.starts_with('/') && !file.starts_with('~') && !file.starts_with('$');
  }
  return !path.empty() && is_within(file, path);
}

SinkSpec read_sink_spec(const std::string& name, const TomlTable& table, std::vector<std::string> own_keys,
                        bool may_be_in_s3) {
  const bool has_path = std::ranges::find(own_keys, "path") != own_keys.end();
  own_keys.insert(own_keys.end(), {"type", "exclude", "ignore", "tolerance", "compare", "atomic"});
  if (has_path) {
    own_keys.emplace_back("keep");
  }
  table.allow_only(own_keys);
  if (has_path && !table.has("path")) {
    table.fail("path", "is missing", "say where the pipeline writes, relative to the spec");
  }

  const std::string objects = may_be_in_s3 ? read_objects(table) : "";
  SinkSpec spec{.name = name,
                .path = objects.empty() ? table.inner_path("path").value_or("") : "",
                .objects = objects,
                .keep = table.boolean("keep").value_or(false),
                .compare = table.boolean("compare").value_or(true),
                .atomic = table.boolean("atomic").value_or(false),
                .address = read_address(table),
                .rules = {.exclude = table.strings("exclude"), .ignore = table.strings("ignore")},
                .queries = table.string_table("queries")};
  spec.rules.tolerance = table.number("tolerance");
  const double tolerance = spec.rules.tolerance.value_or(0);
  if (const bool in_range = tolerance >= 0 && tolerance < 1; !in_range) {
    table.fail("tolerance", "must be at least 0 and below 1", "it is relative: 1e-6 allows one part in a million");
  }
  return spec;
}

}  // namespace samesink
