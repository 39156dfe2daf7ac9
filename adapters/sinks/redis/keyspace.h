#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "adapters/sinks/redis/client.h"

namespace samesink::redis {

struct Key {
  std::string database;  ///< Its number.
  std::string name;
  std::string type;
  std::int64_t milliseconds_left = 0;  ///< 0 for a key that does not expire.
  std::string dump;                    ///< What RESTORE takes.
  /// The whole value. A set's members are sorted, and a hash's fields; a sorted set has its scores. A vector set
  /// has an item for each member: its name, its vector and its attributes.
  Reply value;
  std::map<std::string, std::int64_t> field_milliseconds_left;  ///< For the fields of a hash that expire.

  /// Lets go of what `write_keys` does not need, and tells the size of the rest.
  std::size_t shrink();
};

/// Every key of every database, in order. These functions leave `client` in any database.
[[nodiscard]] std::vector<Key> read_keys(Client& client);

/// Makes `keys` all that the server holds.
void write_keys(Client& client, const std::vector<Key>& keys);

}  // namespace samesink::redis
