#pragma once

#include <cstdint>
#include <string>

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
  bool synced = false;          ///< A write that is durable when it returns.
  bool opens = false;           ///< A look that begins afresh, even at the file that was just read.
  bool may_wait = false;        ///< A lock that blocks until it is free.
  bool takes_port = false;      ///< It binds a port of its own choosing, which two workers could not both have.
  std::uint16_t sink_port = 0;  ///< It connects to this proxy.

  int error = 0;
  std::string refused;  ///< The path or address to name in the report; empty for one not worth a word.
  bool refused_connection = false;
};

}  // namespace samesink
