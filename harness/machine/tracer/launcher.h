#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "harness/engine/history.h"
#include "harness/machine/tracer/call.h"

namespace samesink {

/// How the programs of a run start.
enum class Starts {
  kCold,
  kLearning,  ///< Cold, while the launchers see what they load.
  kWarm,
};

/// Makes one kind of program start sooner. It is given threads that are held just after their exec.
class Launcher {
 public:
  /// Is told of each call of a process, with the path that it opens, if it opens one.
  using Listener = std::function<void(const Call&, const std::string&)>;

  virtual ~Launcher() = default;

  /// By the name of its file, links followed.
  [[nodiscard]] virtual bool knows(const std::string& program) const = 0;

  /// Empty if it could not start this one warm.
  [[nodiscard]] virtual Listener learn(pid_t thread) = 0;

  /// The process that runs the program: `thread` itself, or another, which leads a session and is stopped and not
  /// traced. Nothing leaves it to start cold. Runs with different `variant`s share nothing that a real start draws.
  [[nodiscard]] virtual std::optional<pid_t> start(pid_t thread, int variant) = 0;

  /// Adds what it has found out since the last call.
  virtual void report(WarmStarts& /*seen*/) {}
};

inline constexpr int kVariants = 3;

}  // namespace samesink
