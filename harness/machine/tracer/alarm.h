#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <chrono>
#include <ctime>

namespace samesink {

/// Lets a thread wait for its own children and still be woken, by a clock or by another thread. SIGCHLD cannot do
/// that, because it goes to the whole process.
class Alarm {
 public:
  /// Belongs to the calling thread, and rings every `period`.
  explicit Alarm(std::chrono::milliseconds period);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// From any thread. It is lost if the owner is just about to wait, so ring until it answers.
  void ring() const;

  /// waitpid for this thread's children and tracees, and the only call that the alarm interrupts. 0 if it has rung
  /// since the last one, and -1 if there is no child.
  [[nodiscard]] static pid_t wait_for_child(int& status);

 private:
  pthread_t owner_;
  timer_t timer_{};
};

}  // namespace samesink
