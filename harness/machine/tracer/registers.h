#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <cstdint>
#include <optional>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "The tracer supports x86-64 and arm64. Another architecture needs a registers_NAME.cpp of its own."
#endif

namespace samesink {

/// A stopped thread's registers, as a system call sees them. Each architecture has its file; system calls themselves go
/// by name, so nothing else differs.
class Registers {
 public:
  /// Nothing if the thread has been killed meanwhile.
  [[nodiscard]] static std::optional<Registers> of(pid_t thread);
  void apply(pid_t thread) const;

  [[nodiscard]] long number() const;
  [[nodiscard]] std::uint64_t argument(int index) const;
  /// An argument of type int, whose register's upper half is undefined.
  [[nodiscard]] int integer(int index) const { return static_cast<int>(argument(index)); }
  [[nodiscard]] long result() const;
  [[nodiscard]] std::uint64_t stack() const;
  /// Where so many bytes may lie for the length of one call. Below the stack pointer are 128 bytes that a function may
  /// use without moving it.
  [[nodiscard]] std::uint64_t scratch_for(std::size_t size) const { return (stack() - 128 - size) / 16 * 16; }

  /// On arm64 the first argument and the result share a register.
  void set_argument(int index, std::uint64_t value);
  /// At entry: the call is not made, and returns `result`.
  void skip(long result);
  /// Taken at entry, and applied at entry or exit: the thread makes the same call again, after any pending signal.
  void rewind();
  /// Just after an exec: the program starts on this stack.
  void set_stack(std::uint64_t address);
  /// Just after an exec: overwrites the program's first instructions with an exit.
  void put_exit(pid_t thread, int code) const;

 private:
  user_regs_struct values_{};
#ifdef __aarch64__
  bool is_skipped_ = false;
#endif
};

}  // namespace samesink
