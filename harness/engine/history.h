#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "adapters/compare/diff.h"
#include "harness/spec/spec.h"
#include "scenarios/effect.h"
#include "scenarios/moves.h"

// What runs were seen to do. The engine knows a pipeline by nothing else.

namespace samesink {

struct Event {
  enum class Fate {
    kDone,
    kPrevented,  ///< A fault stopped it, or put it off.
    kContended,  ///< A lock that was not free.
    kImplied,    ///< An unlock by closing a file or by ending, seen only afterwards.
    kWaits,      ///< No effect: the run gives up its turn to wait for the other.
  };

  int run = 0;
  Effect effect;
  Fate fate = Fate::kDone;
  std::string mark;          ///< What a fault did here: "killed after".
  When when = When::kAfter;  ///< Of that fault.

  [[nodiscard]] bool is_marked() const { return !mark.empty(); }
};

struct Ending {
  enum class Kind { kNotStarted, kExited, kIdle, kQuiet, kKilled, kTerminated, kTimedOut };

  Kind kind = Kind::kNotStarted;
  int exit_code = 0;
  std::string output;   ///< The end of what it printed.
  std::string trouble;  ///< Why a service has failed, whatever its kind and exit code say.
  /// For a service that has gone quiet, and is still alive: so many of the last events only repeat its polling.
  std::size_t repeats = 0;
};

/// Something that the guard kept a run from.
struct Refusal {
  enum class Kind { kWrite, kConnection, kSignal, kObject };

  Kind kind = Kind::kWrite;
  std::string name;

  auto operator<=>(const Refusal&) const = default;
};

/// How a run's interpreters started.
struct WarmStarts {
  bool possible = false;  ///< One started cold that might have started warm.
  std::size_t made = 0;
  std::string obstacle;  ///< Why one started cold though it was asked to start warm.
  std::string breach;    ///< Why one that started warm may not have done as it would cold.

  void add(const WarmStarts& more);
};

/// The sinks, as a reader finds them.
struct Reading {
  struct Part {
    std::string sink;
    Snapshot snapshot;
    CompareRules rules;
  };

  /// For each sink that is compared: its tables, then its queries' results if it has any.
  std::vector<Part> parts;
  /// At the end of a trial, also what readers could see on the way and should not have.
  std::vector<Difference> broken_assertions;
  std::chrono::nanoseconds time{};  ///< Since `setup`, by the pipeline's clock.
};

/// What a reader could see at one moment: the `atomic` sinks, and the assertions that must always hold.
struct Glimpse {
  std::string moment;  ///< "after `db: TRUNCATE t`".
  std::shared_ptr<const Reading> reading;
};

/// What a machine saw during one action, or during several.
struct Seen {
  std::vector<Event> events;
  std::array<Ending, 2> endings;
  std::vector<Effect> delivered;  ///< What deliveries changed.
  /// The files among those that a run must open or move in order to take its records, each with its source.
  std::vector<std::pair<std::size_t, std::string>> offered;
  std::set<Refusal> refusals;
  std::set<std::string> copied;      ///< Files whose bytes were taken in bulk.
  std::set<std::string> uncaptured;  ///< What runs changed that no state holds.
  std::set<std::string> exclusive;   ///< What they used that two workers could not both have: "a fixed port".
  std::set<int> threads_in_company;  ///< Those that made effects while others of their run could go on.
  std::vector<Glimpse> glimpses;     ///< One for each change.
  WarmStarts warm;

  void add(Seen later);
};

/// One run, or the two runs of a race. `offered` includes the deliveries that came just before it.
struct Attempt : Seen {
  Move move;
  std::array<Program, 2> programs{};
  bool is_retry = false;
  bool goes_on = false;         ///< It starts nothing: a service was alive already.
  std::size_t switched_at = 0;  ///< How many of `events` came before another run or a delivery cut in.
};

inline constexpr const char* kQueryFails = "its query fails: ";

/// How a trial went.
struct History {
  std::vector<Attempt> attempts;           ///< Kept only where that is asked for.
  std::shared_ptr<const Reading> reading;  ///< At its end, if it got there.
  std::string stuck;                       ///< Why a step never succeeded.
  bool evicted = false;
};

[[nodiscard]] bool succeeded(const Ending& ending, const PipelineSpec& pipeline);

/// "exit 1", "timed out after 60s".
[[nodiscard]] std::string describe_ending(const Ending& ending, const PipelineSpec& pipeline);

}  // namespace samesink
