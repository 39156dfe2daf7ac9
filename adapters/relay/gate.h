#pragma once

#include <cstdint>

#include "scenarios/effect.h"

namespace samesink {

/// What a proxy does with a request. Only an effect that `takes_status` gets any other value: the HTTP
/// status to answer with, or which entry of its batch to refuse.
enum class Ruling {
  kDrop = 0,  ///< Close the client's connection now, and send it nothing more.
  kProceed = 1,
  kDefer = 2,  ///< Close the client's connection now, and ask again for the same request.
};

/// Decides when and whether each request happens. Proxies call it from threads of their own, and hold no lock
/// that `Sink`'s methods or another connection needs while they do: the harness reads sinks during these calls.
///
/// For each request: `admit`; if that says to proceed, send it to the server, await its whole reply, call
/// `finish`, and only then pass the reply on. Requests start one at a time.
/// A file that the server will read for a request goes through the same steps just before it, as an `Op::kRead`.
class Gate {
 public:
  using Client = std::uint64_t;

  virtual ~Gate() = default;

  /// Call once for every connection accepted on `port`, in the order of acceptance and from the accepting
  /// thread: that order is what tells which run it belongs to. Does not block.
  [[nodiscard]] virtual Client connected(std::uint16_t port) = 0;

  /// Blocks until the request's turn. On any ruling but kProceed it must not be applied, and gets no `finish`.
  [[nodiscard]] virtual Ruling admit(Client client, const Effect& request) = 0;

  /// The server shows the admitted request waiting for something else (a row lock, BLPOP, pg_sleep), so other
  /// effects may start. At most once per request; `finish` is still due. Does not block.
  virtual void waiting(Client client) = 0;

  /// The admitted request is over: it was answered, no reply is due, or the connection broke.
  /// Blocks until the client may have the reply; any ruling but kProceed means that it never does.
  [[nodiscard]] virtual Ruling finish(Client client) = 0;

  /// The client has asked something that is no event, such as a heartbeat, or still waits for the answer to it.
  /// `sink` is set if it asked that sink for records and got none. Does not block.
  virtual void polled(Client client, const std::string& sink) = 0;
  /// Whether the run that made the connection has ended.
  [[nodiscard]] virtual bool is_gone(Client client) = 0;
};

}  // namespace samesink
