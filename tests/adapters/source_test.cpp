#include "adapters/sources/source.h"

#include <gmock/gmock.h>

#include "adapters/base/text.h"
#include "tests/adapters/source_samples.h"
#include "tests/support/folder.h"

namespace samesink::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <typename Member>
std::vector<int> each(const Input& input, Member member) {
  std::vector<int> values;
  values.reserve(input.records.size());
  for (const Record& record : input.records) {
    values.push_back(static_cast<int>(record.*member));
  }
  return values;
}

bool orders_tie(const std::string& first, const std::string& second) {
  const std::string lines = R"({"k":1,"at":)" + first + "}\n" + R"({"k":1,"at":)" + second + "}\n";
  return split_source(spec_for("in.jsonl", "key = 'k'\norder_by = 'at'"), lines).records[1].tie != 0;
}

TEST(Source, AFooterIsNoRecordOnceTheSpecSaysSo) {
  const std::string file = "id,n\r\n1,2\r\n2,3\r\nTotal,5\r\n\r\n(2 rows)";
  const Input input = split_source(spec_for("a.csv", "footer_rows = 2"), file);

  EXPECT_THAT(texts_of(input), ElementsAre("1,2\r\n", "2,3\r\n"));
  EXPECT_EQ(input.suffix, "Total,5\r\n\r\n(2 rows)\r\n");
  EXPECT_THAT(error_of("a.csv", file, "footer_rows = 9"), HasSubstr("leaves nothing of a.csv"));
  EXPECT_THAT(error_of("a.json", "[1, 2]", "footer_rows = 1"), HasSubstr("no use in a JSON array"));
}

TEST(Source, ALastLineUnlikeTheRestMayBeAFooter) {
  const auto may = [](const std::string& bytes, const std::string& keys = "") {
    return may_end_in_footer(spec_for("a.csv", keys), split_source(spec_for("a.csv", keys), bytes));
  };

  EXPECT_TRUE(may("id,n\n1,2\n2,3\n\"Total\",5\n"));
  EXPECT_FALSE(may("id,n\n1,2\n2,3\nTotal,5\n", "footer_rows = 0"));
  EXPECT_FALSE(may("id,n\n#1001,2\n#1002,3\n"));
}

TEST(Source, CsvAsPeopleSaveItGivesTheSameRecordsAndKeepsItsBytes) {
  for (const std::string keys : {"", "key = 'id'"}) {
    for (const std::string bytes : {
             "id,name,cents\n1,ann,5\n2,bo,7\n",
             "\xEF\xBB\xBFid,name,cents\r\n1,ann,5\r\n2,bo,7\r\n",
             "id,name,cents\r1,ann,5\r2,bo,7\r",
             "\n\nid,name,cents\n\n1,ann,5\n,,\n  \n2,bo,7\n\n",
             "id;name;cents\n1;ann;5\n2;bo;7\n",
             "sep=;\nid;name;cents\n1;ann;5\n2;bo;7\n",
             "id\tname\tcents\n1\tann\t5\n2\tbo\t7\n",
             "id|name|cents\n1|ann|5\n2|bo|7\n",
             "\"id\",\"name\",\"cents\"\n\"1\",\"ann\",\"5\"\n\"2\",\"bo\",\"7\"\n",
             "Orders\n\nid,name,cents\n1,ann,5\n2,bo,7\n",
             "Orders,,\nExported,2024-01-31,\nid,name,cents\n1,ann,5\n2,bo,7\n",
             " ID ,Name,CENTS\n1,ann,5\n2,bo,7\n",
             "id,\"full\nname\",cents\n1,ann,5\n2,bo,7\n",
             "id;\"full\nname\";cents\n1;ann;5\n2;bo;7\n",
         }) {
      const SourceSpec spec = spec_for("in.csv", keys);
      const Input input = split_source(spec, bytes);
      EXPECT_THAT(values_of(spec, input), ElementsAre("1/ann/5", "2/bo/7")) << bytes;
      EXPECT_NE(find_field(fields_of(spec, input, input.records)[0], "id"), nullptr) << bytes;
      EXPECT_EQ(whole(input), bytes);
    }
  }
}

