#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/effect.h"

namespace samesink {

/// What a client has sent that the server should get in one piece.
struct Request {
  std::string bytes;
  /// Absent for start-up and authentication, which the gate never sees.
  std::optional<Effect> effect;
  bool may_wait = false;  ///< It could block on another connection, or sleep.
  /// The workspace's files that the server itself will read for it, which no tracer sees. The gate gets them first.
  std::vector<Effect> looks;
  std::string warning;  ///< About something that it does which is not compared, or not undone.

  std::string own_answer;  ///< What the proxy itself says to the client.
  bool closes = false;     ///< The connection ends with this.
};

/// Follows one connection's protocol, to tell where each request and its reply end. It touches no socket,
/// and takes any bytes in any pieces. Both `take` methods drop what they used from the front of `input`.
class Codec {
 public:
  virtual ~Codec() = default;

  /// The next request, once it is whole. Not called while a reply is due.
  [[nodiscard]] virtual std::optional<Request> take_request(std::string_view& input) = 0;

  /// The server's whole messages, asked for or not.
  [[nodiscard]] virtual std::string_view take_replies(std::string_view& input) = 0;

  /// The last request has not had its whole reply.
  [[nodiscard]] virtual bool reply_due() const = 0;
};

}  // namespace samesink
