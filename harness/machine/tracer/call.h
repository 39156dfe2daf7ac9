#pragma once

#include <cstdint>
#include <string>

#include "harness/engine/history.h"
#include "scenarios/effect.h"

namespace samesink {

/// A system call at its entry, and what it means for the trial.
struct Call {
  enum class Kind {
    kUnseen,     ///< Goes ahead at once.
    kEvent,      ///< An effect, a lock or a look: it waits for its turn.
    kRefused,    ///< Fails with `error` and is not made.
    kContended,  ///< Will fail because a name is taken, as it does for a run that waits for a lock file.
    kSleep,
  };

  Kind kind = Kind::kUnseen;
  Effect effect;
  std::string real;             ///< Our own path to `effect.path`.
  std::string real_target;      ///< And to `effect.target`.
  std::string copied_from;      ///< A file whose bytes it takes in bulk, as a backup would.
  bool dirties = false;         ///< Those files may change through it, now or later, even if it is no event.
  bool maps = false;            ///< From now on the file may change with no call at all.
  bool opens = false;           ///< A look that begins afresh, even at the file that was just read.
  bool may_wait = false;        ///< A lock that blocks until it is free.
  bool by_descriptor = false;   ///< A `stat` of a file that is open.
  bool of_nameless = false;     ///< That file has no name, so its writes are not seen.
  bool dates_now = false;       ///< It sets a file's time to the present.
  std::string unnamed;          ///< Our own way to a file with no name, which it syncs or links.
  std::string socket;           ///< "socket:[7]", which it connects to a sink, or whose address it takes as a lock.
  std::uint16_t sink_port = 0;  ///< It connects to this proxy.
  std::string uncaptured;       ///< What it changes that no state holds.
  std::string exclusive;        ///< What it uses that two workers could not both have.

  /// What one of its arguments is to point to instead. No bytes for none.
  struct Substitute {
    int argument = 0;
    std::string bytes;
  } substitute;
  int error = 0;
  Refusal refusal;  ///< With no name, it is not worth a word.

  /// Our own path to `effect.resulting_path()`.
  [[nodiscard]] const std::string& resulting_real() const { return real_target.empty() ? real : real_target; }
};

}  // namespace samesink
