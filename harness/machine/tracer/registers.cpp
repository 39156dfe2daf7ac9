#include "harness/machine/tracer/registers.h"

#include <sys/ptrace.h>

#include <array>

#if !defined(__x86_64__)
#error "The tracer supports x86-64 only. Port this file to add an architecture."
#endif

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

}  // namespace samesink
