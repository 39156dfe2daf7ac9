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
  enum class Kind { kAdd, kSet, kMerge, kRemove };

  Kind kind = Kind::kAdd;
  std::string path;
  std::vector<Fields> rows;
  std::string idempotency_key;    ///< Empty if it has none.
  std::string idempotency_field;  ///< The member that is each row's own key, if there is one.
};

/// All that the endpoint has been told. It is a chain of changes that states share, so capturing copies no row.
/// Any thread may call it.
class Store {
 public:
  /// A change whose idempotency key has been seen does nothing. False if the key came with another change then.
  /// The same goes for each row, by its field.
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

  /// False if a row's key came with another row before.
  [[nodiscard]] bool drop_known_rows(Change& change) const;
  void merge_into_resource(Change& change) const;
  void index(const Link& link);

  mutable std::mutex mutex_;
  std::shared_ptr<Link> newest_;
  std::map<std::string, Place> places_;
  std::map<std::string, Digest> keys_;  ///< With what each was used for.
  Digest keys_digest_;
};

}  // namespace samesink::http
