#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <variant>

#include "scenarios/effect.h"
#include "scenarios/scenario.h"

// All that can be done to a pipeline, as one drives a debugger. A fault is a few of these.

namespace samesink {

// The statuses that an `http` sink can be made to answer with.
inline constexpr int kTooManyRequests = 429;
inline constexpr int kServiceUnavailable = 503;
inline constexpr int kGatewayTimeout = 504;
// In place of a status: a batch is applied without its first entry, or without its last.
inline constexpr int kRefuseFirst = 1001;
inline constexpr int kRefuseLast = 1002;

/// Puts a step's records where a run finds them. It is refused while a paused run holds a lock that it needs.
struct Deliver {
  enum class Part {
    kAll,
    kAccumulating,  ///< To the sources that only gain records, as can happen in the middle of a run.
    kReplacing,     ///< To the others.
    kAside,         ///< The same, but seen only by runs of this step, while the step before still runs.
    kFromAside,     ///< That step is over, so what was put aside takes its place.
    kUncommitted,   ///< To all; but rows for a table stay in an open transaction, until `Disturb::kCommit`.
    kCut,           ///< To all; but a log gains only what comes before `cut`.
    kRest,          ///< To the logs.
  };
  /// Inside a step's records.
  enum class Cut { kInFirst, kInLast, kNearEnd };

  const Scenario* scenario = nullptr;
  std::size_t step = 0;
  Part part = Part::kAll;
  Cut cut = Cut::kInLast;
};

/// One of the spec's commands.
enum class Program { kPipeline, kSettle, kBeside };

/// Its key in the spec.
[[nodiscard]] inline std::string name_of(Program program) {
  return program == Program::kPipeline ? "run" : (program == Program::kSettle ? "settle" : "beside");
}

// The `Injection::code` of a race in which one run is `beside`.
inline constexpr int kBesideIsA = 1;
inline constexpr int kBesideIsB = 2;

/// What run A (0) or run B (1) of an injection's attempt is.
[[nodiscard]] Program program_in(const Injection& injection, int run);

/// Starts a run, which stands still until an `Advance`. A service that is still alive goes on in its place.
struct Start {
  int run = 0;  ///< 0 for run A, 1 for run B of a race.
  const Scenario* scenario = nullptr;
  std::size_t step = 0;
  std::size_t attempt = 1;
  Program program = Program::kPipeline;
  /// Every event is wanted. Otherwise syncs, listings and most reads may be left out, which is quicker.
  bool watched = true;
  bool keeps_unsynced = false;  ///< A power cut may follow, so what it has not synced must be known.
  bool warm = false;            ///< Its interpreters may start sooner than by `exec` alone.
  /// A service counts as quiet only after the spec's whole wait, and not as soon as earlier runs suggest.
  bool patient = true;
  bool marks_lines = false;  ///< Its events include a look at a `kLineMark` for each line of the project's Python.
};

/// Gives `run` the turn, which passes to the other run whenever this one waits for it or has ended. Runs move until
/// `run` comes to the point, or else until all have ended or, being services, have gone quiet.
struct Advance {
  int run = 0;
  std::optional<Point> until;
  /// The events that the point's `nth` counts, from where the run stands now.
  std::function<bool(const Effect&)> counts;
  /// With no point: only until the run can go no further without the effect that is held.
  bool until_stalled = false;
};

/// To the effect at which a run stands.
struct Answer {
  enum class Kind {
    kFail,     ///< A file effect fails with errno `code`; a request gets HTTP status `code`, or loses its connection.
    kTear,     ///< Only the first half of the write has happened. Requires a point `during` it.
    kRefuse,   ///< The request loses its connection, and so does every later one to that sink in this attempt.
    kHold,     ///< The effect waits, while the run's other threads and children go on.
    kRelease,  ///< The effect that was held goes ahead.
    /// The request loses its connection, and is applied after `code` more changes to its sink. If they do not come,
    /// that is when the attempt ends.
    kDefer,
  };

  Kind kind = Kind::kFail;
  int code = 0;
};

/// To the run that stands at a point.
enum class Signal { kKill, kTerminate };

/// Sends SIGTERM to a service that has gone quiet, if it is still alive.
struct StopService {
  int run = 0;
};

/// Every clock moves on. Any run that is alive stands still.
struct Elapse {
  std::chrono::nanoseconds time{};
  bool even_unmoved = true;  ///< If some clock cannot be moved, the time is really waited.
};

/// Something befalls the stores.
enum class Disturb {
  kEvict,
  kLoseUnsynced,  ///< No run is alive.
  kRebalance,     ///< Consumers lose their places in their groups, while a run stands at a point.
  kCommit,        ///< A delivery's open transaction commits.
  kRenameLogs,    ///< Each becomes FILE.1, and an empty one takes its name.
  kTruncateLogs,  ///< Each is copied to FILE.1 and emptied.
  kBackUp,        ///< The files that are neither sink nor source are copied aside.
  kRewind,        ///< And go back to that copy.
};

/// Fills files with nonsense, making those that are missing if their folder is there. No run is alive.
struct Garble {
  std::vector<std::string> files;  ///< As effects name them.
};

using Action = std::variant<Deliver, Start, Advance, Answer, Signal, StopService, Elapse, Disturb, Garble>;

}  // namespace samesink
