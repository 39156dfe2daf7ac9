#include "adapters/sinks/clock/server_clock.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <string>

#include "adapters/os/files.h"

asm(".pushsection .rodata\n"
    "samesink_clock_library: .incbin \"" SAMESINK_CLOCK_LIBRARY
    "\"\n"
    ".balign 8\n"
    "samesink_clock_library_size: .quad . - samesink_clock_library\n"
    ".popsection");

namespace samesink {

[[gnu::visibility("hidden")]] extern const char kClockLibrary[] asm("samesink_clock_library");
[[gnu::visibility("hidden")]] extern const std::size_t kClockLibrarySize asm("samesink_clock_library_size");

ServerClock::ServerClock() {
  using clock::kPageSize;
  std::string content(kClockLibrary, kClockLibrarySize);
  const std::size_t last_page = (content.size() / kPageSize + 1) * kPageSize;
  content.resize(last_page + kPageSize);
  file_ = memory_file(content);
  void* page =
      ::mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(last_page));
  if (page == MAP_FAILED) {
    throw_errno("cannot share a clock with a sink's server");
  }
  offset_ = new (page) clock::Offset(0);
}

ServerClock::~ServerClock() { ::munmap(offset_, clock::kPageSize); }

void ServerClock::install(SpawnOptions& options) const {
  const std::string number = std::to_string(file_.get());
  std::string& preloaded = options.environment["LD_PRELOAD"];
  preloaded = "/proc/self/fd/" + number + (preloaded.empty() ? "" : ":" + preloaded);
  options.environment[clock::kDescriptorVariable] = number;
  // A child inherits only its three streams, so the file travels as one, and then takes its old number again.
  options.input = file_.get();
  options.before_exec = [file = file_.get(), rest = std::move(options.before_exec)] {
    if (::dup2(STDIN_FILENO, file) < 0 || ::close(STDIN_FILENO) != 0 || ::open("/dev/null", O_RDONLY) < 0) {
      return errno;
    }
    return rest ? rest() : 0;
  };
}

void ServerClock::calibrate(const std::function<std::int64_t()>& servers_time) {
  constexpr std::chrono::minutes kProbe{60};
  offset_->store(std::chrono::nanoseconds(kProbe).count());
  const std::chrono::system_clock::time_point earliest = now() - kProbe / 2;
  follows_ = std::chrono::sys_seconds(std::chrono::seconds(servers_time())) > earliest;
  offset_->store(0);
}

bool ServerClock::set(std::chrono::nanoseconds ahead) {
  if (follows_) {
    offset_->store(ahead.count());
  }
  return follows_;
}

std::chrono::system_clock::time_point ServerClock::now() const {
  return std::chrono::system_clock::now() + std::chrono::nanoseconds(offset_->load());
}

}  // namespace samesink
