#include "harness/machine/tracer/tracer.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "adapters/os/files.h"
#include "adapters/os/subprocess.h"
#include "harness/machine/tracer/alarm.h"
#include "harness/machine/tracer/file_calls.h"
#include "harness/machine/tracer/isolation.h"
#include "harness/machine/tracer/signals.h"
#include "harness/machine/tracer/start_stack.h"

namespace samesink {
namespace {

constexpr int kSyscallStop = SIGTRAP | 0x80;
constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE |
                          PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;

/// The last thing that a child does before exec, since from here on a filtered call needs a tracer that answers.
int submit_to_tracing(const sock_fprog& filter) {
  const auto load = [&](unsigned flags) {
    return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0;
  };
  // The flag only saves time, and gVisor does not know it.
  const bool done = ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 &&
                    ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    (load(SECCOMP_FILTER_FLAG_SPEC_ALLOW) || (errno == EINVAL && load(0)));
  return done ? 0 : errno;
}

bool has_deadline(const Syscall& syscall, const Registers& registers) {
  const bool sleeps_until = syscall.family == Family::kSleep && syscall.buffer != kNone &&
                            registers.integer(0) == CLOCK_REALTIME && (registers.integer(1) & TIMER_ABSTIME) != 0;
  return sleeps_until || syscall.family == Family::kDeadline || syscall.family == Family::kTimer;
}

void hide_vdso(pid_t thread) {
  if (const std::optional<Registers> registers = Registers::of(thread)) {
    StartStack(Tracee{thread}, *registers).hide_vdso();
  }
}

void resume(__ptrace_request how, pid_t thread, long signal = 0) { ::ptrace(how, thread, nullptr, signal); }

/// Traces a stopped process and continues it, or kills it and returns an errno.
int take_up(pid_t pid) {
  const int error = ::ptrace(PTRACE_SEIZE, pid, nullptr, kOptions) == 0 ? 0 : errno;
  ::kill(pid, error == 0 ? SIGCONT : SIGKILL);
  return error;
}

/// Only a seized process can be left stopped by job control, and a child that shares our memory cannot be seized
/// before its exec. So it is let go there, stopped, and taken up again.
void seize(pid_t pid, const std::string& name) {
  resume(PTRACE_DETACH, pid, SIGSTOP);
  TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, WUNTRACED));
  const int error = take_up(pid);
  TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, __WALL));
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot trace " + name);
  }
}

pid_t spawn_traced(SpawnOptions options, bool watched) {
  const std::vector<sock_filter>& program = seccomp_program(watched);
  const sock_fprog filter{static_cast<unsigned short>(program.size()), const_cast<sock_filter*>(program.data())};
  options.before_exec = [&filter, first = std::move(options.before_exec)] {
    const int error = first ? first() : 0;
    return error != 0 ? error : submit_to_tracing(filter);
  };
  const pid_t pid = spawn(options);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, __WALL));
  if (!WIFSTOPPED(status)) {
    // The filter kept the child from reporting why, and a missing interpreter is the usual reason.
    throw std::system_error(ENOEXEC, std::generic_category(), "cannot start " + options.argv.at(0));
  }
  hide_vdso(pid);
  seize(pid, options.argv.at(0));
  return pid;
}

std::string probe_tracing() {
  try {
    const pid_t pid = spawn_traced({.argv = {"/bin/sh", "-c", ":"}}, false);
    const std::optional<Registers> registers = Registers::of(pid);
    const bool readable = registers && !Tracee{pid}.bytes(registers->stack(), 1).empty();
    ::kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, __WALL));
    return readable ? "" : "a traced process's memory cannot be read";
  } catch (const std::system_error& error) {
    return "ptrace or seccomp is refused: " + error.code().message();
  }
}

pid_t event_message(pid_t thread) {
  unsigned long message = 0;
  ::ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &message);
  return static_cast<pid_t>(message);
}

