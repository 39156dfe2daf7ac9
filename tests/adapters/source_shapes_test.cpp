// Comments, headers and wrappers: what in a source's text is no record.

#include <gmock/gmock.h>

#include "tests/adapters/source_samples.h"

namespace samesink::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Texts values_in(const std::string& file, const std::string& bytes, const std::string& keys = "") {
  const SourceSpec spec = spec_for(file, keys);
  const Input input = split_source(spec, bytes);
  EXPECT_EQ(render_records(spec, input, input.records), bytes);
  return values_of(spec, input);
}

std::string first_column_of(const std::string& bytes) {
  const Input input = split_source(spec_for("in.csv"), bytes);
  return fields_of(spec_for("in.csv"), input, input.records).at(0).at(0).first;
}

TEST(SourceComments, AreNoRecordsWhereverTheyStand) {
  for (const char* file : {"in.csv", "in.txt"}) {
    for (const char* keys : {"", "key = 'id'"}) {
      for (const char* bytes : {
               "# Orders of north, south, east\nid,item,cents\na,pen,1\nb,ink,2\n",
               "#Orders of north,south,east\nid,item,cents\na,pen,1\nb,ink,2\n",
               "\xEF\xBB\xBF# columns: day, id\r\n#\r\nid,item,cents\r\na,pen,1\r\nb,ink,2\r\n",
               "id,item,cents\n# page one\n\na,pen,1\n#page two\nb,ink,2\n# end, at last\n",
               "id,item,cents\na,pen,1\n# the \"big,\" and ,\"small\nb,ink,2\n",
               "id,item,cents\na,pen,1\n# page two,,\nb,ink,2\n",
               "// export\nid;item;cents\na;pen;1\n  // a, b, c\nb;ink;2\n",
               "-- export\nid|item|cents\n--+----+-----\na|pen|1\nb|ink|2\n",
           }) {
        EXPECT_THAT(values_in(file, bytes, keys), ElementsAre("a/pen/1", "b/ink/2")) << file << keys << bytes;
        EXPECT_EQ(first_column_of(bytes), "id") << bytes;
      }
    }
  }
  EXPECT_THAT(values_in("in.csv", "# ids\nid\n1\n# more\n2\n"), ElementsAre("1", "2"));
  EXPECT_THAT(values_in("in.csv", "# a; b; c\n1,2\n# x\n3,4\n", "header_row = 0"), ElementsAre("1/2", "3/4"));
  EXPECT_THAT(values_in("in.jsonl", "# export\n{\"id\":1}\n// two\n{\"id\":2}\n#end\n", "key = 'id'"),
              ElementsAre("1", "2"));
}

TEST(SourceComments, ThoseAboveAndBelowAllRecordsAreInEveryDelivery) {
  const std::string bytes = "id,n\n# top\na,1\n# middle\nb,2\n# end\n";
  const auto last_alone = [&](const std::string& keys) {
    const Input input = split_source(spec_for("in.csv", keys), bytes);
    return render_records(spec_for("in.csv", keys), input, {input.records[1], input.records[0]});
  };

  EXPECT_EQ(last_alone(""), "id,n\n# top\nb,2\na,1\n# middle\n# end\n");
  EXPECT_EQ(last_alone("mode = 'log'"), "id,n\n# top\nb,2\n# end\na,1\n# middle\n");
}

TEST(SourceComments, DataMayStartWithTheirMarks) {
  EXPECT_THAT(values_in("in.csv", "order,n\n#1001,2\n# note\n#1002,3\n"), ElementsAre("#1001/2", "#1002/3"));
  EXPECT_THAT(values_in("in.csv", "id,n\na,1\n#N/A,2\n--,3\n"), ElementsAre("a/1", "#N/A/2", "--/3"));
  EXPECT_THAT(values_in("in.csv", "id,note\n1,\"a\n# b\"\n2,c\n"), ElementsAre("1/a\n# b", "2/c"));
  EXPECT_THAT(values_in("in.log", "# one\ntwo\n"), ElementsAre("# one", "two"));
  EXPECT_EQ(first_column_of("#,name\n1,ann\n2,bo\n"), "#");
  EXPECT_EQ(first_column_of("#id,name\na,ann\nb,bo\n"), "#id");
  EXPECT_EQ(first_column_of("# saved\n# x,y\n1.5,2\n2.5,3\n"), "# x");
}

TEST(SourceComments, ALineThatMayBeEitherIsSettledByTheSpec) {
  const std::string bytes = "id,n\na,1\n#b,2\nc,3\n";

  EXPECT_THAT(error_of("in.csv", bytes), AllOf(HasSubstr("in.csv:3"), HasSubstr("source.comment = \"#\"")));
  EXPECT_THAT(values_in("in.csv", bytes, "comment = '#'"), ElementsAre("a/1", "c/3"));
  EXPECT_THAT(values_in("in.csv", bytes, "comment = ''"), ElementsAre("a/1", "#b/2", "c/3"));
  EXPECT_THAT(values_in("in.log", "% one\ntwo\n", "comment = '%'"), ElementsAre("two"));
  EXPECT_THAT(error_of("in.csv", "# north, south\nname,town\nann,Ely\n"), HasSubstr("source.header_row"));
  EXPECT_THAT(error_of("in.json", "[\n// first\n{}]"), HasSubstr("in.json:2: the JSON array holds a comment"));
}

