#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/machine/tracer/registers.h"
#include "harness/machine/tracer/tracee.h"

namespace samesink {

/// What the kernel hands a program, for a thread that is held just after its exec: argc, the arguments, a null, the
/// environment, a null, and the auxiliary vector.
class StartStack {
 public:
  StartStack(const Tracee& tracee, const Registers& registers);

  /// The program must then ask the kernel for the time, whatever its runtime.
  void hide_vdso();
  /// Puts them after the program's name. /proc goes on showing the command line that was given.
  void insert_arguments(const std::vector<std::string>& arguments);

 private:
  Tracee tracee_;
  Registers registers_;
  std::vector<std::uint64_t> words_;
  std::size_t auxiliary_ = 0;  ///< Where that vector begins.
};

}  // namespace samesink
