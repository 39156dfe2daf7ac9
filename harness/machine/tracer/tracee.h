#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace samesink {

/// Looks into a traced thread. It may die at any moment, so everything here can come back empty.
struct Tracee {
  pid_t thread;

  /// Fewer than `size` bytes if the memory ends.
  [[nodiscard]] std::string bytes(std::uint64_t address, std::size_t size) const;
  [[nodiscard]] std::string text(std::uint64_t address) const;

  template <typename Plain>
  [[nodiscard]] Plain value(std::uint64_t address) const {
    Plain plain{};
    bytes(address, sizeof plain).copy(reinterpret_cast<char*>(&plain), sizeof plain);
    return plain;
  }

  /// False if the memory cannot be written.
  [[nodiscard]] bool put_bytes(std::uint64_t address, const void* bytes, std::size_t size) const;
  template <typename Plain>
  [[nodiscard]] bool put(std::uint64_t address, const Plain& plain) const {
    return put_bytes(address, &plain, sizeof plain);
  }

  /// The file that it runs, links followed.
  [[nodiscard]] std::string program() const;
  [[nodiscard]] std::vector<std::string> arguments() const;
  /// As it was at the exec.
  [[nodiscard]] std::map<std::string, std::string> environment() const;

  /// The path of the file that is mapped at `address`, or empty.
  [[nodiscard]] std::string file_mapped_at(std::uint64_t address) const;

  /// The link in /proc for a descriptor, or for the working folder if it is AT_FDCWD.
  [[nodiscard]] std::string link_to(int fd) const;
  /// Where that link leads: a path, or a name such as "pipe:[7]".
  [[nodiscard]] std::string target_of(int fd) const;

  struct Descriptor {
    std::uint64_t position = 0;
    int flags = 0;
  };
  [[nodiscard]] Descriptor descriptor(int fd) const;

  /// Whether it sleeps in the kernel or is gone, as opposed to running, reading a disk or waiting for its tracer.
  [[nodiscard]] bool is_at_rest() const { return std::string_view("RDt").find(state()) == std::string_view::npos; }
  [[nodiscard]] bool sleeps() const { return state() == 'S'; }
  /// Whether it is in a call that has no timeout, and that only another process on this machine can end: a wait for
  /// a child, a semaphore, a signal, a lock or a pipe.
  [[nodiscard]] bool sleeps_until_woken() const;
  /// The letter that `ps` shows.
  [[nodiscard]] char state() const;
};

}  // namespace samesink
