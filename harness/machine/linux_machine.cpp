#include "harness/machine/linux_machine.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "harness/engine/clean_run.h"
#include "harness/machine/environment.h"
#include "harness/machine/launchers/registry.h"
#include "harness/machine/line_marks.h"
#include "harness/machine/tracer/isolation.h"
#include "harness/machine/tracer/redirected.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;
using std::chrono::nanoseconds;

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

StatePart part_for(const Webhooks::Queue& unacknowledged) {
  Hasher hasher;
  for (const Webhooks::Hook& hook : unacknowledged) {
    hasher.add(hook.url->port).add(hook.url->target).add(hook.body);
  }
  return {"webhooks", hasher.digest()};
}

std::int64_t real_time() { return PipelineClock{}.now(); }

/// Whether a reader of the sink could see something new after it.
bool may_show(const Effect& effect, const SinkType& sink) {
  if (effect.op == Op::kRequest) {
    return effect.commits || (sink.traits().shows_uncommitted && effect.may_change_server());
  }
  return effect.database.empty() ? effect.changes_file() && effect.op != Op::kSync : effect.commits;
}

}  // namespace

struct LinuxMachine::Stored : State {
  Image files;
  ServerStates::States servers;
  std::int64_t time = 0;
  std::int64_t latest_delivery = 0;
  Webhooks::Queue webhooks;
  decltype(leaps_) leaps;
  decltype(recent_variants_) recent_variants{};
};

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

Reply LinuxMachine::perform(const Action& action) {
  try {
    return with_seen(std::visit([this](const auto& own) { return act(own); }, action));
  } catch (...) {
    gate_.reset();
    throw;
  }
}

Reply LinuxMachine::with_seen(Reply reply) {
  if (!gate_) {
    return reply;
  }
  Seen seen = gate_->take_seen();
  seen.glimpses = std::exchange(glimpses_, {});
  if (swapped_) {
    std::swap(seen.endings[0], seen.endings[1]);
    std::ranges::for_each(seen.events, [](Event& event) { event.run = 1 - event.run; });
  }
  reply.seen.add(std::move(seen));
  for (Ending& ending : reply.seen.endings) {
    if (ending.kind != Ending::Kind::kNotStarted) {
      sinks_.mask(ending.output);
      log::debug("the run has ended: {}", describe_ending(ending, spec_.pipeline));
    }
  }
  if (!is_traced()) {
    reply.seen.uncaptured.insert("what only tracing would show");
    workspace_.note_anything();
  }
  if (gate_->is_over()) {
    clear_up();
  }
  return reply;
}

void LinuxMachine::clear_up() {
  gate_.reset();
  webhooks_.reset(webhooks_.queue());
  mappings_.forget();
  deliveries_.show(std::nullopt);
  std::ranges::for_each(sinks_.all(), &Sink::quiesce);
  requests_.forget_connections();
  file_parts_.note_anything();
  server_states_.note_anything();
  steps_ = {};
  check();
}

void LinuxMachine::start(int run, Launch launch) {
  if (!gate_) {
    growth_ = {};
    gate_.emplace(around_, requests_, static_cast<Stores&>(*this), service_);
  }
  gate_->add(run, std::move(launch));
}

Reply LinuxMachine::act(const Deliver& delivery) {
  file_parts_.note_anything();
  for (const SourceSpec& source : spec_.sources) {
    if (!source.into_sink.empty()) {
      server_states_.note(source.into_sink);
    }
  }
  Reply reply = deliveries_.deliver(delivery);
  if (spec_.pipeline.service && reply.done && delivery.part == Deliver::Part::kAccumulating) {
    service_.note_arrival(delivery);
  }
  return reply;
}

int LinuxMachine::next_variant() {
  do {
    variant_ = (variant_ + 1) % kVariants;
  } while (std::ranges::count(recent_variants_, variant_) > 0);
  recent_variants_ = {recent_variants_[1], variant_};
  return variant_;
}

