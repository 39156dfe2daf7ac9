#include "harness/machine/tracer/kernel_objects.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include <cerrno>
#include <utility>

#include "adapters/os/unique_fd.h"

namespace samesink {
namespace {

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

Call KernelObjects::decode(const Syscall& syscall, const Registers& registers, const Tracee& tracee) {
  std::string name;
  bool exists = false;
  std::function<void()> remove;
  if (syscall.file.path != kNone) {
    const std::string path = "/" + tracee.text(registers.argument(syscall.file.path));
    const UniqueFd queue(::mq_open(path.c_str(), O_RDONLY | O_CLOEXEC));
    exists = queue.valid() || errno != ENOENT;
    name = "the message queue " + path;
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
