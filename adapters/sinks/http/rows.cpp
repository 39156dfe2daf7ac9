#include "adapters/sinks/http/rows.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"

namespace samesink::http {
namespace {

std::optional<std::vector<Fields>> json_lines(const std::string& body) {
  std::vector<Fields> rows;
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) {
    if (trim(line).empty()) {
      continue;
    }
    std::optional<Fields> fields = json_fields(line);
    if (!fields) {
      return std::nullopt;
    }
    rows.push_back(*std::move(fields));
  }
  return rows.empty() ? std::nullopt : std::optional(std::move(rows));
}

/// Values stay percent-encoded. Those of a repeated name are joined by "&", which none can hold.
Fields form_fields(const std::string& form, const std::string& name_prefix) {
  std::map<std::string, std::vector<std::string>> values;
  std::istringstream pairs(form);
  for (std::string pair; std::getline(pairs, pair, '&');) {
    const std::size_t equals = pair.find('=');
    values[name_prefix + pair.substr(0, equals)].push_back(equals == std::string::npos ? "" : pair.substr(equals + 1));
  }
  Fields fields;
  for (const auto& [name, texts] : values) {
    fields.emplace_back(name, Value::of_text(join(texts, "&")));
  }
  return fields;
}

/// Clients draw a multipart body's boundary at random.
std::string with_fixed_boundary(const std::string& body) {
  const std::string delimiter = body.substr(0, body.find("\r\n"));
  return delimiter.starts_with("--") ? boost::replace_all_copy(body, delimiter, "--boundary") : body;
}

std::vector<Fields> body_rows(const Request& request) {
  const std::string& body = request.body;
  // JSON is known by its look: curl labels every body a form unless told otherwise.
  if (std::optional<std::vector<Fields>> elements = json_elements(body)) {
    return *std::move(elements);
  }
  if (std::optional<Fields> fields = json_fields(body)) {
    return {*std::move(fields)};
  }
  if (std::optional<std::vector<Fields>> lines = json_lines(body)) {
    return *std::move(lines);
  }
  const std::string type = lower_case(request.header("content-type"));
  const bool is_text = is_utf8(body);
  if (type.starts_with("application/x-www-form-urlencoded") && is_text && body.find('=') != std::string::npos) {
    return {form_fields(body, "")};
  }
  return {{{"body",
            {is_text ? Value::Kind::kText : Value::Kind::kBytes,
             type.starts_with("multipart/") ? with_fixed_boundary(body) : body}}}};
}

}  // namespace

std::vector<Fields> rows_of(const Request& request) {
  std::vector<Fields> rows = body_rows(request);
  const Fields parameters = form_fields(request.query, "?");
  for (Fields& row : rows) {
    if (row.empty()) {
      row.emplace_back("body", Value{Value::Kind::kJson, "{}"});
    }
    row.insert(row.end(), parameters.begin(), parameters.end());
  }
  return rows;
}

}  // namespace samesink::http
