#pragma once

#include <functional>
#include <map>
#include <string>

#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/syscalls.h"
#include "harness/machine/tracer/tracee.h"

namespace samesink {

/// System V semaphores, shared memory and queues, and POSIX queues. They outlive a run and cannot be captured, so all
/// that can be done is to remove those that a trial made, and to keep it from anybody else's.
class KernelObjects {
 public:
  KernelObjects() = default;
  KernelObjects(const KernelObjects&) = delete;
  KernelObjects& operator=(const KernelObjects&) = delete;
  ~KernelObjects() { remove_all(); }

  [[nodiscard]] Call decode(const Syscall& syscall, const Registers& registers, const Tracee& tracee);

  [[nodiscard]] bool any() const { return !made_.empty(); }
  void remove_all();

 private:
  std::map<std::string, std::function<void()>> made_;  ///< From a name for the user to what removes it.
};

}  // namespace samesink
