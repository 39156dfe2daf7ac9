#include "adapters/sinks/postgres/open_delivery.h"

#include <fmt/core.h>

#include "adapters/sinks/postgres/delivery.h"

namespace samesink::postgres {

bool OpenDelivery::add(const Parameters& login, const TableChanges& changes) {
  const std::scoped_lock lock(mutex_);
  if (!connection_) {
    connection_.emplace(login);
  }
  return change_rows(*connection_, changes);
}

bool OpenDelivery::is_open() const {
  const std::scoped_lock lock(mutex_);
  return connection_.has_value();
}

void OpenDelivery::end(bool commits) {
  const std::scoped_lock lock(mutex_);
  if (connection_) {
    connection_->run(commits ? "COMMIT" : "ROLLBACK");
    connection_.reset();
  }
}

void OpenDelivery::commit_if_it_blocks(std::uint32_t pid) {
  const std::scoped_lock lock(mutex_);
  if (connection_ &&
      connection_->value(fmt::format("SELECT pg_backend_pid() = ANY (pg_blocking_pids({}))", pid)) == "t") {
    end(true);
  }
}

}  // namespace samesink::postgres
