#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/engine/history.h"
#include "reports/report.h"
#include "scenarios/action.h"

namespace samesink {

/// Every store and the clock, with no run alive. It belongs to the machine that captured it, because pipelines store
/// paths.
struct State {
  virtual ~State() = default;

  bool restorable = true;
};
using StatePtr = std::shared_ptr<const State>;

/// Something in a state that a run could look at: a file, a folder, a server.
struct StatePart {
  enum class Role {
    kPlain,
    kDatabase,        ///< A database's main file.
    kSidecar,         ///< Its journal, or the like.
    kDatabaseFolder,  ///< The folder that holds those.
  };

  std::string name;
  std::optional<Digest> content;     ///< Of all but its time. Nothing if it is not there.
  std::optional<std::int64_t> time;  ///< When it last changed, if a run could ask.
  Role role = Role::kPlain;
  /// For each of a database's files: what a connection would find after recovery, if that is known.
  std::optional<Digest> rows;

  // For a file or a folder that is there.
  std::string path;  ///< As effects name it.
  Digest shape;      ///< Of what shows without reading it or asking its size: its kind, its rights and its other names.
  bool is_empty = false;
};

struct Capture {
  StatePtr state;
  /// The parts that may differ from those of the machine's previous capture, whatever was restored in between.
  std::vector<StatePart> changes;
};

struct Reply {
  Seen seen;
  bool done = true;          ///< False for a delivery that was refused, and an `Advance` that came to no point.
  std::optional<Effect> at;  ///< The event at that point.
};

/// What a machine cannot do. Each is empty where it can.
struct MachineLimits {
  Note untraced;                ///< Why runs cannot be seen.
  std::string unmoved_clock;    ///< Whose clock keeps real time: "the server of sink db".
  std::string why_serial;       ///< Why there can be only one of it at work.
  bool awaits_quiet = false;    ///< Only waiting shows that a service's step is over.
  bool can_mark_lines = false;  ///< The project has code for `Start::marks_lines` to follow.

  /// Whether some waits cost real time, so that there is something to save by leaving them out.
  [[nodiscard]] bool has_real_waits() const { return awaits_quiet || !unmoved_clock.empty(); }
};

/// One worker's workspace, sinks and runs. Only one thread uses it at a time. Trouble that the pipeline causes is
/// part of a reply; any other is an exception, after which no run is alive.
class Machine {
 public:
  virtual ~Machine() = default;

  [[nodiscard]] virtual const MachineLimits& limits() const = 0;

  /// Effects start one at a time, and when it returns every run stands still or has ended.
  [[nodiscard]] virtual Reply perform(const Action& action) = 0;

  /// What would remain if every run died now; with kDuring, half-way through the write at whose point a run stands.
  /// Nothing if that cannot be had.
  [[nodiscard]] virtual std::optional<Capture> capture(When when) = 0;

  /// Takes a restorable state of its own, or null for that which `setup` left. No run may be alive, but for a
  /// service that has gone quiet, which is killed.
  virtual void restore(const StatePtr& state) = 0;

  [[nodiscard]] virtual Reading read() = 0;

  /// What a `Glimpse` would hold now. Null if the spec asks for none, or a reader would have to wait.
  [[nodiscard]] virtual std::shared_ptr<const Reading> glimpse() { return nullptr; }
  /// How long until the messages that runs have received and not deleted come again, if there are any.
  [[nodiscard]] virtual std::optional<std::chrono::nanoseconds> hidden_for() { return std::nullopt; }
  /// The captured states that are still held use up their share of memory.
  [[nodiscard]] virtual bool memory_is_full() const = 0;
};

}  // namespace samesink
