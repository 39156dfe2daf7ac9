#include "adapters/sinks/redis/keyspace.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "adapters/base/text.h"

namespace samesink::redis {
namespace {

struct UsedDatabase {
  std::string number;
  bool has_expiring_fields = false;
};

std::vector<UsedDatabase> used_databases(Client& client) {
  std::vector<UsedDatabase> databases;
  std::istringstream lines(client.call({"INFO", "keyspace"}).text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("db")) {
      // Valkey has another name for the count.
      databases.push_back({line.substr(2, line.find(':') - 2),
                           any_glob_matches({"*subexpiry=[1-9]*", "*keys_with_volatile_items=[1-9]*"}, line)});
    }
  }
  return databases;
}

const std::map<std::string, Words> kReaders = {{"string", {"GET"}},
                                               {"hash", {"HGETALL"}},
                                               {"set", {"SMEMBERS"}},
                                               {"list", {"LRANGE", "0", "-1"}},
                                               {"stream", {"XRANGE", "-", "+"}},
                                               {"array", {"ARSCAN", "0", "18446744073709551614"}},
                                               {"vectorset", {"VCARD"}},
                                               {"zset", {"ZRANGE", "0", "-1", "WITHSCORES"}}};

Words reading_command(const Key& key) {
  const auto reader = kReaders.find(key.type);
  Words command = reader == kReaders.end() ? Words{"DUMP"} : reader->second;
  command.insert(command.begin() + 1, key.name);
  return command;
}

/// Removes what differs between equal values.
void normalise(Key& key) {
  std::vector<Reply>& items = key.value.items;
  if (key.type == "set") {
    std::ranges::sort(items, {}, &Reply::text);
  } else if (key.type == "hash") {
    std::map<std::string, Reply> sorted;
    for (std::size_t i = 0; i < items.size(); i += 2) {
      sorted.emplace(std::move(items[i].text), std::move(items[i + 1]));
    }
    items.clear();
    for (auto& [field, value] : sorted) {
      items.push_back({.text = field});
      items.push_back(std::move(value));
    }
  } else if (constexpr std::size_t kCache = 8; key.value.text.starts_with("HYLL") &&
                                               key.value.text.size() > 2 * kCache &&
                                               key.value.text[kCache - 1] == '\0') {
    // The second half of a HyperLogLog's header holds the last count that anyone asked for.
    key.value.text.replace(kCache, kCache, kCache, '\0');
  }
}

/// Its DUMP holds a graph that is built at random. `key.value` has the number of members.
void read_vectors(Client& client, Key& key) {
  Reply members = client.call({"VRANDMEMBER", key.name, key.value.text});
  std::ranges::sort(members.items, {}, &Reply::text);
  std::vector<Words> commands;
  for (const Reply& member : members.items) {
    commands.insert(commands.end(), {{"VEMB", key.name, member.text}, {"VGETATTR", key.name, member.text}});
  }
  const std::vector<Reply> facts = client.call_all(commands);
  for (std::size_t i = 0; i < members.items.size(); ++i) {
    key.value.items.push_back({.items = {members.items[i], facts[2 * i], facts[2 * i + 1]}});
  }
}

void read_field_lives(Client& client, Key& hash) {
  const std::vector<Reply>& items = hash.value.items;
  Words command = {"HPTTL", hash.name, "FIELDS", std::to_string(items.size() / 2)};
  for (std::size_t i = 0; i < items.size(); i += 2) {
    command.push_back(items[i].text);
  }
  const Reply lives = client.call(command);
  for (std::size_t i = 0; i < lives.items.size(); ++i) {
    if (const std::int64_t left = std::stoll(lives.items[i].text); left != -1) {
      hash.field_milliseconds_left[items[2 * i].text] = std::max<std::int64_t>(left, 1);
    }
  }
}

/// A DUMP holds the moment at which a field expires, and not the time that it has left.
void add_hash_commands(const Key& hash, std::vector<Words>& commands) {
  Words fill = {"HSET", hash.name};
  std::ranges::transform(hash.value.items, std::back_inserter(fill), &Reply::text);
  commands.push_back(std::move(fill));
  for (const auto& [field, left] : hash.field_milliseconds_left) {
    commands.push_back({"HPEXPIRE", hash.name, std::to_string(left), "FIELDS", "1", field});
  }
  if (hash.milliseconds_left > 0) {
    commands.push_back({"PEXPIRE", hash.name, std::to_string(hash.milliseconds_left)});
  }
}

void read_database(Client& client, const UsedDatabase& database, std::vector<Key>& keys) {
  const std::string& number = database.number;
  client.call({"SELECT", number});
  Reply names = client.call({"KEYS", "*"});
  std::ranges::sort(names.items, {}, &Reply::text);
  std::vector<Words> commands;
  for (const Reply& name : names.items) {
    commands.insert(commands.end(), {{"TYPE", name.text}, {"PTTL", name.text}, {"DUMP", name.text}});
  }
  std::vector<Reply> facts = client.call_all(commands);
  commands.clear();
  std::vector<Key> found;
  auto fact = facts.begin();
  for (Reply& name : names.items) {
    const std::int64_t left = std::stoll(fact[1].text);
    found.push_back({number, std::move(name.text), fact[0].text, left == -1 ? 0 : std::max<std::int64_t>(left, 1),
                     std::move(fact[2].text)});
    commands.push_back(reading_command(found.back()));
    fact += 3;
  }
  std::vector<Reply> values = client.call_all(commands);
  for (std::size_t i = 0; i < found.size(); ++i) {
    Key& key = found[i];
    key.value = std::move(values[i]);
    const bool just_expired = key.dump.empty() || key.value.kind == Reply::Kind::kNil;
    if (just_expired || (key.type == "hash" && key.value.items.empty())) {
      continue;
    }
    normalise(key);
    if (key.type == "vectorset") {
      read_vectors(client, key);
    } else if (key.type == "hash" && database.has_expiring_fields) {
      read_field_lives(client, key);
    }
    keys.push_back(std::move(key));
  }
}

}  // namespace

std::size_t Key::shrink() {
  // Swapped, since assigning would keep the buffers.
  if (field_milliseconds_left.empty()) {
    Reply none;
    value.text.swap(none.text);
    value.items.swap(none.items);
  } else {
    std::string().swap(dump);
  }
  std::size_t size = sizeof *this + name.size() + dump.size();
  for (const Reply& item : value.items) {
    size += 2 * (sizeof item + item.text.size());  // The map of lives repeats the names.
  }
  return size;
}

std::vector<Key> read_keys(Client& client) {
  std::vector<Key> keys;
  for (const UsedDatabase& database : used_databases(client)) {
    read_database(client, database, keys);
  }
  return keys;
}

void write_keys(Client& client, const std::vector<Key>& keys) {
  std::vector<Words> commands = {{"FLUSHALL"}};
  std::string database;
  for (const Key& key : keys) {
    if (key.database != database) {
      database = key.database;
      commands.push_back({"SELECT", database});
    }
    if (key.field_milliseconds_left.empty()) {
      commands.push_back({"RESTORE", key.name, std::to_string(key.milliseconds_left), key.dump});
    } else {
      add_hash_commands(key, commands);
    }
  }
  client.call_all(commands);
}

}  // namespace samesink::redis
