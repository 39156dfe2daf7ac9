// Any bytes either split into records that lose nothing, or are refused with a UserError.

#include <array>
#include <cstdint>

#include "adapters/sources/source.h"

namespace samesink {
namespace {

constexpr std::array kSpecs = {
    "file = 'in.csv'",
    "file = 'in.csv'\nkey = 'id'\norder_by = 'at'",
    "file = 'in.csv'\nheader_row = 2\ndelimiter = ';'",
    "file = 'in.tsv'\nheader_row = 0\nbatch_by = 'column1'",
    "file = 'in.json'\nbatches = 3",
    "file = 'in.jsonl'\nkey = 'row.id'\norder_by = 'at'",
    "file = 'in'",
    "file = 'in.csv'\ncomment = '%'\nmode = 'log'",
    "file = 'in.json'\nrecords_at = 'data.rows'",
};

void check(const SourceSpec& spec, const std::string& bytes) {
  const Input input = split_source(spec, bytes);
  for (const Record& record : input.records) {
    require(record.size > 0 && record.offset + record.size <= input.bytes.size(), "a record lies within the file");
    require(record.batch >= 1 && record.batch <= input.batch_labels.size(), "a record's batch has a label");
  }
  if (const std::string whole = render_records(spec, input, input.records);
      !input.packaging.gzipped && input.separator.empty()) {
    constexpr std::size_t kLongestBreak = 4;  // CRLF in UTF-16.
    require(whole.starts_with(bytes) && whole.size() <= bytes.size() + kLongestBreak,
            "only a last line break is added");
  }
  require(fields_of(spec, input, input.records).size() == input.records.size(), "every record has fields");
}

}  // namespace
}  // namespace samesink

/// The first byte chooses the spec, and the rest is the file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace samesink;
  if (size > 0) {
    const SourceSpec spec = read_source_spec("", TomlTable::parse(kSpecs.at(data[0] % kSpecs.size()), "fuzz.toml"));
    try {
      check(spec, std::string(data + 1, data + size));
    } catch (const UserError&) {
      return 0;
    }
  }
  return 0;
}
