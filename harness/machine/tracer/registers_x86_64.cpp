#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <array>
#include <bit>
#include <utility>

#include "harness/machine/tracer/registers.h"

#ifdef __x86_64__

namespace samesink {
namespace {

constexpr std::array kArguments = {&user_regs_struct::rdi, &user_regs_struct::rsi, &user_regs_struct::rdx,
                                   &user_regs_struct::r10, &user_regs_struct::r8,  &user_regs_struct::r9};
constexpr unsigned kSyscallInstructionSize = 2;

}  // namespace

std::optional<Registers> Registers::of(pid_t thread) {
  Registers registers;
  if (::ptrace(PTRACE_GETREGS, thread, nullptr, &registers.values_) != 0) {
    return std::nullopt;
  }
  return registers;
}

void Registers::apply(pid_t thread) const { ::ptrace(PTRACE_SETREGS, thread, nullptr, &values_); }

long Registers::number() const { return static_cast<long>(values_.orig_rax); }

std::uint64_t Registers::argument(int index) const { return values_.*kArguments.at(index); }

long Registers::result() const { return static_cast<long>(values_.rax); }

std::uint64_t Registers::stack() const { return values_.rsp; }

void Registers::set_argument(int index, std::uint64_t value) { values_.*kArguments.at(index) = value; }

void Registers::skip(long result) {
  values_.orig_rax = ~0ULL;
  values_.rax = static_cast<std::uint64_t>(result);
}

void Registers::rewind() {
  skip(number());
  values_.rip -= kSyscallInstructionSize;
}

void Registers::set_stack(std::uint64_t address) { values_.rsp = address; }

void Registers::put_exit(pid_t thread, int code) const {
  // xor edi, edi; mov dil, CODE; mov eax, SYS_exit_group; syscall
  const std::array<std::uint8_t, 16> instructions = {
      0x31, 0xFF, 0x40, 0xB7, static_cast<std::uint8_t>(code), 0xB8, SYS_exit_group, 0, 0, 0, 0x0F, 0x05};
  std::uint64_t address = values_.rip;
  for (const long word : std::bit_cast<std::array<long, 2>>(instructions)) {
    ::ptrace(PTRACE_POKETEXT, thread, std::exchange(address, address + sizeof word), word);
  }
}

}  // namespace samesink

#endif
