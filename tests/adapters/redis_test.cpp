#include <gmock/gmock.h>

#include <csignal>

#include "adapters/sinks/redis/protocol.h"
#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Redis : public ::testing::Test {
 protected:
  static std::string cli(const std::string& options = "") { return "redis-cli -u \"$REDIS_URL\" " + options; }

  /// Sends one command for each line.
  std::string commands(const std::string& lines, const std::string& options = "") {
    cache.folder.write("commands", lines + "\n");
    return cache.run(cli(options) + " < commands");
  }

  static std::string with_client(const std::string& script) {
    return "import os, redis\nr = redis.Redis.from_url(os.environ['REDIS_URL'], decode_responses=True)\n" + script;
  }

  Digest digest() { return cache->capture(false)->digest; }

  ServedSink cache{"cache", "type = 'redis'"};
};

TEST_F(Redis, PipelinedCommandsAreRequestsOfTheirOwn) {
  EXPECT_EQ(cache.run_python(with_client(R"py(
with r.pipeline() as p:
    p.watch("n"); p.get("n"); p.multi(); p.incr("n"); p.set("m", "secret"); print(p.execute())
r.client_setname("loader")
r.eval("return redis.call('incr', KEYS[1])", 1, "n")
r.xgroup_create("s", "g", mkstream=True)
r.xreadgroup("g", "c", {"s": ">"}, count=1))py")),
            "[1, True]");

  EXPECT_THAT(
      cache.gate.take_requests(),
      ElementsAre("cache: WATCH n [reads]", "cache: GET n [reads]", "cache: MULTI [session]",
                  "cache: INCRBY n [session]", "cache: SET m [session]", "cache: EXEC [commits]",
                  "cache: EVAL n [commits]", "cache: XGROUP CREATE s [commits]", "cache: XREADGROUP s [commits]"));
}

TEST_F(Redis, ADropBeforeACommandLosesItAndOneAfterKeepsIt) {
  cache.gate.script(at("cache: INCR a", Ruling::kDrop), at("cache: INCR b", Ruling::kDrop));

  EXPECT_THAT(cache.shell(cli("INCR a")).errors, HasSubstr("closed the connection"));
  EXPECT_THAT(cache.shell(cli("INCR b")).errors, HasSubstr("closed the connection"));
  EXPECT_THAT(cache.rows(), ElementsAre("b: value=1"));
}

TEST_F(Redis, ASnapshotHasEveryTypeInEitherProtocol) {
  EXPECT_THAT(commands(R"(SET text "a\r\nb"
SET json '{"b": 1, "a": null}' EX 500
HSET hash y 1 x 0.5
RPUSH list b a
SADD set b a
ZADD ranks 1.5 a
XADD stream * k v
ZRANGE ranks 0 -1 WITHSCORES
HGETALL hash
SMEMBERS set
GET missing
CLIENT INFO
SELECT 3
SET other 1)",
                       "-3 --no-raw"),
              HasSubstr("1# \"y\" => \"1\""));

  EXPECT_THAT(cache.rows(), ElementsAre("db3/other: value=1", "hash: x=0.5 y=1", "json: b=1 a=NULL",
                                        "list: #=0 value=b", "list: #=1 value=a", "ranks: member=a score=1.5",
                                        "set: member=a", "set: member=b", "stream: k=v", "text: value=a\r\nb"));
  EXPECT_TRUE(cache->snapshot().tables.at("json").expires);
  EXPECT_EQ(cache->snapshot().tables.at("hash").row(0).at(0).kind, Value::Kind::kFloat);
  EXPECT_THAT(cache.open_another()->snapshot().tables, IsEmpty());
}

TEST_F(Redis, AWholeSumIsCloseToADriftedOneButWholeScoresAreExact) {
  commands("SET sum 1002\nSET near 1002\nSET python 3.0\nZADD seen 1712345678123 u");
  const Snapshot clean = cache->snapshot();
  commands(
      "SET sum 1001.99999999999999994\nSET near 1001.9999999999\nSET python 3.0000000000000004\nZADD seen "
      "1712345678124 u");

  EXPECT_THAT(diff("cache", clean, cache->snapshot(), {}), ElementsAre(testing::Field(&Difference::table, "seen")));
}

