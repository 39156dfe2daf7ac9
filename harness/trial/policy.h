#pragma once

#include <array>
#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/syscalls.h"
#include "scenarios/order.h"

namespace samesink {

/// A small decision-maker behind the gate. No other effect is under way while it is asked, and the time that it
/// takes does not count against the run.
class Policy {
 public:
  virtual ~Policy() = default;

  [[nodiscard]] virtual Sight sight() const = 0;
  /// The call may still fail, in which case no `after` follows.
  [[nodiscard]] virtual Order before(int /*run*/, const Call& /*call*/) { return {}; }
  [[nodiscard]] virtual Order after(int /*run*/, const Call& /*call*/) { return {}; }

  /// Whether a look must be over before the next event starts.
  [[nodiscard]] virtual bool awaits_looks() const { return false; }
  /// A request is stuck in its server, and may take effect at any moment.
  virtual void on_waiting_requests(std::size_t /*count*/) {}
};

/// The mark of the event, with no effect, at which a run gives up its turn to wait for the other.
inline constexpr const char* kWaits = "waits";

struct Event {
  enum class Fate {
    kDone,
    kPrevented,  ///< A fault stopped it, or put it off.
    kContended,  ///< A lock that was not free.
    kImplied,    ///< An unlock by closing a file or by ending, seen only afterwards.
  };

  int run = 0;
  Effect effect;
  Fate fate = Fate::kDone;
  std::string mark;

  [[nodiscard]] bool is_marked() const { return !mark.empty(); }
};

struct Ending {
  enum class Kind { kNotStarted, kExited, kIdle, kKilled, kTerminated, kTimedOut };

  Kind kind = Kind::kNotStarted;
  int exit_code = 0;
  std::string output;  ///< The end of what it printed.
};

struct Refusal {
  bool connection = false;
  std::string name;

  auto operator<=>(const Refusal&) const = default;
};

/// What one run did, or the two runs of a race.
struct Performance {
  std::vector<Event> events;
  std::array<Ending, 2> endings;
  std::set<Refusal> refusals;
  bool takes_port = false;
  std::set<std::string> programs;
  std::set<std::string> copied;  ///< Files whose bytes were taken in bulk, by their real paths.
};

}  // namespace samesink
