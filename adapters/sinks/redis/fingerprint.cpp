#include "adapters/sinks/redis/fingerprint.h"

#include <fmt/core.h>

#include <algorithm>

namespace samesink::redis {
namespace {

using Clock = std::chrono::system_clock;
using StreamId = std::pair<std::uint64_t, std::uint64_t>;

/// A lease that a retry could outwait is not the same as a key that lasts for the whole check, nor is that the same
/// as one that survives the `clock` fault. The lines are drawn far from the usual values, so that a key seldom
/// crosses one.
std::string_view life_of(std::int64_t milliseconds_left) {
  using namespace std::chrono_literals;
  const std::chrono::milliseconds left(milliseconds_left);
  return left == 0ms ? "endless" : left < 90s ? "short" : left < 24h + 30min ? "up to a day" : "long";
}

StreamId stream_id(const std::string& text) {
  return {std::stoull(text), std::stoull(text.substr(text.find('-') + 1))};
}

std::uint64_t milliseconds_of(Clock::time_point time) {
  return static_cast<std::uint64_t>(std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count());
}

void add_reply(Hasher& hasher, const Reply& reply) {
  hasher.add(reply.text).add(reply.items.size());
  for (const Reply& item : reply.items) {
    add_reply(hasher, item);
  }
}

void add_stream(Hasher& hasher, Client& client, const Key& stream, const Lifetime& lifetime) {
  const std::vector<Reply>& entries = stream.value.items;
  const auto add_id = [&](const std::string& text) {
    const StreamId id = stream_id(text);
    if (id.first < milliseconds_of(lifetime.start) || id.first > milliseconds_of(lifetime.now)) {
      hasher.add(text);
      return;
    }
    const auto place =
        std::ranges::lower_bound(entries, id, {}, [](const Reply& e) { return stream_id(e.items[0].text); });
    const bool exists = place != entries.end() && place->items[0].text == text;
    hasher.add(fmt::format("{} {}", exists ? "at" : "before", place - entries.begin()));
  };

  for (const Reply& entry : entries) {
    add_id(entry.items[0].text);
    add_reply(hasher, entry.items[1]);
  }
  client.call({"SELECT", stream.database});
  const Reply facts = client.attempt({"XINFO", "STREAM", stream.name});
  if (facts.kind == Reply::Kind::kError) {
    return;  // It has just expired.
  }
  add_id(facts.field("last-generated-id").text);
  for (const Reply& group : client.attempt({"XINFO", "GROUPS", stream.name}).items) {
    const std::string& name = group.field("name").text;
    hasher.add(name);
    add_id(group.field("last-delivered-id").text);
    // Each is an id, its consumer, the time since its last delivery and the number of its deliveries.
    for (const Reply& pending :
         client.attempt({"XPENDING", stream.name, name, "-", "+", group.field("pending").text}).items) {
      add_id(pending.items.at(0).text);
      hasher.add(pending.items.at(1).text).add(pending.items.at(3).text);
    }
  }
}

}  // namespace

Digest fingerprint(Client& client, const std::vector<Key>& keys, const Lifetime& lifetime) {
  Digest digest;
  for (const Key& key : keys) {
    Hasher hasher;
    hasher.add(key.database).add(key.name).add(key.type);
    hasher.add(life_of(key.milliseconds_left));
    for (const auto& [field, left] : key.field_milliseconds_left) {
      hasher.add(field).add(life_of(left));
    }
    if (key.type == "array") {
      hasher.add(key.dump);  // It also has the place of the next ARINSERT.
    } else if (key.type == "stream") {
      add_stream(hasher, client, key, lifetime);
    } else {
      add_reply(hasher, key.value);
    }
    digest += hasher.digest();
  }
  return digest;
}

}  // namespace samesink::redis
