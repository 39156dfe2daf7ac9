#pragma once

#include <mutex>
#include <optional>

#include "adapters/sinks/postgres/connection.h"
#include "adapters/sinks/sink.h"

namespace samesink::postgres {

/// A delivery whose transaction is kept open, on a connection of its own. Any thread may call it.
class OpenDelivery {
 public:
  /// As `Sink::change`. Several changes share the transaction.
  [[nodiscard]] bool add(const Parameters& login, const TableChanges& changes);
  [[nodiscard]] bool is_open() const;
  /// These do nothing if none is open.
  void end(bool commits);
  /// A real writer would not keep anybody waiting for ever.
  void commit_if_it_blocks(std::uint32_t pid);

 private:
  mutable std::recursive_mutex mutex_;
  std::optional<Connection> connection_;
};

}  // namespace samesink::postgres
