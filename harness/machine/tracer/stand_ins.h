#pragma once

#include <sys/types.h>

#include <map>

namespace samesink {

/// Processes whose program a fork runs for them. Each stays held at its exec, so that its parent has a child to wait
/// for, and then ends as its fork did.
class StandIns {
 public:
  void add(pid_t stand_in, pid_t fork) { forks_[stand_in] = fork; }
  [[nodiscard]] bool contains(pid_t thread) const { return forks_.contains(thread); }
  [[nodiscard]] bool is_fork(pid_t thread) const;

  /// If either of a pair has ended, with this status from `waitpid`, ends the other.
  void note_end(pid_t thread, int status);

  /// A signal is being sent, to `target` as `kill` takes it. Sends it to the other half of a pair as well.
  void pass_on(pid_t target, int signal) const;

 private:
  std::map<pid_t, pid_t> forks_;
};

}  // namespace samesink
