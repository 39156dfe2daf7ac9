// Sources that are not plain text. Parquet, which needs the duckdb command, is in tests/e2e/source_formats_test.py.

#include <gmock/gmock.h>

#include "adapters/os/files.h"
#include "adapters/os/subprocess.h"
#include "tests/adapters/source_samples.h"

namespace samesink::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string piped_through(const std::string& command, const std::string& bytes) {
  const UniqueFd input = memory_file(bytes);
  const ProgramResult result = run_program({.argv = {"sh", "-c", command}, .input = input.get()});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return result.output;
}

TEST(SourcePackaging, GzipIsReadAndWrittenAndTheInnerExtensionCounts) {
  const SourceSpec spec = spec_for("in.TSV.gz");
  const Input input =
      split_source(spec, piped_through("gzip", "id\tnote\n1\ta,b\n") + piped_through("gzip", "2\tc,d\n"));

  EXPECT_THAT(values_of(spec, input), ElementsAre("1/a,b", "2/c,d"));
  EXPECT_EQ(piped_through("gzip -d", render_records(spec, input, {input.records[1]})), "id\tnote\n2\tc,d\n");
  EXPECT_EQ(extension_of(spec), ".TSV.gz");
  EXPECT_EQ(extension_of(spec_for("a.b.csv")), ".csv");
  EXPECT_EQ(extension_of(spec_for("events.gz")), ".gz");
  EXPECT_THAT(error_of("in.csv.gz", piped_through("gzip | head -c 15", "id,n\n1,2\n")), HasSubstr("cut short"));
}

TEST(SourcePackaging, AGzippedLogOnlyGrows) {
  for (const std::string header : {"", "id,n\n"}) {
    const SourceSpec spec = spec_for("in.gz", "mode = 'log'");
    const Input input = split_source(spec, piped_through("gzip", header + "1,2\n3,4\n"));
    std::string text = header;
    std::string shorter = render_records(spec, input, {});
    EXPECT_EQ(piped_through("gzip -d", shorter), text);
    std::vector<Record> delivered;
    for (const int index : {1, 0, 1}) {
      delivered.push_back(input.records.at(index));
      text += input.text(delivered.back());
      const std::string longer = render_records(spec, input, delivered);

      EXPECT_THAT(longer, StartsWith(shorter));
      EXPECT_EQ(piped_through("gzip -d", longer), text);
      shorter = longer;
    }
  }
}

TEST(SourcePackaging, Utf16IsDeliveredInItsOwnByteOrder) {
  const std::string top = "\xEF\xBB\xBFid\tname\r\n";
  for (const std::string encode : {"iconv -f UTF-8 -t UTF-16LE", "iconv -f UTF-8 -t UTF-16BE"}) {
    const SourceSpec spec = spec_for("in.csv", "key = 'id'");
    const Input input = split_source(spec, piped_through(encode, top + "1\tJosé\r\n2\t𝄞ਊ\r\n"));

    EXPECT_THAT(values_of(spec, input), ElementsAre("1/José", "2/𝄞ਊ"));
    EXPECT_EQ(render_records(spec, input, {input.records[1]}), piped_through(encode, top + "2\t𝄞ਊ\r\n"));
  }
  EXPECT_THAT(error_of("in.csv", std::string("\xFF\xFEi\0\n\0\0\xD8\n\0", 10)),
              HasSubstr("in.csv:2: the file starts as UTF-16"));
}

TEST(SourcePackaging, OtherFormatsAreRefusedByName) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> files = {
      {"PK\3\4....xl/workbook.xml", "Excel spreadsheet (xlsx)"},
      {"PK\3\4....orders.csv", "a zip archive"},
      {"\xD0\xCF\x11\xE0....", "(xls)"},
      {"BZh91AY&SY....", "bzip2"},
      {"\x28\xB5\x2F\xFD....", "zstd"},
      {"Obj\1....", "Avro"},
      {"SQLite format 3\0...."s, "SQLite"},
      {"\xFF\xFE\0\0i\0\0\0"s, "UTF-32"},
      {"<?xml version='1.0'?>\n<orders/>\n", "is XML"},
      {"<orders>\n<order id='1'/>\n</orders>\n", "is XML"},
      {"<orders><order id='1'/></orders>", "is XML"},
      {piped_through("gzip", "<!-- export -->\n<orders/>"), "is XML"},
      {"<!DOCTYPE html>\n<table></table>", "is HTML"},
  };
  for (const auto& [bytes, name] : files) {
    EXPECT_THAT(error_of("in.csv", bytes), AllOf(HasSubstr(name), HasSubstr("leave the source out")));
  }
  EXPECT_THAT(error_of("in.json", "```json\n{}\n```\n"), HasSubstr("Markdown code block"));
  EXPECT_THAT(error_of("in.yaml", "- id: 1\n  n: 2\n"), HasSubstr("is YAML"));
}

TEST(SourcePackaging, LinesThatOnlyStartLikeAnotherFormatAreRecords) {
  for (const char* bytes : {"<34>one\n<34>two\n", "<a>1</a>\n<a>2</a>\n", "ORCA\nPAR1\n", "PAR1\nORCA\n"}) {
    EXPECT_EQ(split_source(spec_for("in.log"), bytes).records.size(), 2) << bytes;
  }
}

}  // namespace
}  // namespace samesink::test
