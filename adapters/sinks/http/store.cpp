#include "adapters/sinks/http/store.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "adapters/compare/json_value.h"

namespace samesink::http {

struct Store::Link {
  Change change;
  Digest digest;          ///< Of the rows, in any order: no reply shows it to the pipeline.
  std::size_t bytes = 0;  ///< Of the whole chain, which any one state keeps alive.
  Digest purpose;         ///< Of the request as it came, which its idempotency key stands for.
  std::shared_ptr<Link> older;

  /// A loop, since a long chain's destructors would otherwise overflow the stack.
  ~Link() {
    while (older.use_count() == 1) {
      older = std::shared_ptr<Link>(std::move(older->older));
    }
  }
};

struct Store::State final : SinkState {
  std::shared_ptr<Link> newest;
};

namespace {

Digest digest_of_row(const Fields& row) {
  Hasher hasher;
  for (const auto& [name, value] : row) {
    hasher.add(name).add(static_cast<std::uint64_t>(value.kind)).add(value.text);
  }
  return hasher.digest();
}

Digest purpose_of(const Change& change) {
  Digest rows;
  std::ranges::for_each(change.rows, [&](const Fields& row) { rows += digest_of_row(row); });
  return Hasher().add(change.path).add(rows).digest();
}

/// Empty if the row has none. No header can hold the line break, so the two kinds of key never meet.
std::string key_of_row(const Change& change, const Fields& row) {
  const auto field = std::ranges::find(row, change.idempotency_field, &Fields::value_type::first);
  const bool has_one =
      !change.idempotency_field.empty() && field != row.end() && field->second.kind != Value::Kind::kNull;
  return has_one ? change.path + "\n" + field->second.text : "";
}

/// As RFC 7386 has it.
Value merged(const Value& target, const Value& patch) {
  if (patch.kind != Value::Kind::kJson || !patch.text.starts_with('{')) {
    return patch;
  }
  nlohmann::json whole = target.kind == Value::Kind::kJson ? nlohmann::json::parse(target.text) : nlohmann::json();
  whole.merge_patch(nlohmann::json::parse(patch.text));
  return json_value(whole.dump()).value();
}

}  // namespace

bool Store::drop_known_rows(Change& change) const {
  std::map<std::string, Digest> in_request;
  bool agrees = true;
  std::erase_if(change.rows, [&](const Fields& row) {
    const std::string key = key_of_row(change, row);
    if (key.empty()) {
      return false;
    }
    const auto stored = keys_.find(key);
    const auto [first, is_new] = in_request.emplace(key, stored == keys_.end() ? digest_of_row(row) : stored->second);
    agrees = agrees && first->second == digest_of_row(row);
    return !is_new || stored != keys_.end();
  });
  return agrees;
}

void Store::merge_into_resource(Change& change) const {
  change.kind = Change::Kind::kSet;
  if (change.rows.size() != 1) {
    return;
  }
  const auto place = places_.find(change.path);
  const Link* resource = place == places_.end() ? nullptr : place->second.resource;
  std::map<std::string, Value> members;
  if (resource != nullptr && resource->change.rows.size() == 1) {
    members.insert(resource->change.rows[0].begin(), resource->change.rows[0].end());
  }
  for (const auto& [name, value] : change.rows[0]) {
    members[name] = merged(members[name], value);
    if (value.kind == Value::Kind::kNull) {
      members.erase(name);
    }
  }
  change.rows[0].assign(members.begin(), members.end());
}

bool Store::apply(Change change) {
  const std::lock_guard lock(mutex_);
  const Digest purpose = purpose_of(change);
  if (const auto seen = keys_.find(change.idempotency_key); seen != keys_.end()) {
    return seen->second == purpose;
  }
  if (!drop_known_rows(change)) {
    return false;
  }
  if (change.kind == Change::Kind::kMerge) {
    merge_into_resource(change);
  }
  auto link = std::make_shared<Link>();
  link->purpose = purpose;
  link->bytes = (newest_ ? newest_->bytes : 0) + sizeof(Link) + change.path.size() + change.idempotency_key.size();
  for (const Fields& row : change.rows) {
    for (const auto& [name, value] : row) {
      link->bytes += sizeof(Fields::value_type) + name.size() + value.text.size();
    }
    link->digest += digest_of_row(row);
  }
  link->change = std::move(change);
  link->older = std::move(newest_);
  newest_ = std::move(link);
  index(*newest_);
  return true;
}

void Store::index(const Link& link) {
  const Change& change = link.change;
  if (!change.idempotency_key.empty() && keys_.emplace(change.idempotency_key, link.purpose).second) {
    keys_digest_ += Hasher().add(change.idempotency_key).add(link.purpose).digest();
  }
  for (const Fields& row : change.rows) {
    if (const std::string key = key_of_row(change, row); !key.empty()) {
      keys_.emplace(key, digest_of_row(row));
    }
  }
  Place& place = places_[change.path];
  if (change.kind == Change::Kind::kAdd) {
    place.added.push_back(&link);
    place.added_digest += link.digest;
  } else {
    place.resource = change.kind == Change::Kind::kSet ? &link : nullptr;
  }
  if (place.added.empty() && place.resource == nullptr) {
    places_.erase(change.path);
  }
}

Snapshot Store::snapshot() const {
  const std::lock_guard lock(mutex_);
  Snapshot snapshot;
  for (const auto& [path, place] : places_) {
    Table& table = snapshot.tables[path];
    const auto add_rows = [&](const Link* link) {
      for (const Fields& row : link->change.rows) {
        table.add(row);
      }
    };
    if (place.resource != nullptr) {
      add_rows(place.resource);
    }
    std::ranges::for_each(place.added, add_rows);
  }
  return snapshot;
}

std::shared_ptr<const SinkState> Store::capture() {
  const std::lock_guard lock(mutex_);
  Hasher hasher;
  hasher.add(keys_digest_);
  for (const auto& [path, place] : places_) {
    hasher.add(path).add(place.added_digest).add(place.resource == nullptr ? Digest() : place.resource->digest);
  }
  auto state = std::make_shared<State>();
  state->digest = hasher.digest();
  state->bytes = sizeof(State) + (newest_ ? newest_->bytes : 0);
  state->newest = newest_;
  return state;
}

void Store::restore(const SinkState& state) {
  const std::lock_guard lock(mutex_);
  places_.clear();
  keys_.clear();
  keys_digest_ = {};
  newest_ = dynamic_cast<const State&>(state).newest;
  std::vector<const Link*> chain;
  for (const Link* link = newest_.get(); link != nullptr; link = link->older.get()) {
    chain.push_back(link);
  }
  std::for_each(chain.rbegin(), chain.rend(), [&](const Link* link) { index(*link); });
}

}  // namespace samesink::http
