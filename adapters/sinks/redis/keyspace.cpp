#include "adapters/sinks/redis/keyspace.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>

#include "adapters/base/printable.h"
#include "adapters/compare/json_value.h"

namespace samesink::redis {
namespace {

/// The numbers of the databases that hold a key.
Words used_databases(Client& client) {
  Words numbers;
  std::istringstream lines(client.call({"INFO", "keyspace"}).text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("db")) {
      numbers.push_back(line.substr(2, line.find(':') - 2));
    }
  }
  return numbers;
}

const std::map<std::string, Words> kReaders = {{"string", {"GET"}},
                                               {"hash", {"HGETALL"}},
                                               {"set", {"SMEMBERS"}},
                                               {"list", {"LRANGE", "0", "-1"}},
                                               {"stream", {"XRANGE", "-", "+"}},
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

void read_database(Client& client, const std::string& number, std::vector<Key>& keys) {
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
    if (!just_expired) {
      normalise(key);
      keys.push_back(std::move(key));
    }
  }
}

/// Whole numbers are exact, so that a count or a time in milliseconds gets no tolerance.
Value number_value(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p53;
  return whole ? Value{Value::Kind::kExact, std::to_string(static_cast<std::int64_t>(number))}
               : Value::of_float(number);
}

/// Redis has only strings, but a sum from INCRBYFLOAT should get the tolerance that floats have, whole or not.
Value value_of(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  if (!text.empty() && std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr == end) {
    Value value = number_value(number);
    if (value.kind == Value::Kind::kExact && text == value.text + ".0") {
      return Value::of_float(number);
    }
    const bool is_fraction = text.find('.') != std::string::npos && !text.ends_with('0') && !text.starts_with("00");
    if (is_fraction || (value.kind == Value::Kind::kExact && text == value.text)) {
      return value;
    }
  }
  return {is_utf8(text) ? Value::Kind::kText : Value::Kind::kBytes, text};
}

/// A JSON object's members are columns, so that `ignore` can name one.
Fields fields_of(const std::string& text) {
  std::optional<Fields> members = text.starts_with('{') ? json_fields(text) : std::nullopt;
  return members && !members->empty() ? *std::move(members) : Fields{{"value", value_of(text)}};
}

Fields fields_of(const std::vector<Reply>& names_and_values) {
  Fields fields;
  for (std::size_t i = 0; i < names_and_values.size(); i += 2) {
    fields.emplace_back(names_and_values[i].text, value_of(names_and_values[i + 1].text));
  }
  return fields;
}

Table table_of(const Key& key) {
  Table table;
  table.expires = key.milliseconds_left > 0;
  const std::vector<Reply>& items = key.value.items;
  if (key.type == "hash") {
    table.add(fields_of(items));
  } else if (key.type == "set") {
    for (const Reply& member : items) {
      table.add(Fields{{"member", Value::of_text(member.text)}});
    }
  } else if (key.type == "zset") {
    table.key = {"member"};
    for (std::size_t i = 0; i < items.size(); i += 2) {
      table.add(Fields{{"member", Value::of_text(items[i].text)},
                       {"score", number_value(std::strtod(items[i + 1].text.c_str(), nullptr))}});
    }
  } else if (key.type == "list") {
    for (std::size_t i = 0; i < items.size(); ++i) {
      Fields fields = fields_of(items[i].text);
      fields.emplace(fields.begin(), "#", Value{Value::Kind::kExact, std::to_string(i)});
      table.add(fields);
    }
  } else if (key.type == "stream") {
    for (const Reply& entry : items) {
      table.add(fields_of(entry.items.at(1).items));
    }
  } else {
    table.add(fields_of(key.value.text));
  }
  return table;
}

}  // namespace

std::vector<Key> read_keys(Client& client) {
  std::vector<Key> keys;
  for (const std::string& number : used_databases(client)) {
    read_database(client, number, keys);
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
    commands.push_back({"RESTORE", key.name, std::to_string(key.milliseconds_left), key.dump});
  }
  client.call_all(commands);
}

Snapshot snapshot_of(const std::vector<Key>& keys) {
  Snapshot snapshot;
  for (const Key& key : keys) {
    snapshot.tables.emplace(key.database == "0" ? key.name : "db" + key.database + "/" + key.name, table_of(key));
  }
  return snapshot;
}

}  // namespace samesink::redis
