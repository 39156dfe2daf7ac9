#include "harness/machine/launchers/fork_server.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <ranges>
#include <sstream>

#include "adapters/os/files.h"
#include "adapters/os/log.h"
#include "harness/machine/tracer/isolation.h"
#include "harness/machine/tracer/links.h"

asm(".pushsection .rodata\n"
    "samesink_fork_server: .incbin \"" SAMESINK_FORK_SERVER
    "\"\n"
    ".byte 0\n"
    ".popsection");

namespace samesink {

[[gnu::visibility("hidden")]] extern const char kForkServer[] asm("samesink_fork_server");

namespace {

namespace fs = std::filesystem;

int refusal_signal() { return SIGRTMIN + 7; }

UniqueFd open_process(pid_t process) { return UniqueFd(static_cast<int>(::syscall(SYS_pidfd_open, process, 0))); }

void signal_process(const UniqueFd& process, int signal) {
  ::syscall(SYS_pidfd_send_signal, process.get(), signal, nullptr, 0);
}

mode_t type_at(const std::string& path) {
  const std::optional<struct stat> status = link_status(path);
  return status ? status->st_mode & S_IFMT : 0;
}

SpawnOptions server_options(const PythonStart& start, const Layout& layout) {
  const fs::path folder = layout.root + "-python";
  if (fs::create_directory(folder)) {
    write_file(folder / "sitecustomize.py", kForkServer);
  }
  SpawnOptions options{.argv = start.head,
                       .program = start.program,
                       .environment = start.environment,
                       .directory = layout.real(start.folder),
                       .before_exec = layout.mounted ? mount_workspace(layout) : nullptr,
                       .changes_identity = layout.mounted};
  options.argv.insert(options.argv.end(), start.arguments.begin(), start.arguments.end());
  std::string& path = options.environment["PYTHONPATH"];
  path = folder.string() + (path.empty() ? "" : ":" + path);
  return options;
}

/// Changes what `ps` shows, if there is room. A pipeline that looks for its own command line must find only itself.
bool show_command_line(pid_t process, std::string text) {
  constexpr int kFieldsBeforeArguments = 45;  // From the state on; see proc(5).
  const std::string status = try_read_file(fmt::format("/proc/{}/stat", process)).value_or("");
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string passed;
  for (int field = 0; field < kFieldsBeforeArguments; ++field) {
    fields >> passed;
  }
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  if (!(fields >> first >> end) || text.size() >= end - first) {
    return false;
  }
  text.resize(end - first);
  return Tracee{process}.put_bytes(first, text.data(), text.size());
}

}  // namespace

ForkServer::ForkServer(const PythonStart& start, const Paths& paths, std::chrono::nanoseconds ahead,
                       std::chrono::milliseconds timeout)
    : start_(start), timeout_(timeout), around_{paths, Network({}), {ahead}} {
  auto [ours, theirs] = Channel::pair();
  channel_.emplace(std::move(ours));
  std::promise<void> started;
  std::future<void> has_started = started.get_future();
  tracing_ = std::jthread([this, own_end = std::move(theirs), started = std::move(started)]() mutable {
    Tracer tracer(around_);
    try {
      const UniqueFd output = memory_file();
      SpawnOptions options = server_options(start_, around_.paths.layout());
      options.input = own_end.fd();
      options.output = output.get();
      pid_ = tracer.start(0, std::move(options), {.lets_stopped_go = true});
      process_ = open_process(pid_);
      if (!process_.valid()) {
        throw_errno("cannot open a process");
      }
      started.set_value();
    } catch (...) {
      started.set_exception(std::current_exception());
      return;
    }
    try {
      trace(tracer, own_end);
    } catch (const std::exception& error) {
      // The other end learns of it when the socket closes.
      log::info("a fork server has stopped: {}", error.what());
    }
  });
  has_started.get();
}

ForkServer::~ForkServer() { signal_process(process_, SIGKILL); }

void ForkServer::trace(Tracer& tracer, const Channel& own_end) {
  for (Stop stop = tracer.next(); stop.kind != Stop::Kind::kExit; stop = tracer.next()) {
    if (stop.kind == Stop::Kind::kStopped) {
      std::ignore = own_end.send({"forked", std::to_string(stop.thread)}, deadline());
    } else if (stop.kind == Stop::Kind::kEntry && allows(stop.call)) {
      tracer.proceed(stop.thread);
    } else if (stop.kind == Stop::Kind::kEntry) {
      const Call& call = stop.call;
      if (!call.real.empty() || !call.refusal.name.empty() || !call.uncaptured.empty()) {
        log::debug("an import is kept from `{}{}{}`", call.effect.label, call.refusal.name, call.uncaptured);
        signal_process(process_, refusal_signal());
      }
      tracer.skip(stop.thread, call.error != 0 ? -call.error : -EACCES);
    }
  }
}

bool ForkServer::allows(const Call& call) {
  if (call.kind == Call::Kind::kRefused || call.dirties || !call.uncaptured.empty()) {
    return false;
  }
  if (call.real.empty()) {
    return true;
  }
  const Op op = call.effect.op;
  if (!is_importing_ && (op == Op::kStat || op == Op::kList)) {
    on_path_.insert(op == Op::kList ? call.real : "");
    return true;
  }
  const mode_t type = type_at(call.real);
  const bool only_finds = op == Op::kList ? on_path_.contains(call.real) : op >= Op::kRead && !S_ISREG(type);
  if (const std::lock_guard lock(finding_); only_finds && !is_ready_) {
    found_[call.real] = type;
  }
  return only_finds;
}

Channel::Deadline ForkServer::deadline() const {
  // Importing is slower here than in a run.
  return std::chrono::steady_clock::now() + std::max<std::chrono::milliseconds>(2 * timeout_, std::chrono::seconds(10));
}

Channel::Words ForkServer::receive(Channel::Deadline deadline) {
  Channel::Words words = channel_->receive(deadline);
  for (; words.size() == 2 && words[0] == "unsafe"; words = channel_->receive(deadline)) {
    news_.breach = words[1];
  }
  return words;
}

bool ForkServer::load(PythonCommand& command) {
  varying_ = command.varying;
  arguments_vary_ = command.arguments_vary;
  const Channel::Deadline until = deadline();
  const auto send = [&](const char* key, const auto& values) {
    return std::ranges::all_of(values, [&](const std::string& value) { return channel_->send({key, value}, until); });
  };
  if (send("folder", std::array{start_.folder}) && send("file", command.files) && send("certain", command.certain) &&
      send("varying", varying_) && send("arguments-vary", Channel::Words(arguments_vary_ ? 1 : 0, "yes")) &&
      send("blocked", command.blocked) && send("skipped", command.skipped) && channel_->send({"end"}, until) &&
      receive(until) == Channel::Words{"started"}) {
    show_command_line(pid_, "");
    is_importing_ = true;
    std::ignore = channel_->send({"import"}, until);
  }
  Channel::Words reply = receive(until);
  for (; reply.size() == 2; reply = receive(until)) {
    log::debug("{}: {}", reply[0], reply[1]);
    (reply[0] == "blocked" ? command.blocked : command.skipped).insert(reply[1]);
  }
  if (reply.empty()) {
    command.obstacle = news_.breach.empty() ? "the interpreter ends or hangs before its script" : news_.breach;
  }
  const std::lock_guard lock(finding_);
  is_ready_ = reply == Channel::Words{"ready"};
  return is_ready_;
}

bool ForkServer::is_busy() const { return latest_fork_ != 0 && ::kill(latest_fork_, 0) == 0; }

bool ForkServer::has_same_surroundings(const PythonStart& start) const {
  const auto is_fixed = [&](const auto& variable) { return !varying_.contains(variable.first); };
  return std::ranges::equal(start.environment | std::views::filter(is_fixed),
                            start_.environment | std::views::filter(is_fixed)) &&
         (arguments_vary_ || start.arguments == start_.arguments) &&
         std::ranges::all_of(found_, [](const auto& file) { return type_at(file.first) == file.second; });
}

std::optional<pid_t> ForkServer::fork(const PythonStart& start, pid_t thread) {
  if (!has_same_surroundings(start)) {
    return std::nullopt;
  }
  const UniqueFd process = open_process(thread);
  std::vector<UniqueFd> copies;
  std::vector<int> descriptors;
  Channel::Words request;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(fmt::format("/proc/{}/fd", thread), gone)) {
    request.push_back(entry.path().filename());
    const long copy = ::syscall(SYS_pidfd_getfd, process.get(), std::stoi(request.back()), 0);
    if (copy < 0) {
      news_.obstacle =
          fmt::format("pidfd_getfd is refused ({}); in Docker add --cap-add SYS_PTRACE", std::strerror(errno));
      return std::nullopt;
    }
    descriptors.push_back(copies.emplace_back(static_cast<int>(copy)).get());
  }
  const bool has_streams = request.size() >= 3 && request[2] == "2";
  for (const std::string& name : varying_) {
    const auto variable = start.environment.find(name);
    request.push_back(variable == start.environment.end() ? "" : name + "=" + variable->second);
  }
  request.insert(request.end(), start.arguments.begin(), start.arguments.end());
  if (!has_streams || !channel_->send(request, deadline(), descriptors)) {
    return std::nullopt;
  }
  const Channel::Words reply = receive(deadline());
  if (reply.size() != 2) {
    signal_process(process_, SIGKILL);
    return std::nullopt;
  }
  latest_fork_ = std::stoi(reply[1]);
  if (show_command_line(latest_fork_, join(Tracee{thread}.arguments(), {"\0", 1}))) {
    show_command_line(thread, "");
  }
  return latest_fork_;
}

void ForkServer::report(WarmStarts& seen) {
  std::ignore = receive({});
  seen.add(std::exchange(news_, {}));
}

}  // namespace samesink
