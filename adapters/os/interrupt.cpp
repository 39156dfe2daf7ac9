#include "adapters/os/interrupt.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

namespace samesink {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int signal) { noted_signal = signal; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup asks that a hang-up be ignored.
    if (struct sigaction before{};
        signal != SIGHUP || (::sigaction(signal, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)) {
      ::sigaction(signal, &action, nullptr);
    }
  }
  // A handler and not SIG_IGN, which children would inherit.
  action.sa_handler = [](int) {};
  ::sigaction(SIGPIPE, &action, nullptr);
}

int interrupting_signal() noexcept { return noted_signal; }

void throw_if_interrupted() {
  if (noted_signal != 0) {
    throw Interrupted();
  }
}

void pause_for(std::chrono::nanoseconds duration) {
  constexpr std::chrono::nanoseconds kSlice = std::chrono::milliseconds(20);
  const auto end = std::chrono::steady_clock::now() + duration;
  for (auto now = std::chrono::steady_clock::now(); now < end; now = std::chrono::steady_clock::now()) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::min(kSlice, end - now));
  }
}

}  // namespace samesink