TEST_F(Redis, EveryChangeIsSeenAndUndone) {
  commands(
      "SET a 1\nSET lease 1 EX 500\nXADD s * k 1\nXADD s * k 2\nXADD fixed 1-1 k 1\n"
      "XGROUP CREATE s g 0\nXREADGROUP GROUP g me COUNT 1 STREAMS s >");
  const auto start = cache->capture(false);

  for (const char* change :
       {"INCR a", "EXPIRE a 500", "EXPIRE lease 50", "MOVE a 2", "FLUSHALL", "XADD s * k 2",
        "XREADGROUP GROUP g me STREAMS s >", "XREADGROUP GROUP g me STREAMS s 0", "XAUTOCLAIM s g you 0 0 JUSTID",
        "CONFIG SET maxmemory-policy allkeys-lru", "EXPIRE lease 200000", "DEL fixed\nXADD fixed 1-2 k 1",
        R"lua(FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() end)")lua"}) {
    commands(change);
    EXPECT_NE(digest(), start->digest) << change;
    cache->restore(*start);
    EXPECT_EQ(digest(), start->digest) << change;
  }
  EXPECT_THAT(commands("XPENDING s g"), HasSubstr("me\n1"));
}

TEST_F(Redis, TheClockDoesNotShowInTheDigest) {
  const std::string load =
      "FLUSHALL\nSET k v EX 500\nXADD s * k 1\nXGROUP CREATE s g 0\nXREADGROUP GROUP g c STREAMS s >";
  commands(load);
  const Digest first = digest();
  commands(load);

  EXPECT_EQ(digest(), first);
}

TEST_F(Redis, EvictRemovesOnlyWhatExpires) {
  commands("SET kept 1\nSET seen 1 EX 500\nSELECT 1\nSET seen 1 EX 500");
  cache->evict();

  EXPECT_THAT(cache.rows(), ElementsAre("kept: value=1"));
}

TEST_F(Redis, ABlockedReadIsReportedAndWokenByADelivery) {
  auto reader = cache.in_background(cli("XREAD BLOCK 0 STREAMS orders '$'"));
  EXPECT_TRUE(cache.gate.await_waiting());
  EXPECT_TRUE(cache->append("orders", {{{"id", Value::of_text("a b")}}}));
  EXPECT_THAT(reader.get().output, HasSubstr("id\na b\n"));

  auto popper = cache.in_background(cli("BLPOP jobs 0"));
  EXPECT_TRUE(cache.gate.await_waiting());
  cache->quiesce();
  EXPECT_NE(popper.get().exit_code, 0);
  EXPECT_EQ(commands("RPUSH jobs 1\nLLEN jobs"), "1\n1");
  EXPECT_THAT(user_error_of([&] { (void)cache->append("jobs", {}); }), HasSubstr("is a list, not a stream"));
}

TEST_F(Redis, ADeliveryThatTheStreamRefusesIsAnError) {
  commands("XADD orders 18446744073709551615-18446744073709551615 id last");
  EXPECT_THAT(user_error_of([&] { (void)cache->append("orders", {{{"id", Value::of_text("a")}}}); }),
              HasSubstr("exhausted the last possible ID"));
}

TEST_F(Redis, PublishedMessagesAndSilencedRepliesKeepTheCodecInStep) {
  EXPECT_EQ(cache.run_python(with_client(R"py(
news = r.pubsub()
news.subscribe("a", "b")
heard = news.listen()
next(heard), next(heard)
r.publish("b", "hello")
print(next(heard)["data"])
news.unsubscribe()
print(len(list(heard)))
import socket
s = socket.create_connection(("127.0.0.1", r.connection_pool.connection_kwargs["port"]))
s.sendall(b"CLIENT REPLY SKIP\r\nINCR n\r\n\r\nCLIENT REPLY OFF\nINCR n\r\nCLIENT REPLY ON\r\nINCR n\r\nQUIT\r\n")
print(s.makefile().read().split()))py")),
            "hello\n2\n['+OK', ':3', '+OK']");
}

TEST_F(Redis, MassInsertionAndLargeValuesPassThrough) {
  EXPECT_THAT(cache.run("seq 3000 | sed 's/.*/SET k& 1/' | " + cli("--pipe")), HasSubstr("errors: 0, replies: 3000"));
  EXPECT_EQ(cache.run("head -c 5000000 /dev/zero | " + cli("-x SET big >/dev/null; ") + cli("GET big | wc -c")),
            "5000001");

  const auto state = cache->capture(false);
  cache->restore(*state);
  EXPECT_EQ(cache->snapshot().tables.size(), 3001);
}

TEST_F(Redis, AStateTellsItsSizeAndPublishingIsNamed) {
  cache.run("head -c 100000 /dev/urandom | " + cli("-x SET big"));
  EXPECT_NEAR(cache->capture(false)->bytes, 101'000, 1000);
  EXPECT_THAT(cache->snapshot().warnings, IsEmpty());

  commands("PUBLISH news hello");
  EXPECT_THAT(cache->snapshot().warnings, ElementsAre(HasSubstr("PUBLISH")));
}

/// Needs an environment with Redis 8.
class NewRedis : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("SAMESINK_TOOLENV");
    if (folder == nullptr || !std::filesystem::exists(std::filesystem::path(folder) / "bin/redis-server")) {
      GTEST_SKIP() << "SAMESINK_TOOLENV is not set, or has no redis-server";
    }
    const std::string path = current_environment()["PATH"];
    ::setenv("PATH", (std::string(folder) + "/bin").c_str(), 1);
    cache.emplace("cache", "type = 'redis'");
    ::setenv("PATH", path.c_str(), 1);
  }

  void commands(const std::string& lines) {
    cache->folder.write("commands", lines + "\n");
    cache->run("redis-cli -u \"$REDIS_URL\" < commands");
  }

  std::optional<ServedSink> cache;
};

