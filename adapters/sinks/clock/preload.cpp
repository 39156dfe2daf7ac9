// A library of its own, which a private server loads before the C library. It moves the time of day, and leaves the
// monotonic clocks alone. Allocators and signal handlers ask for the time, so nothing here may allocate or lock:
// that rules out dlsym, and the real time comes straight from the kernel.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "adapters/sinks/clock/shared.h"

namespace samesink::clock {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

const Offset* offset = nullptr;

[[gnu::constructor]] void map_offset() {
  const char* number = std::getenv(kDescriptorVariable);
  if (number == nullptr) {
    return;
  }
  const auto file = static_cast<int>(std::strtol(number, nullptr, 10));
  const off_t last_page = ::lseek(file, 0, SEEK_END) - static_cast<off_t>(kPageSize);
  if (const void* page = ::mmap(nullptr, kPageSize, PROT_READ, MAP_SHARED, file, last_page); page != MAP_FAILED) {
    offset = static_cast<const Offset*>(page);
  }
}

}  // namespace

// The labels give these the C library's names, whose declarations vary from one version of it to the next.
int moved_clock_gettime(clockid_t which, timespec* now) asm("clock_gettime");
int moved_gettimeofday(timeval* now, void* zone) asm("gettimeofday");
time_t moved_time(time_t* copy) asm("time");
int moved_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end) asm("pthread_cond_timedwait");

int moved_clock_gettime(clockid_t which, timespec* now) {
  if (::syscall(SYS_clock_gettime, which, now) != 0) {
    return -1;
  }
  if (offset != nullptr && (which == CLOCK_REALTIME || which == CLOCK_REALTIME_COARSE || which == CLOCK_TAI)) {
    const std::int64_t moved = now->tv_sec * kSecond + now->tv_nsec + offset->load();
    *now = {moved / kSecond, moved % kSecond};
  }
  return 0;
}

int moved_gettimeofday(timeval* now, void* zone) {
  if (now != nullptr) {
    timespec precise{};
    moved_clock_gettime(CLOCK_REALTIME, &precise);
    *now = {precise.tv_sec, precise.tv_nsec / 1000};
  }
  return zone == nullptr ? 0 : static_cast<int>(::syscall(SYS_gettimeofday, nullptr, zone));
}

time_t moved_time(time_t* copy) {
  timespec now{};
  moved_clock_gettime(CLOCK_REALTIME, &now);
  if (copy != nullptr) {
    *copy = now.tv_sec;
  }
  return now.tv_sec;
}

// The kernel knows only the real time, so a deadline in moved time must be moved back.
int moved_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end) {
  // The condition does not tell which clock it goes by, but no machine has been up for thirty years.
  const bool is_time_of_day = end->tv_sec > kSecond;
  timespec real = *end;
  if (offset != nullptr && is_time_of_day && end->tv_sec < INT64_MAX / 2 / kSecond) {
    const std::int64_t back = end->tv_sec * kSecond + end->tv_nsec - offset->load();
    real = {back / kSecond, back % kSecond};
  }
  return ::pthread_cond_clockwait(condition, mutex, is_time_of_day ? CLOCK_REALTIME : CLOCK_MONOTONIC, &real);
}

}  // namespace samesink::clock
