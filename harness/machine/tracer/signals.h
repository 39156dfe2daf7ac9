#pragma once

#include <vector>

#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/syscalls.h"
#include "harness/machine/tracer/tracee.h"

namespace samesink {

/// As `kill` takes it, with the sender's own group spelt out.
[[nodiscard]] pid_t target_of_signal(const Syscall& syscall, const Registers& registers, const Tracee& tracee);

/// The guard on signals: a run may signal only the trial's own processes, whose threads are `threads`.
[[nodiscard]] Call decode_signal(const Syscall& syscall, const Registers& registers, const Tracee& tracee,
                                 const std::vector<pid_t>& threads);

}  // namespace samesink
