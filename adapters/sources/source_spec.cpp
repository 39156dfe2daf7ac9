#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "adapters/base/text.h"
#include "adapters/sources/modes/mode.h"

namespace samesink {
namespace {

/// Requires `key` in the one mode that uses it, and refuses it in the others.
void tie_to_mode(const TomlTable& table, const std::string& key, bool in_mode, const std::string& mode,
                 const std::string& example) {
  if (in_mode && !table.has(key)) {
    table.fail(key, "is missing", fmt::format(R"(mode = "{}" needs it, for example {} = "{}")", mode, key, example));
  }
  if (!in_mode && table.has(key)) {
    table.fail(key, "has no use in this mode", fmt::format("add mode = \"{}\", or remove it", mode));
  }
}

std::string column_name(const TomlTable& table, const std::string& key) {
  return table.has(key) ? table.required_string(key) : "";
}

std::optional<char> read_delimiter(const TomlTable& table) {
  const std::optional<std::string> text = table.string("delimiter");
  if (!text) {
    return std::nullopt;
  }
  if (*text == "\\t" || lower_case(*text) == "tab") {
    return '\t';
  }
  if (text->size() != 1 || text->find_first_of("\"\r\n") == 0) {
    table.fail("delimiter", "must be one ASCII character other than a quote or a line break",
               R"(for example ";" or "\t")");
  }
  return text->front();
}

Endpoint read_endpoint(const TomlTable& table) {
  const std::string url = table.required_string("url");
  std::smatch parts;
  const std::regex local(R"(http://(localhost|127\.0\.0\.1|\[::1\])(?::(\d{1,5}))?(/[!-~]*)?)", std::regex::icase);
  if (!std::regex_match(url, parts, local) || (parts[2].matched && std::stoi(parts[2]) > UINT16_MAX)) {
    table.fail("url", "must be a plain HTTP address on this machine", R"(for example "http://127.0.0.1:8080/hooks")");
  }
  return {.host = lower_case(parts.str(1)),
          .port = static_cast<std::uint16_t>(parts[2].matched ? std::stoi(parts[2]) : 80),
          .target = parts[3].matched ? parts.str(3) : "/"};
}

void read_changes(const TomlTable& table, SourceSpec& spec) {
  for (const char* key : {"write", "stamp"}) {
    if (table.has(key)) {
      tie_to_mode(table, key, spec.mode == SourceMode::kTable, "table", "");
    }
  }
  spec.upserts = table.choice("write", {"append", "upsert"}) == "upsert";
  spec.stamp = column_name(table, "stamp");
  if (spec.keeps_latest() && spec.key.empty()) {
    table.fail("key", "is missing", "it says which record replaces which, for example key = [\"id\"]");
  }
  if (!table.has("delete_when")) {
    return;
  }
  if (!spec.keeps_latest()) {
    table.fail("delete_when", "has no use where records are only added",
               R"(add write = "upsert", or mode = "snapshot")");
  }
  if (!table.holds_table("delete_when") || table.table("delete_when")->keys().empty()) {
    table.fail("delete_when", "must give a column and its value", R"(for example delete_when = { op = "d" })");
  }
  const TomlTable conditions = *table.table("delete_when");
  for (const std::string& column : conditions.keys()) {
    spec.delete_when.emplace_back(column, conditions.scalar(column));
  }
}

}  // namespace

SourceSpec read_source_spec(const std::string& name, const TomlTable& table) {
  table.allow_only({"file",    "mode",       "dir",   "into",      "url",         "key",      "order_by",
                    "batches", "batch_by",   "limit", "delimiter", "header_row",  "data_row", "footer_rows",
                    "comment", "records_at", "pace",  "write",     "delete_when", "stamp"});
  if (!table.has("file")) {
    table.fail("file", "is missing", "name the file of records, for example file = \"orders.jsonl\"");
  }
  std::vector<std::string> modes;
  std::ranges::transform(all_modes(), std::back_inserter(modes), &Mode::name);
  const auto mode = std::ranges::find(modes, table.choice("mode", modes).value_or("batch"));
  SourceSpec spec{.table = table,
                  .name = name,
                  .file = *table.inner_path("file"),
                  .mode = static_cast<SourceMode>(mode - modes.begin()),
                  .dir = table.inner_path("dir").value_or(""),
                  .key = table.strings("key"),
                  .order_by = column_name(table, "order_by"),
                  .batches = static_cast<std::size_t>(table.integer("batches", 1).value_or(1)),
                  .batch_by = column_name(table, "batch_by"),
                  .limit = table.integer("limit", 1),
                  .delimiter = read_delimiter(table),
                  .header_row = table.integer("header_row", 0),
                  .data_row = table.integer("data_row", 1),
                  .footer_rows = table.integer("footer_rows", 0),
                  .comment = table.string("comment"),
                  .records_at = table.string("records_at"),
                  .pace = table.boolean("pace").value_or(false)};
  read_changes(table, spec);
  tie_to_mode(table, "dir", spec.mode == SourceMode::kFiles, "files", "inbox");
  tie_to_mode(table, "into", spec.mode == SourceMode::kTable, "table", "warehouse.landing");
  tie_to_mode(table, "url", spec.mode == SourceMode::kHttp, "http", "http://127.0.0.1:8080/hooks");
  spec.url = table.has("url") ? read_endpoint(table) : Endpoint{};
  if (const std::optional<std::string> into = table.string("into")) {
    const std::size_t dot = into->find('.');
    if (dot == std::string::npos || dot == 0 || dot + 1 == into->size()) {
      table.fail("into", "must name a sink and a table", "for example into = \"warehouse.landing\"");
    }
    spec.into_sink = into->substr(0, dot);
    spec.into_table = into->substr(dot + 1);
  }
  if (spec.comment && (spec.comment->starts_with(' ') || spec.comment->find_first_of("\r\n") != std::string::npos)) {
    table.fail("comment", "must be the characters that start a comment line",
               R"(for example "#", or "" if no line is one)");
  }
  if (table.has("batches") && table.has("batch_by")) {
    table.fail("batch_by", "cannot be used together with batches", "keep one of the two");
  }
  return spec;
}

}  // namespace samesink