Reply LinuxMachine::act(const Start& start) {
  const PipelineSpec& pipeline = spec_.pipeline;
  swapped_ = start.run == 0 ? pipeline.service && start.program == Program::kBeside : swapped_;
  const int run = in_gate(start.run);
  const bool is_service = pipeline.service && start.program == Program::kPipeline;
  steps_.at(run) = start.step;
  if (is_service && gate_ && gate_->is_alive(run)) {
    std::ignore = service_.begin(run, start, false);
    gate_->resume(run);
    return {};
  }
  // Only a watched run stops at every `open`, such as that of /etc/hosts.
  const bool watched = start.watched || !around_.network.hosts_file().empty();
  Launch launch{.timeout = pipeline.timeout,
                .grace = pipeline.grace,
                .tracing = {watched, start.watched ? Starts::kLearning : Starts::kCold},
                .is_service = is_service};
  if (start.warm) {
    launch.tracing = {watched, Starts::kWarm, next_variant()};
  }
  launch.process = options_for(pipeline.command(start.program),
                               start.program == Program::kSettle ? nullptr : start.scenario, start.step);
  if (is_service) {
    launch.input = service_.begin(run, start, true);
  } else if (start.program == Program::kPipeline) {
    launch.input = deliveries_.standard_input(start.step);
    launch.until_idle = pipeline.until_idle;
  }
  launch.process.environment["SAMESINK_ATTEMPT"] = std::to_string(start.attempt);
  if (start.marks_lines) {
    add_line_marks(layout(), launch.process.environment);
  }
  keeps_unsynced_ = start.keeps_unsynced;
  this->start(run, std::move(launch));
  return {};
}

Reply LinuxMachine::act(const Advance& advance) {
  std::optional<Effect> at =
      gate_ ? gate_->advance({in_gate(advance.run), advance.until, advance.counts, advance.until_stalled})
            : std::nullopt;
  return {.done = at || !advance.until, .at = std::move(at)};
}

Reply LinuxMachine::act(const Answer& answer) {
  switch (answer.kind) {
    case Answer::Kind::kFail:
      // A batch that fails in part is applied in part.
      server_states_.note_anything();
      gate_.value().fail(answer.code);
      break;
    case Answer::Kind::kTear:
      gate_.value().tear();
      break;
    case Answer::Kind::kRefuse:
      gate_.value().refuse();
      break;
    case Answer::Kind::kHold:
      gate_.value().hold();
      break;
    case Answer::Kind::kDefer:
      gate_.value().defer(answer.code);
      break;
    case Answer::Kind::kRelease:
      // The run may have ended without waiting for it.
      gate_ ? gate_->release_held() : void();
      break;
  }
  return {};
}

Reply LinuxMachine::act(Signal signal) {
  if (gate_) {
    gate_->signal(signal);
  }
  return {};
}

Reply LinuxMachine::act(const StopService& stop) {
  swapped_ = false;
  if (gate_ && gate_->is_alive(stop.run)) {
    gate_->stop(stop.run);
  }
  return {};
}

Reply LinuxMachine::act(const Elapse& elapse) {
  const bool is_leap = elapse.time >= std::chrono::hours(1);
  const bool paced = !is_leap && std::ranges::any_of(spec_.sources, &SourceSpec::pace);
  if (!limits_.unmoved_clock.empty() && (elapse.even_unmoved || paced)) {
    pause_for(elapse.time);
    return {};
  }
  if (is_leap) {
    leaps_.emplace_back(around_.clock.now(), elapse.time);
  }
  set_clock(around_.clock.ahead + elapse.time);
  if (spec_.any_sink(&SinkType::Traits::cloud)) {
    // Messages come out of hiding.
    server_states_.note_anything();
  }
  return {};
}

Reply LinuxMachine::act(Disturb disturbance) {
  file_parts_.note_anything();
  server_states_.note_anything();
  switch (disturbance) {
    case Disturb::kEvict:
      std::ranges::for_each(sinks_.all(), &Sink::evict);
      break;
    case Disturb::kRebalance:
      std::ranges::for_each(sinks_.all(), &Sink::rebalance);
      break;
    case Disturb::kCommit:
      std::ranges::for_each(sinks_.all(), &Sink::commit_delivery);
      break;
    case Disturb::kLoseUnsynced:
      unsynced_.cut_power();
      break;
    case Disturb::kRenameLogs:
    case Disturb::kTruncateLogs:
      deliveries_.rotate_logs(disturbance == Disturb::kTruncateLogs);
      break;
    case Disturb::kBackUp:
      backup_.take();
      break;
    case Disturb::kRewind:
      backup_.put_back();
      break;
  }
  return {};
}

