#include "adapters/sources/csv.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI;

void add_cell(void* bytes, std::size_t size, void* row) {
  static_cast<CsvRow*>(row)->cells.emplace_back(std::string_view(static_cast<const char*>(bytes), size));
}

void configure(csv_parser* parser, unsigned char options, char delimiter, char quote) {
  csv_init(parser, options);
  csv_set_delim(parser, static_cast<unsigned char>(delimiter));
  csv_set_quote(parser, static_cast<unsigned char>(quote));
  csv_set_space_func(parser, [](unsigned char) { return 0; });
  // The buffer grows by this much at a time, and the default makes a long cell quadratic.
  constexpr std::size_t kGrowth = 1 << 16;
  csv_set_blk_size(parser, kGrowth);
}

}  // namespace

std::size_t end_of_line(std::string_view text, std::size_t begin) {
  const auto* at = std::find_if(text.begin() + begin, text.end(), [](char c) { return c == '\n' || c == '\r'; });
  const auto length = static_cast<std::size_t>(at - text.begin());
  return std::min(text.size(), length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
}

std::size_t bom_size(std::string_view text) { return text.starts_with("\xEF\xBB\xBF") ? 3 : 0; }

std::size_t CsvRow::filled() const {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !trim(cell).empty(); });
}

CsvReader::CsvReader(std::string_view text, char delimiter)
    : text_(text), delimiter_(delimiter), parser_(std::make_unique<csv_parser>()), row_{.end = bom_size(text)} {
  configure(parser_.get(), kStrict, delimiter_, '"');
}

CsvReader::~CsvReader() { csv_free(parser_.get()); }

// libcsv reports no offsets, so it is fed one line at a time.
const CsvRow* CsvReader::next() {
  if (row_.end == text_.size()) {
    return nullptr;
  }
  row_.begin = row_.end;
  row_.cells.clear();
  row_.unclosed = false;
  row_ended_ = text_[row_.begin] == '\n' || text_[row_.begin] == '\r';
  do {
    const std::size_t line = std::exchange(row_.end, end_of_line(text_, row_.end));
    const bool parsed = feed(text_.substr(line, row_.end - line));
    if (!parsed || (!row_ended_ && row_.end == text_.size() && !finish())) {
      row_.unclosed = parsed || line != row_.begin;
      reread_first_line();
      break;
    }
  } while (!row_ended_ && row_.end < text_.size());
  return &row_;
}

bool CsvReader::feed(std::string_view bytes) {
  const auto on_cell = [](void* cell, std::size_t size, void* reader) {
    add_cell(cell, size, &static_cast<CsvReader*>(reader)->row_);
  };
  const auto on_row = [](int /*terminator*/, void* reader) { static_cast<CsvReader*>(reader)->row_ended_ = true; };
  return csv_parse(parser_.get(), bytes.data(), bytes.size(), on_cell, on_row, this) == bytes.size();
}

bool CsvReader::finish() { return csv_fini(parser_.get(), add_cell, nullptr, &row_) == 0; }

// A quote in the wrong place (5" pipe) must not swallow the rows after it. Most TSV knows no quoting at all.
void CsvReader::reread_first_line() {
  row_.end = end_of_line(text_, row_.begin);
  row_.cells.clear();
  csv_free(parser_.get());
  configure(parser_.get(), 0, delimiter_, delimiter_ == '\t' ? '\0' : '"');
  feed(text_.substr(row_.begin, row_.end - row_.begin));
  finish();
  csv_free(parser_.get());
  configure(parser_.get(), kStrict, delimiter_, '"');
}

}  // namespace samesink
