// How the machine performs each action.

#include <unistd.h>

#include <algorithm>

#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "harness/machine/line_marks.h"
#include "harness/machine/linux_machine.h"
#include "harness/machine/tracer/links.h"

namespace samesink {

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

void LinuxMachine::set_clock(std::chrono::nanoseconds ahead) {
  if (is_traced()) {
    around_.clock.ahead = ahead;
    // One that cannot be moved is in `limits_`.
    std::ranges::for_each(sinks_.all(), [&](const auto& sink) { std::ignore = sink->set_clock(ahead); });
  }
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
        ::access((status ? path : folder_of(path)).c_str(), W_OK) == 0 &&
        std::filesystem::is_directory(folder_of(path))) {
      write_file(dates_.writable(path, false), "\x01 garbled\n");
    }
  }
  dates_.date_own_writes();
  return {};
}

}  // namespace samesink
