#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>

#include "adapters/compare/snapshot.h"
#include "adapters/os/subprocess.h"
#include "adapters/relay/wire.h"
#include "adapters/sinks/clock/server_clock.h"
#include "adapters/sinks/python/installation.h"

namespace samesink::python {

using Json = nlohmann::json;

/// One long-lived Python process that runs a sink's script, by the pipeline's clock. It opens no port. The other side
/// is scripts/host.py. Any thread may call it.
class Host {
 public:
  Host(const Installation& installation, const std::filesystem::path& scratch);

  struct Reply {
    Json result;
    std::string bytes;
  };

  /// Calls a method of the script. Throws a UserError if it refuses, has ended or never answers, and Interrupted.
  Reply call(const std::string& method, const Json& arguments = Json::object(), std::string_view bytes = {});

  void require_alive() const;
  [[nodiscard]] ServerClock& clock() { return clock_; }

 private:
  [[noreturn]] void fail() const;
  void await_more();
  void require_patience() const;

  std::string name_;
  UniqueFd log_;
  ServerClock clock_;
  std::mutex mutex_;
  std::optional<Wire> wire_;
  std::optional<std::chrono::steady_clock::time_point> asked_at_;  ///< While a reply is due.
  std::optional<Subprocess> process_;
};

/// From a script's `table`.
[[nodiscard]] Table table_from(const Json& table);

/// Adds the "tables", "unreadable" and "warnings" of a script's `read`.
void add_reading(const Json& reading, Snapshot& snapshot);

}  // namespace samesink::python
