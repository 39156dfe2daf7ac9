#include "harness/machine/tracer/redirected.h"

#include <fmt/core.h>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "harness/machine/tracer/alarm.h"

namespace samesink {

ProgramResult run_redirected(Surroundings& around, SpawnOptions options, std::chrono::milliseconds timeout) {
  const UniqueFd output = memory_file();
  const UniqueFd errors = memory_file();
  options.output = output.get();
  options.errors = errors.get();
  const Alarm alarm(std::chrono::milliseconds(20));
  Tracer tracer(around);
  tracer.start(0, options, {});
  for (const auto deadline = std::chrono::steady_clock::now() + timeout; std::chrono::steady_clock::now() < deadline;) {
    throw_if_interrupted();
    if (const Stop stop = tracer.next(); stop.kind == Stop::Kind::kEntry) {
      tracer.proceed(stop.thread);
    } else if (stop.kind == Stop::Kind::kExit) {
      return {static_cast<int>(stop.result), read_at(output.get(), 0, size_of(output.get())),
              read_at(errors.get(), 0, size_of(errors.get()))};
    }
  }
  throw UserError(fmt::format("{} did not end within {} s", options.argv[0], timeout.count() / 1000));
}

}  // namespace samesink
