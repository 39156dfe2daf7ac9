// Finds a CSV source's delimiter and header. The columns that the spec names settle both; without them the
// shape of the first rows does, and where two readings are as good the user is asked.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "adapters/base/text.h"
#include "adapters/sources/csv_dialect.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

std::string delimiters_for(const SourceSpec& spec) {
  return spec.delimiter ? std::string(1, *spec.delimiter) : std::string(kDelimiters);
}

bool has_named_columns(const SourceSpec& spec, const CsvRow& row) {
  const std::vector<std::string> names = named_columns(spec);
  return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
    return std::ranges::any_of(row.cells, [&](const std::string& cell) { return same_column(cell, name); });
  });
}

/// The delimiters that suit `text` best, which starts at its header. More than one is a tie.
std::string best_delimiters(const SourceSpec& spec, std::string_view text) {
  const bool says_tabs = lower_case(spec.file).ends_with(".tsv");
  std::string best;
  std::tuple<bool, bool, std::size_t, bool> best_score;
  for (const char delimiter : delimiters_for(spec)) {
    const CsvSample sample(text, delimiter);
    const CsvRow header = sample.rows.empty() ? CsvRow{} : sample.rows.front();
    const auto as_wide = [&](const CsvRow& row) { return row.cells.size() == header.cells.size(); };
    const bool splits = header.cells.size() > 1;
    const std::tuple score(has_named_columns(spec, header), splits,
                           static_cast<std::size_t>(splits ? std::ranges::count_if(sample.rows, as_wide) : 0),
                           splits ? says_tabs && delimiter == '\t' : delimiter == (says_tabs ? '\t' : ','));
    if (best.empty() || score > best_score) {
      best = delimiter;
      best_score = score;
    } else if (score == best_score) {
      best += delimiter;
    }
  }
  return best;
}

std::string header_row_hint(const SourceSpec& spec) {
  return fmt::format("say which line holds the column names: {} = 1, or 0 if none does",
                     spec.table.full_name("header_row"));
}

std::size_t header_by_shape(const SourceSpec& spec, const Input& input, const std::vector<CsvSample>& samples) {
  const CsvSample& sample = *std::ranges::max_element(
      samples, {}, [](const CsvSample& one) { return std::pair(one.width > 1 ? one.full_width : 0, one.width); });
  if (sample.rows.empty()) {
    return 0;
  }
  const auto end = sample.rows.end();
  const auto first = std::ranges::find_if(sample.rows, [](const CsvRow& row) { return row.filled() > 1; });
  if (sample.width == 1 || first == end) {
    return sample.rows.front().begin;
  }
  const auto header = std::find_if(first, end, [&](const CsvRow& row) {
    return row.cells.size() >= sample.width && row.filled() * 2 > sample.width && looks_like_names(row.cells);
  });
  const auto like_the_next = [&](auto row) { return row + 1 != end && alike_as_data(row->cells, row[1].cells); };
  if (header == end || like_the_next(header)) {
    if (like_the_next(first) || (first != sample.rows.begin() && !looks_like_names(first->cells))) {
      fail_at(spec, input, first->begin, "this line looks like data, not like column names", header_row_hint(spec));
    }
    return first->begin;
  }
  const auto as_full = [&](const CsvRow& row) { return row.filled() >= header->filled(); };
  if (header != first && (looks_like_names(first->cells) || std::any_of(first, header, as_full))) {
    fail_at(spec, input, first->begin, "either this line or a later one could hold the column names",
            header_row_hint(spec));
  }
  return header->begin;
}

std::size_t find_header(const SourceSpec& spec, const Input& input) {
  if (spec.header_row) {
    std::size_t begin = 0;
    for (std::size_t line = 1; line < *spec.header_row && begin < input.bytes.size(); ++line) {
      begin = end_of_line(input.bytes, begin);
    }
    if (*spec.header_row > 0 && trim(input.bytes.substr(begin, end_of_line(input.bytes, begin) - begin)).empty()) {
      spec.table.fail("header_row", fmt::format("is {}, but {} has nothing on that line", *spec.header_row, spec.file));
    }
    return begin;
  }
  std::vector<CsvSample> samples;
  std::size_t named = std::string::npos;
  for (const char delimiter : delimiters_for(spec)) {
    const std::vector<CsvRow>& rows = samples.emplace_back(input.bytes, delimiter).rows;
    const auto row = std::ranges::find_if(rows, [&](const CsvRow& one) { return has_named_columns(spec, one); });
    named = row == rows.end() ? named : std::min(named, row->begin);
  }
  return named != std::string::npos ? named : header_by_shape(spec, input, samples);
}

}  // namespace

void frame_csv(const SourceSpec& spec, Input& input) {
  end_last_line(input.bytes);
  const std::size_t start = find_header(spec, input);
  const std::string_view table = std::string_view(input.bytes).substr(start);
  const std::string delimiters = best_delimiters(spec, table);
  if (delimiters.size() > 1) {
    const std::string one = toml_quote(delimiters.substr(0, 1));
    fail_at(spec, input, start,
            fmt::format("either {} or {} could separate the columns", one, toml_quote(delimiters.substr(1, 1))),
            fmt::format("say which: {} = {}", spec.table.full_name("delimiter"), one));
  }
  add_blank(input, start + bom_size(table));
  CsvReader reader(table, delimiters.front());
  bool at_header = spec.header_row != 0;
  while (const CsvRow* row = reader.next()) {
    if (std::exchange(at_header, false) || row->filled() == 0) {
      add_blank(input, start + row->end);
    } else if (is_full(spec, input)) {
      break;
    } else if (row->unclosed && delimiters != "\t") {
      fail_at(spec, input, start + row->begin, "a quote opens on this line and never closes",
              "close it, and write a quote inside a quoted field twice");
    } else {
      add_record(spec, input, start + row->begin, start + row->end);
    }
  }
}

CsvFields::CsvFields(const SourceSpec& spec, const Input& input) {
  constexpr std::size_t kEnoughRecords = 100;
  // The header is the last row of the prefix that is not blank.
  std::size_t start = 0;
  for (const char delimiter : delimiters_for(spec)) {
    CsvReader reader(input.prefix, delimiter);
    std::size_t last = 0;
    while (const CsvRow* row = reader.next()) {
      const std::string_view line = std::string_view(input.prefix).substr(row->begin, row->end - row->begin);
      last = line.find_first_not_of(delimiters_for(spec) + " \"\r\n") == std::string_view::npos ? last : row->begin;
    }
    start = delimiter == delimiters_for(spec).front() ? last : std::min(start, last);
  }
  std::string table = input.prefix.substr(start);
  for (std::size_t i = 0; i < std::min(kEnoughRecords, input.records.size()); ++i) {
    table += input.text(input.records[i]);
  }
  delimiter_ = best_delimiters(spec, table).front();
  CsvReader reader(table, delimiter_);
  if (const CsvRow* header = reader.next(); header != nullptr && spec.header_row != 0) {
    names_ = header->cells;
  }
}

Fields CsvFields::of(std::string_view record) const {
  CsvReader reader(record, delimiter_);
  Fields fields;
  if (const CsvRow* row = reader.next()) {
    fields.reserve(row->cells.size());
    for (const std::string& cell : row->cells) {
      const std::size_t index = fields.size();
      fields.emplace_back(index < names_.size() ? names_[index] : unnamed_column(index), Value::of_text(cell));
    }
  }
  return fields;
}

}  // namespace samesink