TEST(Source, AByteOrderMarkBelowTheTopStaysWithItsRecord) {
  for (const std::string bytes : {"name,id\n\uFEFFann,1\n\uFEFFbo,2\n", "name,id\nann,1\n# page two\n\uFEFFbo,2\n"}) {
    EXPECT_EQ(whole(split_source(spec_for("in.csv"), bytes)), bytes);
  }
}

TEST(Source, TheLastLineGetsTheFilesOwnLineBreak) {
  EXPECT_THAT(texts_of(split_source(spec_for("in.csv"), "a,b\r\n1,2\r\n3,4")), ElementsAre("1,2\r\n", "3,4\r\n"));
  EXPECT_THAT(texts_of(split_source(spec_for("in.jsonl"), "{}\n{}")), ElementsAre("{}\n", "{}\n"));
}

TEST(Source, QuotedLineBreaksStayInTheirRecordAndStrayQuotesSwallowNothing) {
  const SourceSpec spec = spec_for("in.csv");
  const Input input = split_source(spec, "id,note\n1,\"a,\n\n\"\"b\"\"\"\n2,5\" pipe\n3,\"x\"y\n4,caf\xE9\n");

  EXPECT_THAT(values_of(spec, input), ElementsAre("1/a,\n\n\"b\"", "2/5\" pipe", HasSubstr("3/x"), "4/caf\xE9"));
  const SourceSpec tabs = spec_for("in.tsv");
  EXPECT_THAT(values_of(tabs, split_source(tabs, "id\tnote\n1\t\"open\n2\tb\n")), ElementsAre("1/\"open", "2/b"));
}

TEST(Source, PoisonRecordsAreStillRecords) {
  const SourceSpec lines = spec_for("in.jsonl", "key = 'id'\nbatch_by = 'day'");
  const Input input = split_source(lines, "{\"id\":1,\"day\":\"mon\"}\n{\"id\":2,\"day\":\"tue\"}\n{oops\n[1]\n");
  EXPECT_THAT(values_of(lines, input), ElementsAre("1/mon", "2/tue", "{oops", "[1]"));
  EXPECT_THAT(each(input, &Record::batch), ElementsAre(1, 2, 2, 2));

  const SourceSpec csv = spec_for("in.csv");
  EXPECT_THAT(values_of(csv, split_source(csv, "a,b\n1\n1,2\n1,2,3\n")), ElementsAre("1", "1/2", "1/2/3"));
}

TEST(Source, AJsonArrayIsCutBetweenItsElements) {
  const std::string bytes = "\xEF\xBB\xBF[\n  {\"a\": \"],\\\"\"},\n  {\"a\": [1, {}]},\n  7\n]\n";
  const Input input = split_source(spec_for("in.json"), bytes);

  EXPECT_THAT(texts_of(input), ElementsAre(R"({"a": "],\""})", R"({"a": [1, {}]})", "7"));
  EXPECT_EQ(whole(input), bytes);
  EXPECT_EQ(whole(split_source(spec_for("in.json", "limit = 1"), "[1, 2, 3]")), "[1]");
}

TEST(Source, AnUnknownOrLooseExtensionIsReadByItsContent) {
  EXPECT_THAT(texts_of(split_source(spec_for("in.txt"), "a;b\n1;2\n")), ElementsAre("1;2\n"));
  EXPECT_THAT(texts_of(split_source(spec_for("in"), "[1,2]")), ElementsAre("1", "2"));
  EXPECT_THAT(texts_of(split_source(spec_for("in.jsonl"), "[\n1,\n2]")), ElementsAre("1", "2"));
  EXPECT_THAT(texts_of(split_source(spec_for("in.jsonl"), "[1]\n[2]\n")), ElementsAre("[1]\n", "[2]\n"));
  EXPECT_THAT(texts_of(split_source(spec_for("in.json"), "{}\n{}\n")), ElementsAre("{}\n", "{}\n"));
  EXPECT_THAT(texts_of(split_source(spec_for("in.log"), "[info] up\n[info] down\n")),
              ElementsAre("[info] up\n", "[info] down\n"));
}

