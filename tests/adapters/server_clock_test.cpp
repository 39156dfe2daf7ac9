#include <gmock/gmock.h>

#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::chrono::days kDay{1};

/// How many whole days a time in seconds since 1970 lies ahead, to the nearest.
long days_ahead(const std::string& seconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(std::stoll(seconds))};
  return std::chrono::round<std::chrono::days>(time - std::chrono::system_clock::now()).count();
}

long days_ahead(Sink& sink, const std::string& timestamp) {
  Table rows;
  EXPECT_EQ(sink.query("SELECT extract(epoch FROM " + timestamp + ")::bigint", rows), std::nullopt);
  return days_ahead(rows.row(0).at(0).text);
}

TEST(ServerClock, PostgresFollowsItInEachWorkerApart) {
  ServedSink db("db", "type = 'postgres'");
  const std::unique_ptr<Sink> other = db.open_another();
  db.run("psql -Xc 'CREATE TABLE inbox (n int, at timestamptz DEFAULT now())'");
  const auto start = db->capture(false);

  ASSERT_TRUE(db->set_clock(3 * kDay));
  ASSERT_TRUE(other->set_clock(kDay));
  for (const std::string time : {"now()", "clock_timestamp()", "CURRENT_DATE + LOCALTIME"}) {
    EXPECT_EQ(days_ahead(db.run("psql -XAtc 'SELECT extract(epoch FROM " + time + ")::bigint'")), 3) << time;
  }
  EXPECT_EQ(days_ahead(*other, "now()"), 1);
  EXPECT_EQ(db->capture(false)->digest, start->digest);
  ASSERT_TRUE(db->append("inbox", {{{"n", Value::of_text("1")}}}));
  EXPECT_EQ(days_ahead(db.run("psql -XAtc 'SELECT extract(epoch FROM at)::bigint FROM inbox'")), 3);

  db.run("psql -Xc 'DROP TABLE inbox'");
  ASSERT_TRUE(db->set_clock({}));
  db->restore(*start);
  EXPECT_EQ(days_ahead(db.run("psql -XAtc 'SELECT extract(epoch FROM now())::bigint FROM (TABLE inbox) t RIGHT JOIN "
                              "(SELECT) one ON true'")),
            0);
}

TEST(ServerClock, AnOpenPostgresConnectionSeesItMove) {
  ServedSink db("db", "type = 'postgres'");
  db.gate.script({}, [&](const Effect&) {
    EXPECT_TRUE(db->set_clock(kDay));
    return Ruling::kProceed;
  });

  EXPECT_EQ(db.run("psql -XqAt -c BEGIN -c 'SELECT extract(day FROM clock_timestamp() - now())'"), "1");
}

TEST(ServerClock, RedisTimesIdsAndExpiryFollowIt) {
  ServedSink cache("cache", "type = 'redis'");
  const auto redis = [&](const std::string& command) { return cache.run("redis-cli -u \"$REDIS_URL\" " + command); };
  redis("SET lease 1 EX 3600");
  const auto leased = cache->capture(false);

  ASSERT_TRUE(cache->set_clock(2 * kDay));
  EXPECT_EQ(days_ahead(redis("TIME")), 2);
  EXPECT_THAT(cache.rows(), IsEmpty());
  ASSERT_TRUE(cache->append("s", {{{"n", Value::of_text("1")}}}));
  EXPECT_EQ(days_ahead(redis("XRANGE s - + | head -c 10")), 2);
  const Digest later = cache->capture(false)->digest;

  ASSERT_TRUE(cache->set_clock({}));
  cache->restore(*leased);
  EXPECT_EQ(days_ahead(redis("TIME")), 0);
  EXPECT_THAT(cache.rows(), ElementsAre("lease: value=1"));
  redis("DEL lease");
  ASSERT_TRUE(cache->append("s", {{{"n", Value::of_text("1")}}}));
  EXPECT_EQ(cache->capture(false)->digest, later);
}

TEST(ServerClock, AServerThatDoesNotLoadTheLibraryIsFoundOut) {
  const std::string path = current_environment()["PATH"];
  Folder wrapper;
  wrapper.write("redis-server", "#!/bin/sh\nunset LD_PRELOAD\nPATH=${PATH#*:} exec redis-server \"$@\"\n");
  std::filesystem::permissions(wrapper / "redis-server", std::filesystem::perms::owner_all);
  ::setenv("PATH", (wrapper.path().string() + ":" + path).c_str(), 1);
  ServedSink cache("cache", "type = 'redis'");
  ::setenv("PATH", path.c_str(), 1);

  EXPECT_FALSE(cache->set_clock(kDay));
}

}  // namespace
}  // namespace samesink::test