/// A process whose parent died first is reaped by the reaper, and until then a PID check would find it alive.
void await_reaping(const std::vector<pid_t>& processes) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + std::chrono::milliseconds(200);
  for (const pid_t process : processes) {
    while (::kill(process, 0) == 0 && steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

}  // namespace

const std::string& why_tracing_is_forbidden() {
  static const std::string reason = probe_tracing();
  return reason;
}

Tracer::~Tracer() {
  while (!commands_.empty()) {
    kill(commands_.begin()->first);
  }
}

pid_t Tracer::start(int run, SpawnOptions options, const Tracing& how) {
  const Layout& layout = around_.paths.layout();
  const bool traced = why_tracing_is_forbidden().empty();
  if (!traced && !layout.mounted) {
    options.before_exec = confine_writes(layout);
  }
  const pid_t pid = traced ? spawn_traced(std::move(options), how.watched) : spawn(options);
  commands_[run] = pid;
  tracing_[run] = traced ? how : Tracing{};
  threads_[pid] = {.run = run};
  launch(pid, run);
  return pid;
}

bool Tracer::launch(pid_t thread, int run) {
  const Tracing& how = tracing_.at(run);
  listeners_.erase(thread);
  const std::string program = how.starts == Starts::kCold ? "" : Tracee{thread}.program();
  const auto launcher = std::ranges::find_if(around_.launchers, [&](const auto& one) { return one->knows(program); });
  const bool is_known = launcher != around_.launchers.end();
  if (Launcher::Listener listener =
          is_known && how.starts == Starts::kLearning ? (*launcher)->learn(thread) : nullptr) {
    listeners_[thread] = std::move(listener);
    warm_starts_.possible = true;
  }
  const bool is_asked = is_known && how.starts == Starts::kWarm;
  const std::optional<pid_t> process = is_asked ? (*launcher)->start(thread, how.variant) : std::nullopt;
  warm_starts_.made += process ? 1 : 0;
  if (process.value_or(thread) == thread) {
    resume(PTRACE_CONT, thread);
  } else if (const int error = take_up(*process); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot trace a fork of " + program);
  } else {
    threads_[*process] = {.run = run};
    tree_.add(thread, *process, false);
    stand_ins_.add(thread, *process);
  }
  return is_asked;
}

WarmStarts Tracer::take_warm_starts() {
  std::ranges::for_each(around_.launchers, [&](const auto& launcher) { launcher->report(warm_starts_); });
  return std::exchange(warm_starts_, {});
}

Stop Tracer::next() {
  const auto ready = std::ranges::find_if(backlog_, [&](const auto& stop) { return threads_.contains(stop.first); });
  if (ready != backlog_.end()) {
    const auto [thread, status] = *ready;
    backlog_.erase(ready);
    return on_status(thread, status);
  }
  int status = 0;
  const pid_t thread = Alarm::wait_for_child(status);
  if (thread < 0) {
    throw_errno("cannot wait for the pipeline");
  }
  if (thread > 0 && !threads_.contains(thread)) {
    backlog_.emplace_back(thread, status);
    return {};
  }
  return thread == 0 ? Stop{} : on_status(thread, status);
}

Stop Tracer::on_end(pid_t thread, int run, int status) {
  threads_.erase(thread);
  tree_.note_end(thread);
  listeners_.erase(thread);
  if (stand_ins_.is_fork(thread)) {
    await_reaping({thread});
  }
  stand_ins_.note_end(thread, status);
  return {.kind = commands_.at(run) == thread ? Stop::Kind::kExit : Stop::Kind::kGone,
          .run = run,
          .thread = thread,
          .result = shell_exit_code(status)};
}

Stop Tracer::on_status(pid_t thread, int status) {
  Thread& known = threads_.at(thread);
  const int run = known.run;
  if (!WIFSTOPPED(status)) {
    return on_end(thread, run, status);
  }
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  if (event == PTRACE_EVENT_SECCOMP) {
    return on_entry(thread, known);
  }
  if (signal == kSyscallStop) {
    return on_return(thread, known);
  }
  if (event == PTRACE_EVENT_STOP) {
    // SIGTRAP marks a new child's first stop, or the end of a stop by job control.
    resume(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, thread);
    return {};
  }
  if (event == PTRACE_EVENT_EXEC) {
    hide_vdso(thread);
    threads_.at(thread) = {.run = run};
    // A thread that execs takes its leader's id, and its own ends unreported.
    const pid_t former = event_message(thread);
    const bool replaces_leader = former != thread && threads_.erase(former) > 0;
    const Stop::Kind kind = launch(thread, run) ? Stop::Kind::kLaunched : Stop::Kind::kNothing;
    return {.kind = replaces_leader ? Stop::Kind::kGone : kind, .run = run, .thread = thread};
  }
  if (event != 0) {
    adopt(thread, run, event == PTRACE_EVENT_CLONE);
  } else if (signal == SIGSTOP && tracing_.at(run).lets_stopped_go) {
    resume(PTRACE_DETACH, thread, SIGSTOP);
    threads_.erase(thread);
    return {.kind = Stop::Kind::kStopped, .run = run, .thread = thread};
  }
  resume(PTRACE_CONT, thread, event == 0 ? signal : 0);
  return {};
}

void Tracer::adopt(pid_t parent, int run, bool is_thread) {
  if (const pid_t child = event_message(parent); child > 0) {
    threads_[child] = {.run = run};
    tree_.add(parent, child, is_thread);
    if (const auto listener = listeners_.find(parent); listener != listeners_.end()) {
      listeners_.emplace(child, listener->second);
    }
  }
}

Stop Tracer::on_entry(pid_t thread, Thread& known) {
  const std::optional<Registers> registers = Registers::of(thread);
  const Syscall* syscall = registers ? syscall_numbered(registers->number()) : nullptr;
  if (syscall == nullptr) {
    proceed(thread);
    return {};
  }
  known = {.run = known.run, .entry = *registers, .at_entry = true};
  const Family family = syscall->family;
  if (family == Family::kTime || family == Family::kTimeInMicroseconds || family == Family::kTimeInSeconds) {
    clock_readers_.insert(known.run);
    skip(thread, around_.clock.answer(*syscall, known.entry, Tracee{thread}));
    return {};
  }
  if (family == Family::kDeadline || family == Family::kTimer) {
    proceed(thread);
    return {};
  }
  Stop stop{.kind = Stop::Kind::kEntry, .run = known.run, .thread = thread, .call = decode(thread)};
  if (const auto listener = listeners_.find(thread); listener != listeners_.end()) {
    listener->second(stop.call,
                     family == Family::kOpen ? Tracee{thread}.text(known.entry.argument(syscall->file.path)) : "");
  }
  if (family == Family::kSignal && stop.call.kind != Call::Kind::kRefused) {
    stand_ins_.pass_on(target_of_signal(*syscall, known.entry, Tracee{thread}), known.entry.integer(syscall->flags));
  }
  return stop;
}

Call Tracer::decode(pid_t thread) {
  Thread& known = threads_.at(thread);
  const Syscall& syscall = *syscall_numbered(known.entry.number());
  const Tracee tracee{thread};
  if (syscall.family == Family::kSignal) {
    return decode_signal(syscall, known.entry, tracee, all_threads());
  }
  if (syscall.family == Family::kKernelObject) {
    return around_.kernel_objects.decode(syscall, known.entry, tracee);
  }
  std::optional<Call> call =
      around_.network.decode(syscall, known.entry, tracee, around_.paths, [&] { return all_threads(); });
  if (!call) {
    call = decode_file_call(syscall, known.entry, tracee, around_.paths);
  }
  if (const std::string& hosts = around_.network.hosts_file();
      !hosts.empty() && syscall.family == Family::kOpen && call->kind == Call::Kind::kUnseen &&
      tracee.text(known.entry.argument(syscall.file.path)) == "/etc/hosts") {
    call->substitute = {syscall.file.path, hosts + '\0'};
  }
  known.substitute = call->substitute;
  known.corrects = (syscall.family == Family::kStat || syscall.family == Family::kStatx) &&
                   (!call->real.empty() || call->of_nameless);
  return std::move(*call);
}

Stop Tracer::on_return(pid_t thread, Thread& known) {
  std::optional<Registers> registers = Registers::of(thread);
  if (!registers) {
    return {};
  }
  const Syscall& syscall = *syscall_numbered(known.entry.number());
  if (std::exchange(known.altered, false)) {
    const int argument =
        !known.substitute.bytes.empty() ? known.substitute.argument : (syscall.buffer == kNone ? 1 : syscall.buffer);
    registers->set_argument(argument, known.entry.argument(argument));
    registers->apply(thread);
  }
  if (known.corrects && registers->result() == 0) {
    around_.identities.correct(syscall.family, Tracee{thread}, known.entry.argument(syscall.buffer),
                               around_.clock.ahead.count());
  }
  if (!known.reports) {
    proceed(thread);
    return {};
  }
  return {.kind = Stop::Kind::kReturn, .run = known.run, .thread = thread, .result = registers->result()};
}

void Tracer::substitute(pid_t thread, Thread& known) {
  const std::string& bytes = known.substitute.bytes;
  const std::uint64_t copy = known.entry.scratch_for(bytes.size());
  Registers registers = known.entry;
  known.altered = Tracee{thread}.put_bytes(copy, bytes.data(), bytes.size());
  known.altered ? registers.set_argument(known.substitute.argument, copy) : registers.skip(-EFAULT);
  registers.apply(thread);
}

void Tracer::proceed(pid_t thread) {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) {
    return;
  }
  Thread& known = found->second;
  const bool enters = std::exchange(known.at_entry, false);
  if (const Syscall* syscall = enters ? syscall_numbered(known.entry.number()) : nullptr;
      syscall != nullptr && has_deadline(*syscall, known.entry)) {
    Registers registers = known.entry;
    known.altered = around_.clock.translate_deadline(*syscall, registers, Tracee{thread});
    registers.apply(thread);
  }
  if (enters && !known.substitute.bytes.empty()) {
    substitute(thread, known);
  }
  resume(enters && (known.altered || known.corrects) ? PTRACE_SYSCALL : PTRACE_CONT, thread);
}

