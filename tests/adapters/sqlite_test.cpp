#include <gmock/gmock.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <cstring>
#include <functional>

#include "adapters/os/files.h"
#include "tests/adapters/local_sink.h"

namespace samesink::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Optional;

constexpr const char* kSpec = "type = 'sqlite'\npath = 'w.db'";
constexpr const char* kThousandRows =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) "
    "INSERT INTO t SELECT printf('%0100d', i) FROM n;";

/// The pipeline's side.
class Connection {
 public:
  explicit Connection(const LocalSink& sink, const char* vfs = nullptr) {
    sqlite3_open_v2((sink.workspace / "w.db").c_str(), &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { sqlite3_close(handle_); }

  void run(const std::string& sql) const {
    ASSERT_EQ(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(handle_);
  }
  [[nodiscard]] sqlite3* handle() const { return handle_; }

 private:
  sqlite3* handle_ = nullptr;
};

Files files_in(const Folder& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    files[entry.path().filename()] = read_file(entry.path());
  }
  return files;
}

std::optional<Digest> digest_now(LocalSink& sink) {
  const Folder copy(files_in(sink.workspace));
  return sink->recovery()->digest(copy / "w.db");
}

std::optional<Digest> digest_after(const std::string& sql) {
  LocalSink sink(kSpec);
  Connection(sink).run(sql);
  return digest_now(sink);
}

/// A VFS that hands each write, truncation, sync and removal of the real one to `on_effect`, as the tracer would.
class Watcher {
 public:
  using Call = std::function<int()>;
  static inline std::function<int(Effect, const Call&)> on_effect;

  static const char* vfs() {
    static sqlite3_vfs* const real = sqlite3_vfs_find("unix");
    static sqlite3_vfs watched = *real;
    watched.zName = "watched";
    watched.xDelete = [](sqlite3_vfs*, const char* name, int sync) {
      return on_effect({.op = Op::kRemove, .path = fs::path(name).filename()},
                       [&] { return real->xDelete(real, name, sync); });
    };
    watched.xOpen = [](sqlite3_vfs*, const char* name, sqlite3_file* file, int flags, int* out_flags) {
      const int code = real->xOpen(real, name, file, flags, out_flags);
      if (code == SQLITE_OK && name != nullptr) {
        watch(file, fs::path(name).filename());
      }
      return code;
    };
    sqlite3_vfs_register(&watched, 0);
    return watched.zName;
  }

 private:
  struct File {
    std::string name;
    const sqlite3_io_methods* real;
    sqlite3_io_methods methods;
  };
  static inline std::map<sqlite3_file*, File> files;

  static void watch(sqlite3_file* opened, const std::string& name) {
    sqlite3_io_methods& methods = (files[opened] = {name, opened->pMethods, *opened->pMethods}).methods;
    methods.xWrite = [](sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
      return on_effect({.op = Op::kWrite,
                        .path = files[file].name,
                        .offset = static_cast<std::uint64_t>(offset),
                        .size = static_cast<std::uint64_t>(size)},
                       [&] { return files[file].real->xWrite(file, bytes, size, offset); });
    };
    methods.xTruncate = [](sqlite3_file* file, sqlite3_int64 size) {
      return on_effect({.op = Op::kTruncate, .path = files[file].name},
                       [&] { return files[file].real->xTruncate(file, size); });
    };
    methods.xSync = [](sqlite3_file* file, int /*flags*/) {
      return on_effect({.op = Op::kSync, .path = files[file].name}, [] { return SQLITE_OK; });
    };
    opened->pMethods = &methods;
  }
};

TEST(Sqlite, ReadsTypedRowsKeysAndAwkwardNames) {
  LocalSink sink(kSpec);
  Connection(sink).run(
      "CREATE TABLE \"a \"\"b\n'c\" (\"x\"\" y\", z, PRIMARY KEY (z, \"x\"\" y\")) WITHOUT ROWID;"
      "INSERT INTO \"a \"\"b\n'c\" VALUES (9007199254740993, 1.5), ('1', x'41');"
      "CREATE TABLE plain (id INTEGER PRIMARY KEY, v); INSERT INTO plain VALUES (1, NULL);"
      "CREATE TABLE counted (id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE VIEW v AS SELECT 1;"
      "CREATE VIRTUAL TABLE words USING fts5(body); INSERT INTO words VALUES ('hello');"
      "CREATE TABLE x_content (body, more); CREATE VIRTUAL TABLE x USING fts5(body, content = 'x_content');");

  const Snapshot snapshot = sink->snapshot();

  ASSERT_THAT(table_names(snapshot), ElementsAre("a \"b\n'c", "counted", "plain", "words", "x", "x_content"));
  EXPECT_THAT(rows_of(snapshot.tables.at("a \"b\n'c")), ElementsAre("x\" y='1' z=A", "x\" y=9007199254740993 z=1.5f"));
  EXPECT_THAT(snapshot.tables.at("a \"b\n'c").key, ElementsAre("z", "x\" y"));
  EXPECT_THAT(rows_of(snapshot.tables.at("plain")), ElementsAre("id=1 v=null"));
  EXPECT_EQ(snapshot.tables.at("plain").maybe_generated, "id");
  EXPECT_THAT(snapshot.tables.at("counted").generated, ElementsAre("id"));
  EXPECT_THAT(rows_of(snapshot.tables.at("words")), ElementsAre("body='hello'"));
}

TEST(Sqlite, ReadsTablesThatNeedThePipelinesOwnCollationOrFunction) {
  LocalSink sink(kSpec);
  const Connection pipeline(sink);
  sqlite3_create_collation(pipeline.handle(), "backwards", SQLITE_UTF8, nullptr,
                           [](void*, int, const void* a, int, const void* b) { return std::memcmp(b, a, 1); });
  sqlite3_create_function(
      pipeline.handle(), "seven", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
      [](sqlite3_context* call, int, sqlite3_value**) { sqlite3_result_int(call, 7); }, nullptr, nullptr);
  pipeline.run("CREATE TABLE t (k TEXT COLLATE backwards PRIMARY KEY); INSERT INTO t VALUES ('a'), ('b'), ('c')");
  EXPECT_THAT(sink->snapshot().unreadable, IsEmpty());

  pipeline.run("CREATE TABLE u (v, w AS (seven(v))); CREATE INDEX i ON u (seven(v)); INSERT INTO u VALUES (1)");
  const Snapshot snapshot = sink->snapshot();

  ASSERT_THAT(snapshot.unreadable, IsEmpty());
  EXPECT_EQ(snapshot.tables.at("t").size(), 3);
  EXPECT_THAT(rows_of(snapshot.tables.at("u")), ElementsAre("v=1"));
}

TEST(Sqlite, RecoversACopyAndLeavesTheWorkspaceAlone) {
  for (const std::string mode : {"delete", "wal"}) {
    LocalSink sink(kSpec);
    const Connection pipeline(sink);
    pipeline.run("PRAGMA journal_mode = " + mode + "; PRAGMA cache_size = 2;");
    pipeline.run(std::string("CREATE TABLE t (v); INSERT INTO t VALUES ('kept'); BEGIN; DELETE FROM t;") +
                 kThousandRows);
    const Files before = files_in(sink.workspace);

    EXPECT_THAT(rows_of(sink->snapshot().tables.at("t")), ElementsAre("v='kept'")) << mode;
    EXPECT_TRUE(files_in(sink.workspace) == before) << mode;
    EXPECT_TRUE(fs::is_empty(sink.scratch.path()));
  }
}

TEST(Sqlite, AMissingOrEmptyFileHasNoTablesAndADamagedOneIsUnreadable) {
  LocalSink sink(kSpec);
  EXPECT_THAT(symptoms_of({}, sink->snapshot()), IsEmpty());
  sink.workspace.write("w.db", "");
  EXPECT_THAT(symptoms_of({}, sink->snapshot()), IsEmpty());

  Connection(sink).run(std::string("CREATE TABLE t (v); CREATE INDEX i ON t (v);") + kThousandRows);
  const std::string whole = sink.workspace.read("w.db");
  std::string stale_index = whole;
  stale_index.replace(stale_index.find("0000777"), 7, "0000778");
  for (const std::string& damaged : {std::string(5000, 'x'), whole.substr(0, 10'000), stale_index}) {
    sink.workspace.write("w.db", damaged);
    EXPECT_THAT(sink->snapshot().unreadable, ElementsAre(Key("")));
    EXPECT_EQ(digest_now(sink), std::nullopt);
  }

  fs::remove(sink.workspace / "w.db");
  ::mkfifo((sink.workspace / "w.db").c_str(), 0600);
  EXPECT_EQ(sink->snapshot().unreadable.at(""), "w.db is not a readable file");
}

TEST(Sqlite, TroubleWithOurOwnScratchSpaceIsAnException) {
  LocalSink sink(kSpec);
  Connection(sink).run("CREATE TABLE t (v)");
  fs::remove(sink.scratch.path());

  EXPECT_THROW(std::ignore = sink->snapshot(), std::system_error);
}

TEST(Sqlite, QueriesOnlyRead) {
  LocalSink sink(kSpec);
  Connection(sink).run("CREATE TABLE t (v); INSERT INTO t VALUES (2), (3)");
  Table rows;

  EXPECT_EQ(sink->query("SELECT sum(v) AS n, count(*) AS n FROM t; -- both", rows), std::nullopt);
  EXPECT_THAT(rows_of(rows), ElementsAre("n=5 n (2)=2"));
  EXPECT_THAT(sink->query("SELECT * FROM nowhere", rows), Optional(HasSubstr("no such table")));
  EXPECT_THAT(sink->query("DELETE FROM t RETURNING v", rows), Optional(HasSubstr("reads rows")));
  EXPECT_THAT(sink->query("SELECT 1; SELECT 2", rows), Optional(HasSubstr("exactly one")));
  EXPECT_THAT(sink->query(" ", rows), Optional(HasSubstr("exactly one")));
}

TEST(Sqlite, AppendsAllRowsOrNoneAndNeverWaits) {
  LocalSink sink(kSpec);
  const Connection pipeline(sink);
  pipeline.run("CREATE TABLE \"in box\" (id INTEGER UNIQUE, note)");
  const Fields first = {{" ID", Value::of_text("1")}, {"note", Value::of_text("'); DROP TABLE x")}};
  const Fields second = {{"id", {Value::Kind::kExact, "9007199254740993"}}, {"note", Value::of_float(0.5)}};

  for (const char* holding : {"BEGIN IMMEDIATE", "BEGIN; SELECT * FROM \"in box\"", "BEGIN EXCLUSIVE"}) {
    pipeline.run(holding);
    EXPECT_FALSE(sink->append("in box", {first})) << holding;
    pipeline.run("COMMIT");
  }
  EXPECT_THAT(user_error_of([&] { std::ignore = sink->append("in box", {second, {{"other", {}}}}); }),
              AllOf(HasSubstr("out.in box"), HasSubstr("no column \"other\"")));
  EXPECT_THAT(user_error_of([&] { std::ignore = sink->append("gone", {}); }), HasSubstr("no such table"));
  EXPECT_THAT(rows_of(sink->snapshot().tables.at("in box")), IsEmpty());

  EXPECT_TRUE(sink->append("in box", {first, second, first}));
  EXPECT_THAT(rows_of(sink->snapshot().tables.at("in box")),
              ElementsAre("id=1 note=''); DROP TABLE x'", "id=9007199254740993 note=0.5f"));
}

TEST(Sqlite, OwnsItsSidecarsOnly) {
  const LocalSink sink(kSpec);
  for (const char* file : {"w.db", "w.db-journal", "w.db-wal", "w.db-shm"}) {
    EXPECT_TRUE(sink.type->owns(file)) << file;
  }
  EXPECT_FALSE(sink.type->owns("w.db.bak"));
}

TEST(SqliteRecovery, TheDigestFollowsWhatALaterRunCouldSee) {
  const std::string table = "CREATE TABLE t (v); CREATE TABLE s (id INTEGER PRIMARY KEY AUTOINCREMENT);";
  const std::string rows = table + "INSERT INTO t VALUES (1), (2);";
  const std::string reversed = table + "INSERT INTO t VALUES (2), (1);";

  ASSERT_TRUE(digest_after(rows));
  EXPECT_EQ(digest_after(rows), digest_after(rows + "VACUUM"));
  EXPECT_NE(digest_after(rows), digest_after(reversed));
  EXPECT_TRUE(digest_after("CREATE TABLE k (v PRIMARY KEY) WITHOUT ROWID"));
  for (const char* more :
       {"INSERT INTO t VALUES (2)", "UPDATE t SET v = '1' WHERE v = 1", "CREATE INDEX i ON t (v)",
        "INSERT INTO s VALUES (4); DELETE FROM s", "PRAGMA user_version = 3", "PRAGMA journal_mode = WAL"}) {
    EXPECT_NE(digest_after(rows), digest_after(rows + more)) << more;
  }
}

class SqliteJournalMode : public ::testing::TestWithParam<const char*> {};

// The recovered content is the oracle: it changes at the calls labelled COMMIT, and at no other.
TEST_P(SqliteJournalMode, CommitIsTheOneCallThatChangesTheRecoveredDatabase) {
  LocalSink sink(kSpec);
  int effects = 0;
  int commits = 0;
  int digests = 0;
  Watcher::on_effect = [](const Effect&, const Watcher::Call& call) { return call(); };
  {
    const Connection pipeline(sink, Watcher::vfs());
    pipeline.run(std::string(GetParam()) + "; PRAGMA cache_size = 2;");
    std::optional<Digest> before = digest_now(sink);
    Watcher::on_effect = [&](Effect effect, const Watcher::Call& call) {
      sink->describe(effect);
      const bool was_empty = fs::is_empty(sink.workspace / "w.db");
      const int code = call();
      const std::optional<Digest> after = digest_now(sink);
      const bool may_change = sink->recovery()->may_change(effect);
      EXPECT_TRUE(after);
      // A new file's first page shows in the digest too, since a script can see that the file is no longer empty.
      const bool is_first_page = was_empty && effect.path == "w.db" && effect.op == Op::kWrite && effect.offset == 0;
      EXPECT_EQ(effect.commits || is_first_page, after != before) << effect.path << " at " << effect.offset;
      EXPECT_EQ(effect.commits, effect.label == "out: COMMIT");
      EXPECT_TRUE(may_change || after == before);
      before = after;
      ++effects;
      commits += effect.commits ? 1 : 0;
      digests += may_change ? 1 : 0;
      return code;
    };
    pipeline.run("CREATE TABLE t (v)");
    pipeline.run(std::string("BEGIN;") + kThousandRows + "UPDATE t SET v = replace(v, '0', 'x'); COMMIT");
    pipeline.run("BEGIN; UPDATE t SET v = replace(v, 'x', 'y'); ROLLBACK");
    pipeline.run("BEGIN; INSERT INTO t VALUES (1); ROLLBACK");
    pipeline.run("PRAGMA wal_checkpoint(RESTART)");
    pipeline.run("UPDATE t SET v = 'short' WHERE rowid = 5");
  }

  EXPECT_EQ(commits, 3);
  EXPECT_LT(digests * 5, effects);
}

INSTANTIATE_TEST_SUITE_P(Each, SqliteJournalMode,
                         ::testing::Values("PRAGMA journal_mode = DELETE", "PRAGMA journal_mode = TRUNCATE",
                                           "PRAGMA journal_mode = PERSIST", "PRAGMA journal_mode = WAL",
                                           "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = OFF",
                                           "PRAGMA locking_mode = EXCLUSIVE"));

TEST(SqliteRecovery, WithoutAJournalEveryPageWriteCountsAndTheSyncIsTheCommit) {
  LocalSink sink(kSpec);
  std::vector<std::string> seen;
  Watcher::on_effect = [&](Effect effect, const Watcher::Call& call) {
    sink->describe(effect);
    const int code = call();
    seen.emplace_back(effect.commits ? "commit" : sink->recovery()->may_change(effect) ? "change" : "nothing");
    return code;
  };

  Connection(sink, Watcher::vfs()).run("PRAGMA journal_mode = OFF; CREATE TABLE t (v)");

  EXPECT_THAT(seen, ElementsAre("change", "change", "commit"));
}

TEST(SqliteRecovery, RacesSwitchOnlyWhereATransactionBeginsOrEnds) {
  constexpr std::uint64_t kPending = 0x40000000;
  LocalSink sink(kSpec);
  const auto internal = [&](Op op, const char* path, std::uint64_t offset, std::uint64_t size, bool exclusive) {
    Effect effect{.op = op, .path = path, .offset = offset, .size = size, .exclusive = exclusive};
    sink->describe(effect);
    return effect.internal;
  };

  EXPECT_FALSE(internal(Op::kLock, "w.db", kPending, 1, false));
  EXPECT_TRUE(internal(Op::kLock, "w.db", kPending + 2, 510, false));
  EXPECT_TRUE(internal(Op::kUnlock, "w.db", kPending, 1, false));
  EXPECT_FALSE(internal(Op::kLock, "w.db", kPending + 1, 1, true));
  EXPECT_FALSE(internal(Op::kLock, "w.db", kPending, 1, true));
  EXPECT_FALSE(internal(Op::kUnlock, "w.db", 0, 0, false));
  EXPECT_FALSE(internal(Op::kLock, "w.db-shm", 124, 1, false));
  EXPECT_FALSE(internal(Op::kLock, "w.db-shm", 120, 1, true));
  EXPECT_TRUE(internal(Op::kLock, "w.db-shm", 128, 1, false));
  EXPECT_TRUE(internal(Op::kWrite, "w.db-journal", 0, 512, false));
  EXPECT_TRUE(internal(Op::kWrite, "w.db", 0, 4096, false));
  EXPECT_TRUE(internal(Op::kStat, "w.db", 0, 0, false));
  EXPECT_FALSE(internal(Op::kRemove, "w.db", 0, 0, false));
}

}  // namespace
}  // namespace samesink::test
