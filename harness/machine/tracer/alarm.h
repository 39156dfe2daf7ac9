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

  /// While one exists, the alarm can be heard, and may interrupt any call of its thread that sleeps.
  struct Heard {
    Heard();
    Heard(const Heard&) = delete;
    Heard& operator=(const Heard&) = delete;
    ~Heard();
  };

  /// waitpid for this thread's children and tracees. 0 if the alarm was heard, and -1 if it has none.
  [[nodiscard]] static pid_t wait_for_child(int& status);

 private:
  pthread_t owner_;
  timer_t timer_{};
};

}  // namespace samesink