void Tracer::follow(pid_t thread, bool without_waiting) {
  Thread& known = threads_.at(thread);
  const Syscall& syscall = *syscall_numbered(known.entry.number());
  known.at_entry = false;
  known.reports = true;
  Registers registers = known.entry;
  if (syscall.syncs()) {
    // Nothing here has to survive a real power cut.
    registers.skip(0);
    registers.apply(thread);
  } else if (without_waiting) {
    const int request = registers.integer(1);
    const int fcntl_request = request == F_SETLKW ? F_SETLK : F_OFD_SETLK;
    registers.set_argument(1, syscall.family == Family::kFlock ? request | LOCK_NB : fcntl_request);
    registers.apply(thread);
    known.altered = true;
  }
  resume(PTRACE_SYSCALL, thread);
}

void Tracer::skip(pid_t thread, long result) {
  Registers registers = threads_.at(thread).entry;
  registers.skip(result);
  registers.apply(thread);
  threads_.at(thread).at_entry = false;
  proceed(thread);
}

void Tracer::rewind(pid_t thread) {
  Registers registers = threads_.at(thread).entry;
  registers.rewind();
  registers.apply(thread);
  threads_.at(thread).at_entry = false;
  proceed(thread);
}

void Tracer::signal(int run, int signal) const {
  stand_ins_.pass_on(-commands_.at(run), signal);
  ::kill(-commands_.at(run), signal);
}

