#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/paths.h"
#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/syscalls.h"

namespace samesink {

/// The guard on connections: a run may reach its sinks, its own listeners, name services and `workspace.connect`.
class Network {
 public:
  /// Resolves the spec's "HOST:PORT", "/socket/path" and "@abstract" entries, or throws a UserError.
  explicit Network(const std::vector<std::string>& allowed);

  void add_sink(std::uint16_t port) { sink_ports_.insert(port); }
  /// Connections to `address` go to the proxy on `port`.
  void redirect(const Address& address, std::uint16_t port);
  /// See `Sink::divert`.
  void divert_to(Sink& sink) { diverter_ = &sink; }
  /// Writes the file that runs read in place of /etc/hosts, if some address has a name that it must resolve.
  void write_hosts(const std::string& path);
  /// That file, or empty.
  [[nodiscard]] const std::string& hosts_file() const { return hosts_file_; }
  /// From now on, what a run sends to our own socket on `port` is its reply to a webhook. 0 for none.
  void expect_reply(std::uint16_t port, std::string target);

  /// Nothing if the call is not on a socket that matters. `threads` are all those of the runs under way.
  [[nodiscard]] std::optional<Call> decode(const Syscall& syscall, const Registers& registers, const Tracee& tracee,
                                           const Paths& paths, const std::function<std::vector<pid_t>()>& threads);

 private:
  struct Attempt;

  [[nodiscard]] Call reach(const Attempt& attempt, const std::string& address);
  [[nodiscard]] Call reach_abstract(const Attempt& attempt, const std::string& name);
  [[nodiscard]] Call reach_internet(const Attempt& attempt, const std::string& host, std::uint16_t port);
  [[nodiscard]] Call allow_outside(const Attempt& attempt, const std::string& entry);

  [[nodiscard]] bool leads_to_sender(const std::string& socket);

  std::set<std::uint16_t> sink_ports_;
  std::map<std::string, std::uint16_t> redirects_;  ///< From a numeric address.
  std::map<std::string, std::string> hosts_;        ///< The loopback address that stands for each name.
  std::string hosts_file_;
  Sink* diverter_ = nullptr;
  std::uint16_t sender_port_ = 0;
  std::string sender_target_;
  std::map<std::string, bool> leads_to_sender_;         ///< By socket.
  std::map<std::string, std::string> allowed_;          ///< From a numeric address or a real path to the spec's entry.
  std::map<std::string, std::string> outside_sockets_;  ///< From "socket:[7]" to the entry that it is connected to.
};

}  // namespace samesink
