#include "harness/machine/workspace/project_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "adapters/base/printable.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"

namespace samesink {

ProjectLock::ProjectLock(const std::filesystem::path& project) : folder_(open_file(project, O_RDONLY | O_DIRECTORY)) {
  constexpr std::chrono::milliseconds kPoll{20};
  constexpr int kPollsBeforeTelling = 100;
  for (int polls = 1; ::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++polls) {
    if (polls == kPollsBeforeTelling) {
      fmt::print(stderr, "waiting for another check of {}\n", printable(project.string()));
    }
    pause_for(kPoll);
  }
}

}  // namespace samesink
