#include "adapters/sinks/files_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "adapters/base/text.h"
#include "adapters/compare/json_value.h"
#include "adapters/sinks/text_cell.h"
#include "adapters/sources/csv_dialect.h"
#include "adapters/sources/lax_json.h"

namespace samesink {
namespace {

using Kind = Value::Kind;

constexpr const char* kUnparsed = "(unparsed line)";

/// Nothing if there is no NaN or Infinity. The prefix keeps NaN apart from "NaN".
std::optional<std::string> without_non_finite(std::string_view json) {
  const bool may_have = json.find("NaN") != std::string_view::npos || json.find("Infinity") != std::string_view::npos;
  return may_have ? std::optional(quote_non_finite(json, "(float) ")) : std::nullopt;
}

/// Takes off a first line such as "sep=;", which tells Excel the delimiter.
std::optional<char> take_stated_delimiter(std::string_view& text) {
  constexpr std::string_view kLead = "sep=";
  const std::size_t begin = bom_size(text);
  const std::size_t end = end_of_line(text, begin);
  const std::string_view line = text.substr(begin, std::min(text.find_first_of("\r\n"), text.size()) - begin);
  if (line.size() != kLead.size() + 1 || !line.starts_with(kLead)) {
    return std::nullopt;
  }
  text.remove_prefix(end);
  return line.back();
}

char delimiter_of(std::string_view text, char usual) {
  const auto score = [&](char delimiter) {
    const CsvSample sample(text, delimiter);
    const std::size_t width = sample.rows.empty() ? 0 : sample.rows.front().cells.size();
    const auto as_wide = [&](const CsvRow& row) { return row.cells.size() == width; };
    return std::pair(width > 1 ? std::ranges::count_if(sample.rows, as_wide) : 0, delimiter == usual);
  };
  return std::ranges::max(kDelimiters, {}, score);
}

bool starts_with_header(const CsvSample& sample) {
  const std::vector<std::string>& first = sample.rows.front().cells;
  if (sample.rows.size() == 1) {
    // A part that holds one record and no header must not pass for an empty one.
    const auto is_value = [](const std::string& cell) { return cell.find_first_of("@:/") != std::string::npos; };
    return looks_like_names(first) && !has_digit(first.front()) && std::ranges::none_of(first, is_value);
  }
  return looks_like_names(first) && !alike_as_data(first, sample.rows[1].cells);
}

/// A word above a column of numbers or dates may be a row's way to say that it has none. Several different ones are
/// a header, and so is one in the first column, where rows keep their key.
bool header_is_certain(const CsvSample& sample) {
  const std::set<std::string> blanks = {"", "-", "?", "n/a", "na", "nan", "nil", "none", "null", "\\n", "unknown"};
  const std::vector<std::string>& first = sample.rows.front().cells;
  std::set<std::string> words;
  for (std::size_t i = 0; sample.rows.size() > 1 && i < first.size(); ++i) {
    const auto has_number = [i](const CsvRow& row) { return i < row.cells.size() && has_digit(row.cells[i]); };
    if (const std::string word = lower_case(trim(first[i]));
        !blanks.contains(word) && std::all_of(sample.rows.begin() + 1, sample.rows.end(), has_number)) {
      words.insert(word);
      if (i == 0 || words.size() > 1) {
        return std::ranges::none_of(first, has_digit);
      }
    }
  }
  return false;
}

Part::Guess guess_of(const CsvSample& sample) {
  if (sample.rows.empty() || sample.rows.front().unclosed || !starts_with_header(sample)) {
    return Part::Guess::kRow;
  }
  return header_is_certain(sample) ? Part::Guess::kSurelyHeader : Part::Guess::kHeader;
}

}  // namespace

void add_json_lines(std::string_view text, Table& table) {
  for (std::size_t begin = bom_size(text), end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    if (const std::string_view line = trim(text.substr(begin, end - begin)); !line.empty()) {
      const std::optional<std::string> strict = without_non_finite(line);
      const std::optional<Fields> fields = json_fields(strict ? *strict : line);
      table.add(fields ? *fields : Fields{{kUnparsed, Value::of_text(line)}});
    }
  }
}

Part add_csv(std::string_view text, char usual_delimiter, Table& table) {
  const std::optional<char> stated = take_stated_delimiter(text);
  const CsvSample sample(text, stated ? *stated : delimiter_of(text, usual_delimiter));
  Part part{.guess = guess_of(sample)};
  const auto value_of = [&](const std::string& cell) { return cell_value(cell, sample.delimiter); };
  const std::size_t rows_before = table.size();
  std::vector<std::size_t>& places = part.places;
  Row cells;
  CsvReader reader(text, sample.delimiter);
  while (const CsvRow* row = reader.next()) {
    // In a file of one column, an empty line is how most writers spell a null.
    if (row->cells.empty() && (places.size() != 1 || sample.width != 1)) {
      continue;
    }
    if (part.has_header() && row->begin == sample.rows.front().begin) {
      Table header;
      places.clear();
      part.first_line.clear();
      for (const std::string& name : row->cells) {
        const std::size_t own = header.new_column(name);
        places.push_back(table.column(header.columns()[own]));
      }
      std::ranges::transform(row->cells, std::back_inserter(part.first_line), value_of);
    } else if (row->unclosed && sample.delimiter != '\t') {
      table.add(Fields{{kUnparsed, Value::of_text(text.substr(row->begin, row->end - row->begin))}});
    } else {
      if (part.first_line.empty() && table.size() == rows_before) {
        std::ranges::transform(row->cells, std::back_inserter(part.first_line), value_of);
      }
      while (places.size() < row->cells.size()) {
        places.push_back(table.column(unnamed_column(places.size())));
      }
      cells.assign(table.columns().size(), {});
      for (std::size_t i = 0; i < row->cells.size(); ++i) {
        cells[places[i]] = value_of(row->cells[i]);
      }
      table.add(cells);
    }
  }
  return part;
}

Table json_table(std::string_view text) {
  text = trim(text.substr(bom_size(text)));
  const std::optional<std::string> strict = without_non_finite(text);
  const std::string_view json = strict ? *strict : text;
  Table table;
  table.kind = Table::Kind::kFile;
  if (auto elements = text.starts_with('[') ? json_elements(json) : std::nullopt; elements && !elements->empty()) {
    table.key = {"(element)"};
    for (Fields& fields : *elements) {
      fields.emplace(fields.begin(), table.key.front(), Value{Kind::kExact, std::to_string(table.size() + 1)});
      table.add(fields);
    }
  } else if (const std::optional<Fields> fields = json_fields(json)) {
    table.add(*fields);
  } else if (text.starts_with('{') && json_fields(json.substr(0, json.find('\n')))) {
    // pandas, jq and others write JSON Lines under this extension.
    add_json_lines(text, table);
  } else {
    table = bytes_table(text);
    table.flaw = text.empty() ? "it is empty, which is not valid JSON" : "it is not valid JSON";
  }
  return table;
}

Table bytes_table(std::string_view bytes) {
  constexpr std::size_t kLargestKept = 4096;
  Value content{bytes.find('\0') == std::string_view::npos ? Kind::kText : Kind::kBytes};
  if (bytes.size() <= kLargestKept) {
    content.text = bytes;
  } else {
    const Digest digest = digest_of(bytes);
    content = Value::of_text(fmt::format("{} bytes with hash {:016x}{:016x}", bytes.size(), digest.high, digest.low));
  }
  Table table;
  table.kind = Table::Kind::kFile;
  table.opaque = true;
  table.add(Fields{{"content", std::move(content)}});
  return table;
}

}  // namespace samesink
