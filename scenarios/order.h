#pragma once

#include <string>

namespace samesink {

// The statuses that an `http` sink can be ordered to answer with.
inline constexpr int kTooManyRequests = 429;
inline constexpr int kServiceUnavailable = 503;
inline constexpr int kGatewayTimeout = 504;

/// What to do at an event.
struct Order {
  enum class Kind {
    kProceed,
    kKill,
    kTerminate,
    kFail,   ///< A file effect fails with errno `code`; a request gets HTTP status `code`, or loses its connection.
    kYield,  ///< The other run of a race moves.
  };
  Kind kind = Kind::kProceed;
  int code = 0;
  std::string mark;  ///< For the timeline: "killed after".
};

}  // namespace samesink
