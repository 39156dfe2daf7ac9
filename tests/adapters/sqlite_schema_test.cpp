#include <gmock/gmock.h>

#include "tests/adapters/local_sink.h"

namespace samesink::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;

class SqliteSchema : public ::testing::Test {
 protected:
  static constexpr const char* kShop = "type = 'sqlite'\npath = 'shop.db'\n";

  /// By default it gives `object` a definition that no SQLite understands.
  static void write(const LocalSink& sink, const std::string& object,
                    const std::string& definition = "replace(replace(sql, '(', '(% '), 'SELECT', 'SELECT %')") {
    sink.run({"/usr/bin/python3", "-c", R"py(
import sqlite3, sys
sqlite3.connect("shop.db").executescript(f"""
    CREATE TABLE orders (id INTEGER UNIQUE); INSERT INTO orders VALUES (1); CREATE TABLE other (n);
    CREATE VIEW ids AS SELECT id FROM orders; CREATE INDEX by_id ON orders (id);
    PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = {sys.argv[2]} WHERE name = '{sys.argv[1]}'"""))py",
              object, definition});
  }
};

TEST_F(SqliteSchema, AViewOrAnIndexThatIsTooNewSpoilsNoTable) {
  for (const std::string object : {"ids", "by_id"}) {
    LocalSink sink(kShop);
    write(sink, object);

    EXPECT_TRUE(sink->append("other", {{{"n", Value::of_text("x")}}}));
    EXPECT_THAT(sink->snapshot().unreadable, IsEmpty());
    EXPECT_THAT(rows_of(sink->snapshot().tables.at("orders")), ElementsAre("id=1"));
  }
}

TEST_F(SqliteSchema, NoRowIsDeliveredPastAnIndexThatIsTooNew) {
  LocalSink sink(kShop);
  write(sink, "by_id");

  EXPECT_THAT(user_error_of([&] { std::ignore = sink->append("orders", {}); }), HasSubstr("newer version"));
}

TEST_F(SqliteSchema, ATableThatIsTooNewIsNamedUnlessItIsExcluded) {
  LocalSink sink(kShop);
  write(sink, "other");
  LocalSink without(kShop + std::string("exclude = ['other']"));
  write(without, "other");

  EXPECT_THAT(user_error_of([&] { std::ignore = sink->snapshot(); }), AllOf(HasSubstr("other"), HasSubstr("newer")));
  EXPECT_THAT(table_names(without->snapshot()), ElementsAre("orders"));
}

TEST_F(SqliteSchema, ALostDefinitionIsDamage) {
  LocalSink sink(kShop);
  write(sink, "other", "'xxxx'");

  EXPECT_THAT(sink->snapshot().unreadable, ElementsAre(Key("")));
}

TEST_F(SqliteSchema, WhatAContentlessIndexHoldsIsNamed) {
  LocalSink sink(kShop);
  sink.run(
      {"sqlite3", "shop.db", "CREATE VIRTUAL TABLE words USING fts5(a, content = ''); INSERT INTO words VALUES ('x')"});

  EXPECT_THAT(sink->snapshot().not_compared, ElementsAre(Key(HasSubstr("words"))));
}

}  // namespace
}  // namespace samesink::test
