#pragma once

#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/paths.h"
#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/syscalls.h"

namespace samesink {

/// Works out what a call on files is about to do. Calls that are sure to fail are no events, so that a point's
/// `nth` counts only what happens.
[[nodiscard]] Call decode_file_call(const Syscall& syscall, const Registers& registers, const Tracee& tracee,
                                    const Paths& paths);

/// The same for any other call that makes a name.
[[nodiscard]] Call decode_creation(const std::string& real, const Paths& paths);

}  // namespace samesink
