#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "adapters/base/digest.h"

namespace samesink {

/// One typed cell. Two are equal when kind and text are; only kFloat is compared with a tolerance.
struct Value {
  enum class Kind : char {
    kAbsent,  ///< The row has no such field, which differs from a null one.
    kNull,
    kBoolean,  ///< "true" or "false".
    kExact,    ///< An integer or a decimal, of any size, in digits.
    kFloat,    ///< A text that reads back as the same double: the shortest, unless a file spelt it otherwise.
    kText,
    kBytes,
    kJson,  ///< An array or an object, compact, with sorted keys.
  };

  Kind kind = Kind::kAbsent;
  std::string text;

  [[nodiscard]] static Value of_float(double number);
  /// 1.50 and 1.5 are the same number.
  [[nodiscard]] static Value of_decimal(std::string digits);
  [[nodiscard]] static Value of_text(std::string_view text) { return {Kind::kText, std::string(text)}; }
  bool operator==(const Value&) const = default;
};

using Row = std::vector<Value>;

/// A cell whose text lies elsewhere.
struct CellView {
  Value::Kind kind = Value::Kind::kAbsent;
  std::string_view text;
};

/// The most bytes that one table may hold, and that a sink's files may add up to.
inline constexpr std::size_t kLargestSink = std::size_t{1} << 30;

/// Throws a UserError that names `what` if `bytes` is past kLargestSink.
void require_sink_size(std::size_t bytes, std::string_view what);

/// A row that names its own columns, as a JSON object does.
using Fields = std::vector<std::pair<std::string, Value>>;

/// Whether two column names differ at most in letter case and surrounding spaces.
[[nodiscard]] bool same_column(std::string_view left, std::string_view right);

/// One of the files whose rows a table holds.
struct Part {
  /// What a CSV file's first line looks like, from that file alone. A comparison may decide otherwise.
  enum class Guess { kRow, kHeader, kSurelyHeader };

  std::string path;       ///< Relative to the sink's.
  std::size_t begin = 0;  ///< With `end`, its rows.
  std::size_t end = 0;
  Row first_line;                   ///< Empty unless it is a CSV file.
  std::vector<std::size_t> places;  ///< The table's column for each cell of a line.
  Guess guess = Guess::kRow;

  /// Whether the first line named the columns, and so is not among the rows.
  [[nodiscard]] bool has_header() const { return guess != Guess::kRow; }
};

/// A multiset of rows, packed so that millions fit in memory.
class Table {
 public:
  /// What stands behind the table, which decides how its presence is judged.
  enum class Kind {
    kRelation,  ///< An SQL table: it and its columns count even with no rows.
    kRows,      ///< Only the rows count: an empty one equals none at all.
    kFile,      ///< One whole file: an unexpected one is debris.
  };

  Kind kind = Kind::kRows;
  std::vector<std::string> key;        ///< The primary key's columns, if it has one.
  std::vector<std::string> generated;  ///< Columns that the database fills from a sequence.
  /// A column that the database fills only when the pipeline does not (SQLite's plain INTEGER PRIMARY KEY).
  std::string maybe_generated;
  bool opaque = false;                        ///< Its one column stands for a file's bytes.
  bool expires = false;                       ///< A Redis key with a TTL.
  std::vector<std::string> expiring_columns;  ///< Fields of a Redis hash that have a TTL of their own.

  /// The files that its rows came from. `diff` compares those of each stem apart.
  std::vector<Part> parts;
  /// Other names by which `ignore` may call it, beside the paths of `parts`.
  std::vector<std::string> aliases;
  /// Why a file that should have had rows is held as bytes. It is corrupt unless the clean run's is flawed too.
  std::string flaw;

  /// The column's index, adding the column if it is new.
  std::size_t column(const std::string& name);
  /// Always adds a column: a name that is taken gets a number, as in "id (2)".
  std::size_t new_column(const std::string& name);
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  /// Cells in the order of `columns()`.
  void add(const Row& row);
  void add(const Fields& fields);
  /// Every row of `other`, by column name.
  void add_all(const Table& other);

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  /// One cell for each of `columns()`.
  [[nodiscard]] Row row(std::size_t index) const;
  /// The same without copying; valid until the next `add`.
  void view(std::size_t index, std::vector<CellView>& cells) const;
  [[nodiscard]] std::size_t bytes() const { return packed_.size() + ends_.size() * sizeof(std::size_t); }

 private:
  std::vector<std::string> columns_;
  std::unordered_map<std::string, std::size_t> indexes_;
  std::string packed_;
  std::vector<std::size_t> ends_;
};

/// The committed content of one sink.
struct Snapshot {
  std::map<std::string, Table> tables;
  /// Why a table could not be read, by its name; under "" when the whole sink could not.
  std::map<std::string, std::string> unreadable;
  /// What the sink holds and samesink cannot compare, by a name for the user ("the folder _day=1/"). A check warns
  /// of each one that a run changes. What the spec itself leaves out is not listed.
  std::map<std::string, Digest> not_compared;
  /// Whatever else the user should hear of, whatever the verdict.
  std::vector<std::string> warnings;
};

}  // namespace samesink
