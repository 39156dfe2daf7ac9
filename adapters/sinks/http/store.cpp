#include "adapters/sinks/http/store.h"

#include <algorithm>
#include <utility>

namespace samesink::http {

struct Store::Link {
  Change change;
  Digest digest;          ///< Of the rows, in any order: no reply shows it to the pipeline.
  std::size_t bytes = 0;  ///< Of the whole chain, which any one state keeps alive.
  std::shared_ptr<Link> older;

  [[nodiscard]] Digest purpose() const { return Hasher().add(change.path).add(digest).digest(); }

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

bool Store::apply(Change change) {
  const std::lock_guard lock(mutex_);
  auto link = std::make_shared<Link>();
  link->bytes = (newest_ ? newest_->bytes : 0) + sizeof(Link) + change.path.size() + change.idempotency_key.size();
  for (const Fields& row : change.rows) {
    Hasher hasher;
    for (const auto& [name, value] : row) {
      hasher.add(name).add(static_cast<std::uint64_t>(value.kind)).add(value.text);
      link->bytes += sizeof(Fields::value_type) + name.size() + value.text.size();
    }
    link->digest += hasher.digest();
  }
  link->change = std::move(change);
  if (const auto seen = keys_.find(link->change.idempotency_key); seen != keys_.end()) {
    return seen->second == link->purpose();
  }
  link->older = std::move(newest_);
  newest_ = std::move(link);
  index(*newest_);
  return true;
}

void Store::index(const Link& link) {
  const Change& change = link.change;
  if (!change.idempotency_key.empty() && keys_.emplace(change.idempotency_key, link.purpose()).second) {
    keys_digest_ += Hasher().add(change.idempotency_key).add(link.purpose()).digest();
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
