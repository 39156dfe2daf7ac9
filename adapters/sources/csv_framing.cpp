// Finds a CSV source's delimiter, and cuts the rows below its header into records.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "adapters/base/text.h"
#include "adapters/sources/comments.h"
#include "adapters/sources/csv_header.h"
#include "adapters/sources/framing.h"

namespace samesink {
namespace {

/// The delimiters that suit `text` best, which starts at its header. More than one is a tie.
std::string best_delimiters(const SourceSpec& spec, std::string_view text) {
  const bool says_tabs = format_extension(spec) == ".tsv";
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

/// Cuts rows into records. A line that starts like a comment is one if it cannot be a row of the table. If it can,
/// as "#1001,pen" can, it is a record where all rows start so, and otherwise the user is asked.
class RowCutter {
 public:
  RowCutter(const SourceSpec& spec, Input& input, char delimiter, std::size_t width)
      : spec_(spec), input_(input), delimiter_(delimiter), width_(width) {}

  void cut(std::size_t start) {
    while (start < input_.bytes.size()) {
      start = cut_until_comment(start);
    }
    if (doubtful_ && has_plain_rows_) {
      const std::string key = spec_.table.full_name("comment");
      fail_at(spec_, input_, *doubtful_, "this line could be a comment or a record",
              fmt::format(R"(say which: {} = {}, or {} = "" if no line is a comment)", key,
                          toml_quote(comment_mark(spec_, line_from(*doubtful_))), key));
    }
    if (comments_from_) {
      end_with_comments(spec_, input_, *comments_from_);
    }
  }

 private:
  [[nodiscard]] std::string_view line_from(std::size_t begin) const {
    return std::string_view(input_.bytes).substr(begin, end_of_line(input_.bytes, begin) - begin);
  }

  /// Gives the offset to go on from. A comment ends with its line, whatever quotes it holds.
  std::size_t cut_until_comment(std::size_t start) {
    CsvReader reader(std::string_view(input_.bytes).substr(start), delimiter_);
    // The reader passes over a byte order mark at `start`, as in files that were joined. It is part of the record.
    for (std::size_t last_end = start; const CsvRow* row = reader.next(); last_end = start + row->end) {
      const std::size_t begin = start + row->begin;
      if (row->filled() == 0) {
        add_blank(input_, start + row->end);
      } else if (const std::string_view line = line_from(begin); is_comment(line, *row)) {
        add_comment(input_, begin + line.size());
        comments_from_ = comments_from_.value_or(begin);
        return begin + line.size();
      } else if (is_full(spec_, input_)) {
        break;
      } else if (row->unclosed && delimiter_ != '\t') {
        fail_at(spec_, input_, begin, "a quote opens on this line and never closes",
                "close it, and write a quote inside a quoted field twice");
      } else {
        note_row(line, begin);
        add_record(spec_, input_, last_end, start + row->end);
      }
    }
    return input_.bytes.size();
  }

  [[nodiscard]] bool is_comment(std::string_view line, const CsvRow& row) const {
    const std::string_view mark = comment_mark(spec_, line);
    if (mark.empty() || spec_.comment) {
      return !mark.empty();
    }
    if (reads_as_prose(line, mark)) {
      return row.cells.size() != width_ || row.filled() == 1;
    }
    return row.cells.size() == 1 && width_ > 1 && (has_plain_rows_ || !doubtful_);
  }

  void note_row(std::string_view line, std::size_t begin) {
    comments_from_.reset();
    const std::string_view mark = comment_mark(spec_, line);
    const std::string first_cell(trim(line.substr(0, line.find(delimiter_))));
    if (mark.empty()) {
      has_plain_rows_ = true;
    } else if (mark == "#" ? !any_glob_matches({"#N/A", "#[A-Z]*[?!]"}, first_cell)
                           : first_cell.starts_with(std::string(mark) + " ")) {
      // Not a spreadsheet's "#REF!", a "--" for a missing value, or a path that starts with "//".
      doubtful_ = doubtful_.value_or(begin);
    }
  }

  const SourceSpec& spec_;
  Input& input_;
  char delimiter_;
  std::size_t width_;
  std::optional<std::size_t> doubtful_;       ///< The first record that may be a comment.
  std::optional<std::size_t> comments_from_;  ///< The first comment since the last record.
  bool has_plain_rows_ = false;
};

}  // namespace

void frame_csv(const SourceSpec& spec, Input& input) {
  end_last_line(input.bytes);
  const std::size_t start = find_header(spec, input);
  const std::string_view table = std::string_view(input.bytes).substr(start);
  const bool has_header = spec.header_row != 0;
  const std::string uncommented = has_header ? "" : start_without_comments(spec, table);
  const std::string delimiters = best_delimiters(spec, has_header ? table : uncommented);
  if (delimiters.size() > 1) {
    const std::string one = toml_quote(delimiters.substr(0, 1));
    fail_at(spec, input, start,
            fmt::format("either {} or {} could separate the columns", one, toml_quote(delimiters.substr(1, 1))),
            fmt::format("say which: {} = {}", spec.table.full_name("delimiter"), one));
  }
  CsvReader reader(table, delimiters.front());
  const CsvRow* header = has_header ? reader.next() : nullptr;
  const std::size_t header_end = start + (header != nullptr ? header->end : bom_size(table));
  add_blank(input, header_end);
  const std::size_t first_row = find_data(spec, input, delimiters.front(), header_end);
  add_comment(input, first_row);
  const std::size_t width = header != nullptr ? header->cells.size() : CsvSample(uncommented, delimiters.front()).width;
  RowCutter(spec, input, delimiters.front(), width).cut(first_row);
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
