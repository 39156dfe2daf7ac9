#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <array>
#include <bit>
#include <utility>

#include "harness/machine/tracer/registers.h"

#ifdef __aarch64__

namespace samesink {
namespace {

constexpr int kNumberRegister = 8;
constexpr unsigned kInstructionSize = 4;

/// `movz xREGISTER, VALUE`.
constexpr std::uint32_t load(std::uint32_t target, std::uint32_t value) { return 0xD2800000 | value << 5 | target; }

}  // namespace

std::optional<Registers> Registers::of(pid_t thread) {
  Registers registers;
  iovec values{&registers.values_, sizeof registers.values_};
  if (::ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &values) != 0) {
    return std::nullopt;
  }
  return registers;
}

void Registers::apply(pid_t thread) const {
  user_regs_struct copy = values_;
  iovec values{&copy, sizeof copy};
  ::ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &values);
  // The kernel keeps the call's number apart from the register that brought it.
  if (int none = -1; is_skipped_) {
    iovec number{&none, sizeof none};
    ::ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &number);
  }
}

long Registers::number() const { return static_cast<int>(values_.regs[kNumberRegister]); }

std::uint64_t Registers::argument(int index) const { return values_.regs[index]; }

long Registers::result() const { return static_cast<long>(values_.regs[0]); }

std::uint64_t Registers::stack() const { return values_.sp; }

void Registers::set_argument(int index, std::uint64_t value) { values_.regs[index] = value; }

void Registers::skip(long result) {
  is_skipped_ = true;
  values_.regs[0] = static_cast<std::uint64_t>(result);
}

void Registers::rewind() {
  is_skipped_ = true;
  values_.pc -= kInstructionSize;
}

void Registers::set_stack(std::uint64_t address) { values_.sp = address; }

void Registers::put_exit(pid_t thread, int code) const {
  constexpr std::uint32_t kSupervisorCall = 0xD4000001;
  const std::array<std::uint32_t, 4> instructions = {load(0, static_cast<std::uint8_t>(code)),
                                                     load(kNumberRegister, SYS_exit_group), kSupervisorCall};
  std::uint64_t address = values_.pc;
  for (const long word : std::bit_cast<std::array<long, 2>>(instructions)) {
    ::ptrace(PTRACE_POKETEXT, thread, std::exchange(address, address + sizeof word), word);
  }
}

}  // namespace samesink

#endif
