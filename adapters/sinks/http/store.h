#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"

namespace samesink::http {

/// What one request does to the store.
struct Change {
  enum class Kind { kAdd, kSet, kRemove };

  Kind kind = Kind::kAdd;
  std::string path;
  std::vector<Fields> rows;
  std::string idempotency_key;  ///< Empty if it has none.
};

/// All that the endpoint has been told. It is a chain of changes that states share, so capturing copies no row.
/// Any thread may call it.
class Store {
 public:
  /// A change whose idempotency key has been seen does nothing. False if the key came with another change then.
  [[nodiscard]] bool apply(Change change);

  [[nodiscard]] Snapshot snapshot() const;
  [[nodiscard]] std::shared_ptr<const SinkState> capture();
  void restore(const SinkState& state);

 private:
  struct Link;
  struct State;

  /// What stands at one path.
  struct Place {
    std::vector<const Link*> added;
    Digest added_digest;
    const Link* resource = nullptr;
  };

  void index(const Link& link);

  mutable std::mutex mutex_;
  std::shared_ptr<Link> newest_;
  std::map<std::string, Place> places_;
  std::map<std::string, Digest> keys_;  ///< With what each was used for.
  Digest keys_digest_;
};

}  // namespace samesink::http
