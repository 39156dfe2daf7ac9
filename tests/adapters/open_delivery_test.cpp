// A delivery whose transaction stays open, on each server that has one.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <thread>

#include "tests/adapters/served_sink.h"

namespace samesink::test {
namespace {

using ::testing::ElementsAre;

struct SqlServer {
  std::string type;
  std::string client;  ///< Runs the statements that follow it.
  std::string sleep;
  std::string sleepers;
};

void PrintTo(const SqlServer& server, std::ostream* out) { *out << server.type; }

TableChanges open_changes(std::initializer_list<const char*> numbers) {
  TableChanges changes{.table = "inbox", .key = {"n"}, .stays_open = true};
  for (const char* number : numbers) {
    changes.rows.push_back({{{"n", Value::of_text(number)}}});
  }
  return changes;
}

class OpenDeliveries : public testing::TestWithParam<SqlServer> {};

TEST_P(OpenDeliveries, ChangesThatMeetALockAreUndoneAndEarlierOnesStay) {
  const SqlServer& server = GetParam();
  ServedSink db{"db", fmt::format("type = '{}'", server.type)};
  db.run(server.client + " 'CREATE TABLE inbox (n int PRIMARY KEY); INSERT INTO inbox VALUES (9)'");
  auto holder = db.in_background(
      fmt::format("{} 'BEGIN; DELETE FROM inbox WHERE n = 9; SELECT {}'", server.client, server.sleep));
  for (Table sleepers; sleepers.size() == 0; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    sleepers = {};
    ASSERT_EQ(db->query(server.sleepers, sleepers), std::nullopt);
  }

  EXPECT_TRUE(db->change(open_changes({"1"})));
  EXPECT_FALSE(db->change(open_changes({"2", "9"})));
  db->commit_delivery();
  db->quiesce();
  EXPECT_NE(holder.get().exit_code, 0);
  EXPECT_THAT(db.rows(), ElementsAre("inbox: n=1", "inbox: n=9"));
}

INSTANTIATE_TEST_SUITE_P(
    Servers, OpenDeliveries,
    testing::Values(SqlServer{"postgres", "psql -Xq -c", "pg_sleep(300)",
                              "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"},
                    SqlServer{"mysql", "mariadb -u $MYSQL_USER $MYSQL_DATABASE -e", "sleep(300)",
                              "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'"}));

}  // namespace
}  // namespace samesink::test