TEST_F(NewRedis, AVectorSetIsItsMembersInAnyOrder) {
  const std::string pen = "VADD v VALUES 2 1 0 pen NOQUANT SETATTR '{\"n\": 1}'\n";
  const std::string ink = "VADD v VALUES 2 0 2 ink NOQUANT\n";
  commands(pen + ink);
  const Digest first = (*cache)->capture(false)->digest;
  commands("DEL v\n" + ink + pen);

  EXPECT_EQ((*cache)->capture(false)->digest, first);
  EXPECT_THAT(cache->rows(), ElementsAre("v: member=ink vector=[0,2]", "v: member=pen vector=[1,0] @n=1"));
}

TEST_F(NewRedis, AFieldsTimeToLiveIsRestoredAndEvicted) {
  commands("HSET h kept 1 seen 1");
  const Digest lasting = (*cache)->capture(false)->digest;
  commands("HEXPIRE h 600 FIELDS 1 seen");
  const auto expiring = (*cache)->capture(false);
  EXPECT_NE(expiring->digest, lasting);

  ASSERT_TRUE((*cache)->set_clock(std::chrono::hours(1)));
  (*cache)->restore(*expiring);
  EXPECT_EQ((*cache)->capture(false)->digest, expiring->digest);
  const Snapshot clean = (*cache)->snapshot();
  (*cache)->evict();
  EXPECT_THAT(cache->rows(), ElementsAre("h: kept=1"));
  EXPECT_THAT(diff("cache", clean, (*cache)->snapshot(), {.skip_expiring = true}), IsEmpty());
  commands("HSET h kept 2");
  EXPECT_EQ(diff("cache", clean, (*cache)->snapshot(), {.skip_expiring = true}).size(), 1);
}

TEST_F(Redis, ADeadServerThrows) {
  std::signal(SIGPIPE, SIG_IGN);
  cache.shell(cli("SHUTDOWN NOSAVE"));

  EXPECT_THROW(cache->quiesce(), std::runtime_error);
  EXPECT_THROW((void)cache->snapshot(), std::runtime_error);
}

TEST(RedisFramer, FindsTheEndOfEachValueHoweverItArrives) {
  for (const std::string value :
       {"+OK\r\n", "$-1\r\n", "*-1\r\n", "*0\r\n", "$4\r\n\r\n\r\n\r\n", "=7\r\ntxt:abc\r\n", "_\r\n",
        "%1\r\n+k\r\n~2\r\n#t\r\n,1.5\r\n", "|1\r\n+ttl\r\n:1\r\n*1\r\n(123\r\n", "!3\r\nERR\r\n"}) {
    redis::Framer framer;
    for (std::size_t size = 0; size < value.size(); ++size) {
      EXPECT_EQ(framer.measure(value.substr(0, size)), 0) << value;
    }
    EXPECT_EQ(framer.measure(value + "+next\r\n"), value.size()) << value;
  }
}

TEST(RedisProgram, AMissingOneNamesItsPackage) {
  const std::string path = current_environment()["PATH"];
  ::setenv("PATH", "/nonexistent", 1);
  const std::string error = user_error_of([] { ServedSink("cache", "type = 'redis'"); });
  ::setenv("PATH", path.c_str(), 1);

  EXPECT_THAT(error, HasSubstr("install the package \"redis-server\""));
}

}  // namespace
}  // namespace samesink::test
