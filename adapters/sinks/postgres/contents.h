#pragma once

#include <memory>
#include <string>
#include <vector>

#include "adapters/base/digest.h"
#include "adapters/sinks/postgres/connection.h"
#include "adapters/sinks/postgres/globals.h"
#include "adapters/sinks/postgres/schema.h"

namespace samesink::postgres {

/// What one relation holds, as SQL.
struct Data {
  Digest digest;
  /// For a table, lists of row literals in the order of storage. For a sequence, the last arguments of setval.
  std::vector<std::string> pages;
};

/// A whole database, and what it takes from its server.
struct Contents {
  Globals globals;
  Schema schema;
  std::vector<std::shared_ptr<const Data>> data;  ///< One for each of the schema's relations.
  Digest digest;

  /// In memory, counting data that it shares.
  [[nodiscard]] std::size_t bytes() const;
};

/// Call it inside a transaction.
[[nodiscard]] Contents read_contents(const Server& server, Connection& connection);

/// Turns `now` into `wanted`, which has the same reloadable schema. Call it inside a transaction.
void reload(Connection& connection, const Contents& now, const Contents& wanted);

}  // namespace samesink::postgres
