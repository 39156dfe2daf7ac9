#include "harness/machine/tracer/other_calls.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "adapters/os/files.h"

namespace samesink {
namespace {

pid_t process_behind(const Tracee& tracee, int pidfd) {
  constexpr std::string_view kField = "Pid:";
  const std::string info = try_read_file(fmt::format("/proc/{}/fdinfo/{}", tracee.thread, pidfd)).value_or("");
  const std::size_t field = info.find(kField);
  return field == std::string::npos ? 0 : std::max(std::atoi(info.c_str() + field + kField.size()), 0);
}

/// One kind of System V object.
struct ObjectKind {
  const char* name;
  int (*find)(key_t);
  void (*remove)(int id);
};

ObjectKind kind_made_by(std::string_view call) {
  if (call == "semget") {
    return {"semaphore", [](key_t key) { return ::semget(key, 0, 0); }, [](int id) { ::semctl(id, 0, IPC_RMID); }};
  }
  if (call == "shmget") {
    return {"shared memory", [](key_t key) { return ::shmget(key, 0, 0); },
            [](int id) { ::shmctl(id, IPC_RMID, nullptr); }};
  }
  return {"queue", [](key_t key) { return ::msgget(key, 0); }, [](int id) { ::msgctl(id, IPC_RMID, nullptr); }};
}

}  // namespace

pid_t target_of_signal(const Syscall& syscall, const Registers& registers, const Tracee& tracee) {
  if (syscall.file.fd != kNone) {
    return process_behind(tracee, registers.integer(0));
  }
  return registers.integer(0) != 0 ? registers.integer(0) : -std::max(::getpgid(tracee.thread), 0);
}

Call decode_signal(const Syscall& syscall, const Registers& registers, const Tracee& tracee,
                   const std::vector<pid_t>& threads) {
  const pid_t target = target_of_signal(syscall, registers, tracee);
  const auto is_target = [&](pid_t thread) { return target < 0 ? ::getpgid(thread) == -target : thread == target; };
  // Signal 0 only asks whether a process is there, and what has ended can come to no harm.
  const bool harmless = registers.integer(syscall.flags) == 0 || target == 0 ||
                        (target != -1 && ::kill(target, 0) != 0 && errno == ESRCH) ||
                        (target > 0 && Tracee{target}.state() == 'Z');
  if (harmless || (target != -1 && std::ranges::any_of(threads, is_target))) {
    return {};
  }
  const std::string name =
      target == -1 ? "every process" : fmt::format("process {}{}", target < 0 ? "group " : "", std::abs(target));
  // A group of the trial's own may have only zombies left, which we no longer know.
  const bool was_ours = target < -1 && std::string_view("ZX").find(Tracee{-target}.state()) != std::string_view::npos;
  return {.kind = Call::Kind::kRefused,
          .error = was_ours ? ESRCH : EPERM,
          .refusal = {Refusal::Kind::kSignal, was_ours ? "" : name}};
}

Call KernelObjects::decode(const Syscall& syscall, const Registers& registers, const Tracee& tracee) {
  std::string name;
  bool exists = false;
  std::function<void()> remove;
  if (syscall.file.path != kNone) {
    const std::string path = "/" + tracee.text(registers.argument(syscall.file.path));
    const UniqueFd queue(::mq_open(path.c_str(), O_RDONLY | O_CLOEXEC));
    name = "the message queue " + path;
    exists = queue.valid() || errno != ENOENT;
    remove = [path] { ::mq_unlink(path.c_str()); };
  } else if (const key_t key = registers.integer(0); key != IPC_PRIVATE) {
    const ObjectKind kind = kind_made_by(syscall.name);
    name = fmt::format("the System V {} {:#x}", kind.name, static_cast<unsigned>(key));
    exists = kind.find(key) >= 0 || errno != ENOENT;
    remove = [kind, key] { kind.remove(kind.find(key)); };
  } else {
    return {};  // No later run can find it.
  }
  if (exists && !made_.contains(name)) {
    return {.kind = Call::Kind::kRefused, .error = EACCES, .refusal = {Refusal::Kind::kObject, name}};
  }
  made_.emplace(name, std::move(remove));
  return {.uncaptured = name, .exclusive = name};
}

void KernelObjects::remove_all() {
  for (const auto& [name, remove] : std::exchange(made_, {})) {
    remove();
  }
}

}  // namespace samesink
