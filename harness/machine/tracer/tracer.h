#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "adapters/os/spawn.h"
#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/clock.h"
#include "harness/machine/tracer/identities.h"
#include "harness/machine/tracer/kernel_objects.h"
#include "harness/machine/tracer/launcher.h"
#include "harness/machine/tracer/network.h"
#include "harness/machine/tracer/paths.h"
#include "harness/machine/tracer/process_tree.h"
#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/stand_ins.h"
#include "harness/machine/tracer/syscalls.h"

namespace samesink {

/// Why runs cannot be traced on this machine; empty if they can.
[[nodiscard]] const std::string& why_tracing_is_forbidden();

struct Stop {
  enum class Kind {
    kNothing,   ///< The alarm rang, or the tracer dealt with the stop itself.
    kEntry,     ///< A thread is held at `call`, until `proceed`, `skip` or `rewind`.
    kReturn,    ///< A thread is held with `result`, until `proceed` or `rewind`.
    kGone,      ///< A thread has ended.
    kExit,      ///< So has the run's command, with `result` as its exit code.
    kLaunched,  ///< A launcher had a program to start. The time that it took is not the run's.
    kStopped,   ///< A process got SIGSTOP, and is no longer traced. Only with `Tracing::lets_stopped_go`.
  };

  Kind kind = Kind::kNothing;
  int run = 0;
  pid_t thread = 0;
  Call call;
  long result = 0;
};

/// What a worker's runs find around them.
struct Surroundings {
  Paths paths;
  Network network;
  PipelineClock clock;
  Identities identities;
  KernelObjects kernel_objects;
  std::vector<std::unique_ptr<Launcher>> launchers;
};

struct Tracing {
  bool watched = true;  ///< As in `Start`.
  Starts starts = Starts::kCold;
  int variant = 0;  ///< For the launchers.
  bool lets_stopped_go = false;
};

/// Runs process trees under ptrace. A seccomp filter, inherited by every thread and child, picks the calls that
/// stop, so the rest run at full speed; PTRACE_O_EXITKILL makes sure that none outlives us, daemons included.
/// Where tracing is forbidden it only starts commands and reports their exit.
///
/// Everything must be called from one thread, which starts no other children.
class Tracer {
 public:
  explicit Tracer(Surroundings& around) : around_(around) {}
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  /// Returns the command's process.
  pid_t start(int run, SpawnOptions options, const Tracing& how);

  /// Waits for a stop, or for the thread's `Alarm`.
  [[nodiscard]] Stop next();

  /// What a thread that is held at a call's entry would do if it went on now.
  [[nodiscard]] Call decode(pid_t thread);

  void proceed(pid_t thread);
  /// Lets a call run and stops again at its return. With `without_waiting`, a lock fails rather than blocks.
  void follow(pid_t thread, bool without_waiting);
  void skip(pid_t thread, long result);
  /// The thread makes its call again from the start.
  void rewind(pid_t thread);

  /// To the run's process group.
  void signal(int run, int signal) const;
  /// Returns when every process of the run is gone.
  void kill(int run);

  /// Those that can move, which a stand-in cannot.
  [[nodiscard]] std::vector<pid_t> threads_of(int run) const;
  /// Those of `actors`, alive or not, that had a thread or a process of their run at work beside them.
  [[nodiscard]] std::set<pid_t> in_company(const std::set<pid_t>& actors) const { return tree_.in_company(actors); }

  /// Since the last call.
  [[nodiscard]] WarmStarts take_warm_starts();
  /// Whether the run has read the time of day since that was last forgotten.
  [[nodiscard]] bool has_read_clock(int run) const { return clock_readers_.contains(run); }
  void forget_clock_reads(int run) { clock_readers_.erase(run); }

 private:
  struct Thread {
    int run = 0;
    Registers entry;
    bool at_entry = false;
    bool altered = false;   ///< An argument was changed, and must be put back.
    bool corrects = false;  ///< Its result is the status of one of our files.
    Call::Substitute substitute;
    bool reports = false;  ///< Its return is a stop for the caller.
  };

  [[nodiscard]] Stop on_status(pid_t thread, int status);
  [[nodiscard]] Stop on_entry(pid_t thread, Thread& known);
  [[nodiscard]] Stop on_return(pid_t thread, Thread& known);
  [[nodiscard]] Stop on_end(pid_t thread, int run, int status);
  void adopt(pid_t parent, int run, bool is_thread);
  /// Points the argument at a copy below the thread's stack. Makes the call fail if that cannot be written.
  void substitute(pid_t thread, Thread& known);
  /// Lets a thread go on from its exec. Returns whether a launcher was asked to start its program.
  bool launch(pid_t thread, int run);
  [[nodiscard]] std::vector<pid_t> all_threads() const;

  Surroundings& around_;
  std::unordered_map<pid_t, Thread> threads_;
  std::map<int, pid_t> commands_;
  std::map<int, Tracing> tracing_;
  std::set<int> clock_readers_;
  ProcessTree tree_;
  StandIns stand_ins_;
  std::unordered_map<pid_t, Launcher::Listener> listeners_;
  WarmStarts warm_starts_;
  /// What waitpid reported before it could be used: a child's first stop ahead of its parent's, or another run's
  /// stop during a kill.
  std::vector<std::pair<pid_t, int>> backlog_;
};

}  // namespace samesink
