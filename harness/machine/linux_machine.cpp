#include "harness/machine/linux_machine.h"

#include <algorithm>

#include "harness/engine/clean_run.h"
#include "harness/machine/environment.h"
#include "harness/machine/launchers/registry.h"
#include "harness/machine/tracer/isolation.h"
#include "harness/machine/tracer/links.h"
#include "harness/machine/tracer/redirected.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

Layout layout_for(const Servers& servers, std::size_t number) {
  const fs::path root = servers.scratch.path() / std::to_string(number);
  fs::create_directory(root);
  fs::permissions(root, fs::perms::owner_all);
  return {.root = root,
          .scratch = servers.scratch.path(),
          .project = servers.spec.project,
          .mounted = servers.spec.workspace.mount,
          .shared = servers.project.shared(),
          .writable = servers.spec.workspace.writable};
}

}  // namespace

Note forbidden_tracing() {
  if (why_tracing_is_forbidden().empty()) {
    return {};
  }
  return {"tracing is forbidden here (" + why_tracing_is_forbidden() + ")",
          "allow ptrace: in Docker add --cap-add SYS_PTRACE; with Yama set kernel.yama.ptrace_scope to 1 or less;\n"
          "and do not run samesink under a debugger or strace"};
}

LinuxMachine::LinuxMachine(Servers& servers, std::size_t number)
    : servers_(servers),
      spec_(servers.spec),
      limits_{.untraced = forbidden_tracing(), .awaits_quiet = servers.spec.pipeline.service},
      // The kernel dates files by a clock that lags a little.
      began_(real_time() - kSecond / 10),
      around_{Paths(layout_for(servers, number)), Network(spec_.workspace.connect)},
      workspace_(servers.project, around_.paths, around_.identities),
      file_parts_(workspace_, layout(), layout().root + "-recovery") {
  if (spec_.pipeline.service && !is_traced()) {
    throw UserError("a service cannot be seen to go quiet: " + limits_.untraced.text, limits_.untraced.hint);
  }
  if (spec_.has_addresses() && !is_traced()) {
    throw UserError("connections to a sink's address would reach the real server: " + limits_.untraced.text,
                    limits_.untraced.hint);
  }
  if (layout().mounted) {
    require_mounts(layout());
  }
  around_.launchers = all_launchers({around_.paths, servers.python, spec_.pipeline.timeout});
  limits_.can_mark_lines = std::ranges::any_of(servers.project.originals(),
                                               [](const auto& original) { return original.first.ends_with(".py"); });
  open_sinks();
  environment_ = pipeline_environment(spec_, layout(), sinks_.all());
  const bool is_external = spec_.any_sink(&SinkType::Traits::external);
  // What `setup` does shows only once it has run.
  before_setup_ = is_external || spec_.pipeline.setup ? server_states_.capture(false) : std::nullopt;
  set_up();
  if (!is_external && !around_.kernel_objects.any()) {
    std::optional<ServerStates::States> before = std::exchange(before_setup_, std::nullopt);
    start_ = store(Blob::Keep::kAlways);
    before_setup_ = start_ ? std::nullopt : std::move(before);
  }
}

void LinuxMachine::open_sinks() {
  sinks_.open({layout().work(), layout().root + "-sinks", &requests_,
               [this](const Command& command) { return run_untraced(command); },
               [this](const fs::path& path) { return around_.paths.resolve_own(path, true); },
               [this](const fs::path& path) { return dates_.writable(path, true); },
               [this](const Command& command) { return options_for(command); }});
  for (std::size_t index = 0; index < spec_.sinks.size(); ++index) {
    Sink& sink = *sinks_.all()[index];
    const SinkType& type = *spec_.sinks[index];
    if (sink.port() != 0) {
      around_.network.add_sink(sink.port());
    }
    if (type.spec().address) {
      around_.network.redirect(*type.spec().address, sink.port());
    }
    if (type.traits().diverts) {
      around_.network.divert_to(sink);
    }
    if (sink.recovery() != nullptr) {
      file_parts_.add_database(*sink.recovery());
    }
    if (!sink.set_clock({}) || type.traits().external) {
      limits_.unmoved_clock = "the clock of sink " + type.spec().name;
    }
  }
  around_.network.write_hosts(layout().root + "-hosts");
  if (!spec_.workspace.connect.empty()) {
    limits_.unmoved_clock = "the clock of " + spec_.workspace.connect.front();
  }
  if (!is_traced()) {
    limits_.unmoved_clock = "the clock of an untraced run";
  }
  if (spec_.any_sink(&SinkType::Traits::external) || !spec_.workspace.connect.empty()) {
    limits_.why_serial = "the pipeline uses a store outside the workspace";
  }
}

void LinuxMachine::set_up() {
  const PipelineSpec& pipeline = spec_.pipeline;
  deliveries_.prepare();
  std::ranges::for_each(sinks_.all(), &Sink::reset);
  if (pipeline.setup) {
    keeps_unsynced_ = swapped_ = false;
    start(0, {.process = options_for(*pipeline.setup), .timeout = pipeline.timeout, .grace = pipeline.grace});
    Attempt attempt{perform(Advance{}).seen};
    if (!succeeded(attempt.endings[0], pipeline)) {
      throw CommandFails(kSetup, std::move(attempt));
    }
    const auto is_there = [](const std::string& path) { return link_status(path).has_value(); };
    if (!attempt.exclusive.empty() &&
        (around_.kernel_objects.any() || std::ranges::any_of(around_.paths.strays(), is_there))) {
      limits_.why_serial = "setup uses " + *attempt.exclusive.begin();
    }
  }
  set_up_at_ = around_.clock.now();
}

SpawnOptions LinuxMachine::options_for(const Command& command, const Scenario* scenario, std::size_t step) const {
  Environment environment = scenario != nullptr ? deliveries_.variables(*scenario, step) : Environment{};
  environment.insert(environment_.begin(), environment_.end());
  return {.argv = command.argv,
          .environment = std::move(environment),
          .directory = layout().work(),
          .before_exec = layout().mounted ? mount_workspace(layout()) : nullptr,
          .changes_identity = layout().mounted};
}

ProgramResult LinuxMachine::run_untraced(const Command& command) {
  workspace_.note_anything();
  file_parts_.note_anything();
  server_states_.note_anything();
  const auto timeout = std::max(spec_.pipeline.timeout, std::chrono::milliseconds(std::chrono::minutes(1)));
  ProgramResult result = spec_.has_addresses() ? run_redirected(around_, options_for(command), timeout)
                                               : run_program(options_for(command), timeout);
  std::ranges::for_each(sinks_.all(), &Sink::quiesce);
  sinks_.mask(result.errors);
  sinks_.mask(result.output);
  return result;
}

std::shared_ptr<const Reading> LinuxMachine::glimpse() {
  return last_glimpse_ = spec_.has_readers() ? sinks_.glimpse(servers_.records) : nullptr;
}

std::optional<std::chrono::nanoseconds> LinuxMachine::hidden_for() {
  std::optional<std::chrono::nanoseconds> longest;
  std::ranges::for_each(sinks_.all(), [&](const auto& sink) { longest = std::max(longest, sink->hidden_for()); });
  return longest;
}

Reading LinuxMachine::read() {
  const std::chrono::nanoseconds time(around_.clock.now() - set_up_at_);
  Reading reading = sinks_.read(servers_.records);
  reading.time = time;
  return reading;
}

}  // namespace samesink
