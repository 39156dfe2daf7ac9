#include <gtest/gtest.h>

#include "adapters/sinks/mysql/statements.h"

namespace samesink::test {
namespace {

TEST(MysqlStatements, ABlockCommitsItsWritesAndATransactionDoesNot) {
  EXPECT_TRUE(mysql::nature_of("BEGIN NOT ATOMIC INSERT INTO t VALUES (1); END", {}).commits);
  EXPECT_FALSE(mysql::nature_of("BEGIN; INSERT INTO t VALUES (1)", {}).commits);
}

}  // namespace
}  // namespace samesink::test