void Tracer::kill(int run) {
  signal(run, SIGKILL);
  const auto is_its = [&](const auto& thread) { return thread.second.run == run; };
  std::vector<pid_t> victims = all_threads();
  std::erase_if(victims, [&](pid_t thread) { return threads_.at(thread).run != run; });
  const bool is_last = commands_.size() == 1;
  std::ranges::for_each(victims, [](pid_t thread) { ::kill(thread, SIGKILL); });
  const auto settle = [&](pid_t thread, int status) {
    const auto known = threads_.find(thread);
    if (known == threads_.end() ? !is_last : known->second.run != run) {
      backlog_.emplace_back(thread, status);
    } else if (WIFSTOPPED(status)) {
      ::kill(thread, SIGKILL);
    } else {
      threads_.erase(thread);
      stand_ins_.note_end(thread, status);
    }
  };
  for (const auto& [thread, status] : std::exchange(backlog_, {})) {
    settle(thread, status);
  }
  // The last run also takes with it any child whose parent was killed before it could tell us.
  while (is_last || std::ranges::any_of(threads_, is_its)) {
    int status = 0;
    const pid_t thread = TEMP_FAILURE_RETRY(::waitpid(-1, &status, __WALL | __WNOTHREAD));
    if (thread < 0) {
      break;
    }
    settle(thread, status);
  }
  std::erase_if(threads_, is_its);
  commands_.erase(run);
  await_reaping(victims);
}

std::vector<pid_t> Tracer::all_threads() const {
  std::vector<pid_t> threads;
  std::ranges::transform(threads_, std::back_inserter(threads), [](const auto& thread) { return thread.first; });
  return threads;
}

std::vector<pid_t> Tracer::threads_of(int run) const {
  std::vector<pid_t> threads;
  for (const auto& [thread, known] : threads_) {
    if (known.run == run && !stand_ins_.contains(thread)) {
      threads.push_back(thread);
    }
  }
  return threads;
}

}  // namespace samesink
