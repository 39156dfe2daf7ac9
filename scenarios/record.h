#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace samesink {

/// One record of one input.
struct Record {
  std::uint64_t offset = 0;  ///< With `size`, its bytes in `Input::bytes`.
  std::uint32_t size = 0;
  std::uint32_t position = 0;  ///< In the source file, from 1.
  std::uint32_t batch = 0;     ///< Where the clean run delivers it, from 1.
  /// Records with the same key and an equal (or no) `order_by` share a tie number and must keep their
  /// order. 0 for a record that ties with no other.
  std::uint32_t tie = 0;
  /// Equal for the versions of one key; 0 for a record whose key has no other.
  std::uint32_t version_of = 0;
  /// The input has no key and holds this record more than once, so a copy could not be told from it.
  bool has_twin = false;
};

/// How an input's text becomes the bytes of its file.
struct Packaging {
  std::string encoding;  ///< "UTF-16LE" or "UTF-16BE", for text that is held as UTF-8. Empty if it is held as it is.
  bool parquet = false;  ///< The text is a JSON line for each row, and its prefix a line that gives their types.
  bool gzipped = false;
};

/// A source file's text, cut into records. Any selection of them is a valid text of the same format and dialect:
/// `prefix`, `comments`, the records' own bytes with `separator` between them, then `suffix`. In formats made of
/// lines, each record ends with its line break and `separator` is empty.
struct Input {
  std::string name;  ///< Of its `[sources.NAME]` table; empty for `[source]`.
  std::string prefix;
  std::string comments;  ///< With units, above the first record. Apart, so that a header is the prefix's last row.
  std::string separator;
  std::string suffix;
  std::string bytes;
  std::vector<Record> records;            ///< In the file's order.
  std::vector<std::string> batch_labels;  ///< SAMESINK_BATCH of batch 1, 2, ...; no batch is empty.
  bool labelled = false;                  ///< The labels are values of `batch_by`, not numbers.
  Packaging packaging;

  [[nodiscard]] std::string_view text(const Record& record) const {
    return std::string_view(bytes).substr(record.offset, record.size);
  }
};

}  // namespace samesink