Reply LinuxMachine::act(const Garble& garble) {
  for (const std::string& name : garble.files) {
    const std::string path = layout().path_of(name);
    const std::optional<struct stat> status = link_status(path);
    const std::string real = around_.paths.resolve_own(path, false);
    if (real == path && is_within(path, layout().root) && (!status || S_ISREG(status->st_mode)) &&
        ::access((status ? path : folder_of(path)).c_str(), W_OK) == 0 && fs::is_directory(folder_of(path))) {
      write_file(dates_.writable(path, false), "\x01 garbled\n");
    }
  }
  dates_.date_own_writes();
  return {};
}

void LinuxMachine::check() {
  servers_.scratch.require_room();
  std::ranges::for_each(sinks_.all(), &Sink::require_alive);
}

void LinuxMachine::describe_file(Effect& effect) {
  sinks_.describe(effect);
  if (effect.sink.empty()) {
    other_databases_.describe(effect);
  }
}

void LinuxMachine::describe(Call& call) {
  Effect& effect = call.effect;
  effect.in_group = std::ranges::any_of(sinks_.all(), &Sink::has_members);
  if (call.real.empty()) {
    return;
  }
  describe_file(effect);
  effect.is_unheard_of =
      effect.files.empty() && !ever_made_.contains(effect.path) && !link_status(layout().path_of(effect.path));
}

void LinuxMachine::set_clock(nanoseconds ahead) {
  if (is_traced()) {
    around_.clock.ahead = ahead;
    // One that cannot be moved is in `limits_`.
    std::ranges::for_each(sinks_.all(), [&](const auto& sink) { std::ignore = sink->set_clock(ahead); });
  }
}

void LinuxMachine::expect(const Call& call) {
  if (call.dirties) {
    workspace_.note(call);
  }
  if (call.maps) {
    Effect effect = call.effect;
    describe_file(effect);
    mappings_.add(call.real, !effect.database.empty() && effect.database != effect.path);
  }
}

void LinuxMachine::before(const Call& call) {
  if (keeps_unsynced_) {
    unsynced_.before(call);
  }
}

std::shared_ptr<const Reading> LinuxMachine::glimpse() {
  return last_glimpse_ = spec_.has_readers() ? sinks_.glimpse(servers_.records) : nullptr;
}

std::optional<nanoseconds> LinuxMachine::hidden_for() {
  std::optional<nanoseconds> longest;
  std::ranges::for_each(sinks_.all(), [&](const auto& sink) { longest = std::max(longest, sink->hidden_for()); });
  return longest;
}

void LinuxMachine::look_as_reader(const Effect& effect) {
  // `setup` has no readers.
  if (effect.sink.empty() || !spec_.has_readers() || (!steps_[0] && !steps_[1]) ||
      !may_show(effect, spec_.sink(effect.sink))) {
    return;
  }
  const std::shared_ptr<const Reading> before = last_glimpse_;
  if (const std::shared_ptr<const Reading> now = glimpse();
      now &&
      (!before || !compare(before, now).empty() || now->broken_assertions.size() != before->broken_assertions.size())) {
    glimpses_.push_back({fmt::format("after `{}`", effect.label), now});
  }
}

void LinuxMachine::after(const Call& done) {
  const Effect& effect = done.effect;
  expect(done);
  if (effect.may_change_server() && !effect.sink.empty()) {
    server_states_.note(effect.sink);
  }
  if (effect.op == Op::kRequest && !effect.sink.empty() && spec_.sink(effect.sink).traits().changes_files) {
    workspace_.note_anything();
    file_parts_.note_anything();
  }
  look_as_reader(effect);
  if (effect.acknowledges) {
    webhooks_.read_replies();
  }
  if (!effect.changes_file()) {
    return;
  }
  if (effect.op == Op::kLink) {
    around_.paths.note_link(done.resulting_real());
  }
  if (effect.changes_names()) {
    ever_made_.insert(effect.resulting_path());
  }
  dates_.note(done);
  mappings_.note(done);
  file_parts_.note(effect);
  growth_.note(done);
  if (keeps_unsynced_) {
    unsynced_.after(done);
  }
}