TEST(Source, AnAmbiguousFileNamesTheKeyThatSettlesIt) {
  EXPECT_THAT(error_of("in.csv", "a;b,c\n1;2,3\n"), AllOf(HasSubstr("in.csv:1"), HasSubstr("source.delimiter")));
  EXPECT_THAT(error_of("in.csv", "Orders, March\nid,name,cents\n1,ann,5\n2,bo,7\n"), HasSubstr("source.header_row"));
  EXPECT_THAT(error_of("in.csv", "1,ann\n2,bo\n"), HasSubstr("looks like data"));

  const SourceSpec settled = spec_for("in.csv", "delimiter = ';'\nheader_row = 2");
  EXPECT_THAT(values_of(settled, split_source(settled, "x;y\na;b,c\n1;2,3\n")), ElementsAre("1/2,3"));
  const SourceSpec headerless = spec_for("in.csv", "header_row = 0\nkey = 'column1'");
  EXPECT_THAT(values_of(headerless, split_source(headerless, "1,ann\n2,bo\n")), ElementsAre("1/ann", "2/bo"));
}

TEST(Source, AMalformedFileIsRefusedWithItsLineAndCause) {
  EXPECT_THAT(error_of("in.csv", "a,b\n1,2\n3,\"x\n4,5\n"), HasSubstr("in.csv:3: a quote opens"));
  EXPECT_THAT(error_of("in.csv", "a,b\n"), HasSubstr("holds no records"));
  EXPECT_THAT(error_of("in.json", "[ ]"), HasSubstr("holds no records"));
  EXPECT_THAT(error_of("in.json", "[\n1,\n{\"a\":"), HasSubstr("in.json:3: the JSON array does not close"));
  EXPECT_THAT(error_of("in.json", "Orders\n[\n1]"), HasSubstr("in.json:2: this JSON value is spread"));
  EXPECT_THAT(error_of("in.json", "[1,]"), HasSubstr("comma"));
  EXPECT_THAT(error_of("in.json", "[1]\n[2]\n"), HasSubstr("in.json:2: text follows"));
  EXPECT_THAT(error_of("in.json", "{\n  \"id\": 1\n}\n"), HasSubstr("spread over several lines"));
  EXPECT_THAT(error_of("in.csv", std::string("i\0d\0", 4)), HasSubstr("UTF-16 with no byte order mark"));
  EXPECT_THAT(error_of("in.csv", "order_id,cents\n1,2\n", "key = 'id'"),
              AllOf(HasSubstr("samesink.toml:3:7: source.key names \"id\""), HasSubstr("order_id, cents")));
  EXPECT_THAT(user_error_of([] { std::ignore = load_source(spec_for("in.csv"), Folder().path()); }),
              HasSubstr("No such file"));
}