TEST(SourceHeader, AFirstLineOfDataIsNeverTakenForOne) {
  for (const char* bytes : {
           "0,0,0\n0.5,1.25,-3.5\n1.5,1.75,-3.25\n",
           "1041\n1042\n",
           "7,20\n7,20.5\n8,19\n",
           "pen,1999\nink,2.5\n",
           "FR,2019,2020\nDE,2018,2021\n",
           "2024-01-01,ann\n2024-01-01,bo\n",
           "NA,5\n1,2\n3,4\n",
           "ann,paid\nbo,paid\n",
           "ann,ann@example.com\nbo,bo@example.com\n",
           "pen,$5\nink,$7.50\n",
           "f47ac10b,ann\n9c5b94b1,bo\n",
           "# readings\n1,2\n1,2.5\n",
       }) {
    EXPECT_THAT(error_of("in.csv", bytes), AllOf(HasSubstr("looks like data"), HasSubstr("source.header_row")))
        << bytes;
  }
  EXPECT_THAT(values_in("in.csv", "1041\n1042\n", "header_row = 0"), ElementsAre("1041", "1042"));
}

TEST(SourceHeader, YearsAndDatesAboveOtherFiguresAreOne) {
  for (const char* header :
       {"country,2019,2020\n", "country,2020,2015\n", ",2024-01,2024-02\n", "Sales\n\ncountry,2019,2020\n",
        "country,31/01/2024,29/02/2024\n", "country,2019,total\n", "country,1,total\n"}) {
    EXPECT_THAT(values_in("in.csv", std::string(header) + "FR,5,6\nDE,7,8\n"), ElementsAre("FR/5/6", "DE/7/8"))
        << header;
  }
  EXPECT_THAT(values_in("in.dat", "2019;2020\n5;6\n7;8\n"), ElementsAre("5/6", "7/8"));
  EXPECT_THAT(values_in("in.csv", "id,2020\nFR,5\n", "key = 'id'"), ElementsAre("FR/5"));
}

TEST(SourceHeader, ARowOfUnitsBelowItIsSettledByTheSpec) {
  for (const std::string units : {",kg\n", "(name),[m/s]\n", "string,int\n"}) {
    const std::string bytes = "id,n\n" + units + "a,1\nb,2\n";

    EXPECT_THAT(error_of("in.csv", bytes), AllOf(HasSubstr("in.csv:2"), HasSubstr("source.data_row = 3")));
    EXPECT_THAT(values_in("in.csv", bytes, "data_row = 3\nkey = 'id'"), ElementsAre("a/1", "b/2"));
    EXPECT_EQ(values_in("in.csv", bytes, "data_row = 2").size(), 3);
    EXPECT_THAT(error_of("in.csv", bytes, "data_row = 1"), HasSubstr("not below the header"));
  }
  EXPECT_THAT(values_in("in.csv", "id,n\nz,unknown\na,1\nb,2\n"), ElementsAre("z/unknown", "a/1", "b/2"));
}

TEST(SourceWrapper, TheArrayInsideAnObjectHoldsTheRecords) {
  for (const char* bytes : {
           R"({"count": 2, "results": [{"id": 1}, {"id": 2}], "next": null})",
           "{\n  \"orders\": [\n    {\"id\": 1},\n    {\"id\": 2}\n  ]\n}\n",
           R"({"note": "[\"}", "tags": ["a"], "data": [{"id": 1}, {"id": 2}], "included": [{"x": 1}]})",
           "// page [1]\n{\"data\": [{\"id\": 1}, {\"id\": 2}]}\n// end\n",
           "# no [wrapper]\n[{\"id\": 1},\n{\"id\": 2}]\n",
           R"({"took": 3, "hits": {"total": 2, "hits": [{"id": 1}, {"id": 2}]}})",
       }) {
    EXPECT_THAT(values_in("in.json", bytes), ElementsAre("1", "2")) << bytes;
    EXPECT_THAT(values_in("page", bytes, "key = 'id'"), ElementsAre("1", "2")) << bytes;
  }
  const Input page = split_source(spec_for("in.json"), R"({"data": [1, 2], "next": null})");
  EXPECT_EQ(render_records(spec_for("in.json"), page, {page.records[1]}), R"({"data": [2], "next": null})");
  EXPECT_EQ(render_records(spec_for("in.json"), page, {}), R"({"data": [], "next": null})");
}

TEST(SourceWrapper, OneRecordWithAListInItIsToldApartByTheSpec) {
  const std::string order = R"({"id": 7, "items": [{"sku": "a"}, {"sku": "b"}]})"
                            "\n";

  EXPECT_THAT(error_of("in.json", order), HasSubstr("source.records_at = \"items\""));
  EXPECT_THAT(values_in("in.json", order, "records_at = 'items'"), ElementsAre("a", "b"));
  EXPECT_THAT(values_in("in.json", order, "key = 'sku'"), ElementsAre("a", "b"));
  EXPECT_THAT(values_in("in.json", order, "records_at = ''"), ElementsAre(HasSubstr("7/")));
  EXPECT_THAT(values_in("in.json", order, "key = 'id'"), ElementsAre(HasSubstr("7/")));
  EXPECT_THAT(values_in("in.jsonl", order), ElementsAre(HasSubstr("7/")));
  EXPECT_THAT(values_in("in.json", order + order), ElementsAre(HasSubstr("7/"), HasSubstr("7/")));
  EXPECT_THAT(error_of("in.json", order, "records_at = 'rows'"), HasSubstr("its arrays are: \"items\""));
  EXPECT_THAT(error_of("in.json", R"({"data": [1, 2], "next": )"), HasSubstr("does not close"));
  EXPECT_THAT(error_of("in.json", "{\"a\": 1,\n \"b\": 2}"), HasSubstr("spread over several lines"));
}

}  // namespace
}  // namespace samesink::test