std::shared_ptr<const LinuxMachine::Stored> LinuxMachine::store(Blob::Keep keep) {
  const bool is_uncaptured = before_setup_ || around_.kernel_objects.any();
  std::optional<ServerStates::States> servers = is_uncaptured || (gate_ && gate_->has_events_under_way())
                                                    ? std::nullopt
                                                    : server_states_.capture(gate_.has_value());
  if (!servers) {
    return nullptr;
  }
  mappings_.note_all();
  const auto stored = std::make_shared<Stored>();
  stored->files = workspace_.capture(keep);
  stored->servers = std::move(*servers);
  stored->time = around_.clock.now();
  stored->latest_delivery = deliveries_.latest;
  stored->webhooks = webhooks_.queue();
  stored->leaps = leaps_;
  stored->recent_variants = recent_variants_;
  stored->restorable = workspace_.is_restorable() && std::ranges::all_of(stored->servers, [](const auto& server) {
                         return !server || server->restorable;
                       });
  return stored;
}

std::optional<Capture> LinuxMachine::capture(When when) {
  try {
    const std::function<void()> make_whole = when == When::kDuring ? gate_.value().tear() : [] {};
    std::optional<Capture> capture;
    if (const std::shared_ptr<const Stored> stored = store(Blob::Keep::kIfThereIsRoom)) {
      capture = {stored, file_parts_.changes(began_, std::max(stored->time + kSecond / 1000, stored->latest_delivery),
                                             when == When::kDuring)};
      std::ranges::move(server_states_.parts_of(stored->servers), std::back_inserter(capture->changes));
      capture->changes.push_back(part_for(stored->webhooks));
      // Files that were written before the latest leap are a day old.
      capture->changes.push_back(leaps_.empty()
                                     ? StatePart{"clock"}
                                     : StatePart{"clock", Hasher().add(leaps_.size()).digest(), leaps_.back().first});
    }
    make_whole();
    return capture;
  } catch (...) {
    gate_.reset();
    throw;
  }
}

void LinuxMachine::restore(const StatePtr& state) {
  require(!gate_ || spec_.pipeline.service, "no run is alive when a state is restored");
  if (gate_) {
    clear_up();
  }
  webhooks_.reset(state ? dynamic_cast<const Stored&>(*state).webhooks : Webhooks::Queue{});
  around_.kernel_objects.remove_all();
  unsynced_.forget_all();
  deliveries_.forget_aside();
  file_parts_.note_anything();
  dates_.forget();
  if (before_setup_) {
    set_clock({});
    leaps_.clear();
    deliveries_.latest = 0;
    workspace_.restore({});
    server_states_.restore(*before_setup_);
    set_up();
    return;
  }
  const auto& stored = dynamic_cast<const Stored&>(state ? *state : *start_);
  // Time goes on from where the state left it, but never falls behind what is not restored with it.
  const nanoseconds ahead(stored.time - real_time());
  const bool rewinds = limits_.unmoved_clock.empty() && spec_.workspace.writable.empty();
  set_clock(rewinds ? ahead : std::max(ahead, nanoseconds{}));
  set_up_at_ = state || rewinds ? set_up_at_ : around_.clock.now();
  leaps_ = stored.leaps;
  recent_variants_ = stored.recent_variants;
  deliveries_.latest = stored.latest_delivery;
  workspace_.restore(stored.files);
  server_states_.restore(stored.servers);
}

Reading LinuxMachine::read() {
  const nanoseconds time(around_.clock.now() - set_up_at_);
  Reading reading = sinks_.read(servers_.records);
  reading.time = time;
  return reading;
}

bool LinuxMachine::memory_is_full() const { return Blob::memory_is_full() || ServerStates::memory_is_full(); }

}  // namespace samesink