TEST(Source, WhatIsPastALimitIsRefused) {
  EXPECT_THAT(error_of("in.jsonl", "{}\n" + std::string(100'000, '[')), HasSubstr("in.jsonl:2: JSON is nested"));
  EXPECT_THAT(error_of("in.jsonl", "\"" + std::string(64 << 20, 'x')), HasSubstr("larger than 64 MiB"));
  const Folder project(Files{{"in.csv", ""}});
  std::filesystem::resize_file(project / "in.csv", std::uintmax_t{2} << 30);
  EXPECT_THAT(user_error_of([&] { std::ignore = load_source(spec_for("in.csv"), project.path()); }),
              HasSubstr("larger than 1 GiB"));
}

TEST(Source, BatchesAreEvenOrFollowAColumnAndNoneIsEmpty) {
  const std::string bytes = "id,day\n1,tue\n2,mon\n3,tue\n4,wed\n5,wed\n";
  EXPECT_THAT(each(split_source(spec_for("in.csv", "batches = 3"), bytes), &Record::batch), ElementsAre(1, 1, 2, 2, 3));
  EXPECT_THAT(split_source(spec_for("in.csv", "batches = 9\nlimit = 2"), bytes).batch_labels, ElementsAre("1", "2"));

  const Input by_day = split_source(spec_for("in.csv", "batch_by = 'Day'"), bytes);
  EXPECT_THAT(each(by_day, &Record::batch), ElementsAre(1, 2, 1, 3, 3));
  EXPECT_THAT(by_day.batch_labels, ElementsAre("tue", "mon", "wed"));
}

TEST(Source, KeysCompareExactlyAndWhateverTheirEncoding) {
  const Input input = split_source(spec_for("in.jsonl", "key = 'row.id'"),
                                   "{\"row\":{\"id\":9007199254740992}}\n{\"row\":{\"id\":9007199254740993}}\n"
                                   "{\"row\":{\"id\":\"9007199254740993\"}}\n{\"row\":{\"id\":\"caf\xE9\"}}\n"
                                   "{\"row\":{\"id\":\"caf\xE8\"}}\n{\"row\":{\"id\":\"caf\xE9\"}}\n");

  EXPECT_THAT(each(input, &Record::tie), ElementsAre(0, 2, 2, 4, 0, 4));
}

TEST(Source, AWordThatBeginsWithAnExponentsLetterIsNoNumber) { EXPECT_FALSE(orders_tie(R"("e1")", R"("e2")")); }

TEST(Source, OrdersThatMayBeEqualTie) {
  EXPECT_TRUE(orders_tie("1", "1.0"));
  EXPECT_TRUE(orders_tie("\"0150\"", "1.5e2"));
  EXPECT_TRUE(orders_tie(R"("2024-03-01T10:00:00Z")", R"("2024-03-01 11:30:00.000+01:30")"));
  EXPECT_TRUE(orders_tie(R"("2024-03-01")", R"("2024-03-01T00:00")"));
  EXPECT_TRUE(orders_tie(R"("2024-03-01T10:00:00Z")", R"("2024-03-01T11:00:00")"));
  EXPECT_TRUE(orders_tie(R"("1/3/2024")", R"("01.03.2024")"));
  EXPECT_TRUE(orders_tie("5", "null"));
  EXPECT_TRUE(orders_tie("5", "NaN"));
  EXPECT_TRUE(orders_tie("5", R"(5, "note": "\" NaN", "x": -Infinity)"));

  EXPECT_FALSE(orders_tie("9007199254740992", "9007199254740993"));
  EXPECT_FALSE(orders_tie("-1", "1"));
  EXPECT_FALSE(orders_tie(R"("2024-03-01T10:00:00.1Z")", R"("2024-03-01T10:00:00.01Z")"));
  EXPECT_FALSE(orders_tie(R"("0/16B3748")", R"("0/16B3750")"));
}

TEST(Source, WithoutAKeyOnlyRepeatedRecordsAreMarked) {
  const Input input = split_source(spec_for("in.jsonl"), "{\"a\":1,\"b\":2}\n{\"a\":2}\n{\"b\": 2, \"a\": 1}\n");

  EXPECT_THAT(each(input, &Record::has_twin), ElementsAre(1, 0, 1));
  EXPECT_THAT(each(input, &Record::tie), ElementsAre(0, 0, 0));
}

TEST(Source, FieldsNeedOnlyTheFramingAndTheRecords) {
  const Input saved{.prefix = "Title\nid;note\n", .bytes = "7;a,b\n", .records = {{.size = 6}}};

  EXPECT_THAT(fields_of(spec_for("in.csv"), saved, saved.records),
              ElementsAre(Fields{{"id", Value::of_text("7")}, {"note", Value::of_text("a,b")}}));
}

TEST(SourceSpec, KeysThatDoNotFitTogetherAreRefused) {
  EXPECT_THAT(error_of("in.csv", "", "mode = 'files'"), HasSubstr("source.dir is missing"));
  EXPECT_THAT(error_of("in.csv", "", "into = 'db.t'"), HasSubstr("mode = \"table\""));
  EXPECT_THAT(error_of("in.csv", "", "mode = 'table'\ninto = 'db'"), HasSubstr("a sink and a table"));
  EXPECT_THAT(error_of("in.csv", "", "batches = 2\nbatch_by = 'a'"), HasSubstr("together"));
  EXPECT_THAT(error_of("in.csv", "", "delimiter = ';;'"), HasSubstr("one ASCII character"));
  EXPECT_EQ(spec_for("in.csv", "mode = 'table'\ninto = 'db.raw.events'").into_table, "raw.events");
}

}  // namespace
}  // namespace samesink::test
