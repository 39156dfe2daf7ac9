#include "harness/trial/lane.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "adapters/os/log.h"
#include "harness/machine/environment.h"
#include "harness/machine/tracer/isolation.h"
#include "harness/machine/tracer/tracer.h"
#include "harness/trial/failure.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

Layout layout_for(const Setting& setting, std::size_t number) {
  const fs::path root = setting.scratch.path() / std::to_string(number);
  fs::create_directory(root);
  fs::permissions(root, fs::perms::owner_all);
  return {.root = root,
          .scratch = setting.scratch.path(),
          .project = setting.spec.project,
          .mounted = setting.spec.workspace.mount,
          .shared = setting.project.shared(),
          .writable = setting.spec.workspace.writable};
}

}  // namespace

Lane::Lane(Setting& setting, std::size_t number)
    : setting_(setting),
      spec_(setting.spec),
      paths_(layout_for(setting, number)),
      network_(spec_.workspace.connect),
      workspace_(setting.project, paths_),
      courier_(spec_, layout(), workspace_, sinks_),
      fingerprinter_(layout().work(), layout().root + "-recovery", spec_.sinks, sinks_),
      source_columns_(source_columns(spec_, *setting.data)) {
  if (layout().mounted) {
    require_mounts(layout());
  }
  open_sinks(layout().root + "-sinks");
  environment_ = pipeline_environment(spec_, layout(), sinks_);
  set_up();
  start_ = capture(false, Blob::Keep::kAlways);
}

void Lane::open_sinks(const fs::path& folder) {
  for (const auto& type : spec_.sinks) {
    const fs::path own = folder / std::to_string(sinks_.size());
    fs::create_directories(own);
    fs::permissions(folder, fs::perms::owner_all);
    sinks_.push_back(
        type->open({layout().work(), own, &desk_, [this](const Command& command) { return run_untraced(command); },
                    [this](const fs::path& path) {
                      return paths_.resolve(Tracee{::getpid()}, AT_FDCWD, layout().seen(path), true);
                    },
                    [this](const fs::path& path) { return workspace_.writable(path, true); }}));
    empty_servers_.push_back(spec_.any_sink(&SinkType::Traits::external) ? sinks_.back()->capture(false) : nullptr);
    if (sinks_.back()->port() != 0) {
      network_.add_sink(sinks_.back()->port());
    }
    std::ranges::copy_if(sinks_.back()->secrets(), std::back_inserter(secrets_),
                         [](const auto& text) { return !text.empty(); });
  }
}

void Lane::set_up() {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    if (spec_.sources[source].mode == SourceMode::kFiles &&
        fs::create_directories(paths_.writable(courier_.place_of(source), true))) {
      workspace_.note_anything();
    }
  }
  std::ranges::for_each(sinks_, &Sink::reset);
  if (const std::optional<Command>& setup = spec_.pipeline.setup) {
    const Performance performance = attempt({{.command = &*setup}}, {});
    if (!succeeded(performance.endings[0])) {
      throw failure_of("setup", *setup, performance, spec_);
    }
  }
}

StatePtr Lane::capture(bool mid_run) { return capture(mid_run, Blob::Keep::kIfThereIsRoom); }

StatePtr Lane::capture(bool mid_run, Blob::Keep keep) {
  State state{.files = workspace_.capture(keep), .last_delivery = courier_.last_mtime};
  state.restorable = std::ranges::all_of(state.files, [](const auto& file) { return file.second->content.complete(); });
  Hasher hasher;
  hasher.add(fingerprinter_.of(state.files, setting_.sensitivities));
  for (std::size_t index = 0; index < sinks_.size(); ++index) {
    const auto& server = state.servers.emplace_back(sinks_[index]->capture(mid_run));
    if (server) {
      hasher.add(server->digest);
      state.restorable = state.restorable && server->restorable;
    } else if (spec_.sinks[index]->traits().server) {
      return nullptr;
    }
  }
  state.fingerprint = hasher.digest();
  auto captured = std::make_shared<const State>(std::move(state));
  present_ = mid_run ? nullptr : captured;
  return captured;
}

void Lane::restore(const StatePtr& state) {
  if (is_at(state)) {
    return;
  }
  const StatePtr known = std::exchange(present_, nullptr);
  courier_.last_mtime = state->last_delivery;
  if (spec_.any_sink(&SinkType::Traits::external)) {
    // Its `setup` must run again, so everything else goes back to before that too.
    require(state == start_, "a store outside the workspace only returns to the start");
    workspace_.restore({});
    for (std::size_t index = 0; index < sinks_.size(); ++index) {
      if (empty_servers_[index]) {
        sinks_[index]->restore(*empty_servers_[index]);
      }
    }
    set_up();
  } else {
    workspace_.restore(state->files);
    for (std::size_t index = 0; index < sinks_.size(); ++index) {
      const auto& server = state->servers[index];
      if (server && !(known && known->servers[index]->digest == server->digest)) {
        sinks_[index]->restore(*server);
      }
    }
  }
  present_ = state;
}

bool Lane::deliver(const Delivery& delivery, bool paced) {
  present_ = nullptr;
  return courier_.deliver(delivery, paced || std::ranges::any_of(spec_.sources, &SourceSpec::pace));
}

void Lane::evict() {
  present_ = nullptr;
  std::ranges::for_each(sinks_, &Sink::evict);
}

void Lane::describe(Effect& effect) {
  for (std::size_t index = 0; index < sinks_.size(); ++index) {
    const SinkType& type = *spec_.sinks[index];
    if (type.owns(effect.path) || (!effect.target.empty() && type.owns(effect.target))) {
      effect.sink = type.spec().name;
      sinks_[index]->describe(effect);
      return;
    }
  }
}

Performance Lane::attempt(const std::vector<Cue>& cues, const std::vector<Policy*>& policies) {
  const PipelineSpec& pipeline = spec_.pipeline;
  std::vector<Launch> launches;
  for (const Cue& cue : cues) {
    Launch launch{
        .process = options_for(*cue.command), .input = cue.input, .timeout = pipeline.timeout, .grace = pipeline.grace};
    for (const auto& [name, value] : cue.variables) {
      launch.process.environment[name] = value;
    }
    if (cue.a_day_later) {
      shift_clock(launch.process.environment);
    }
    launch.until_idle = cue.command == &pipeline.run ? pipeline.until_idle : std::nullopt;
    setting_.runs += cue.command == &pipeline.run ? 1 : 0;
    launches.push_back(std::move(launch));
  }
  present_ = nullptr;
  const Venue venue{paths_, network_, workspace_, desk_, [this](Effect& effect) { describe(effect); }};
  Performance performance = perform(venue, launches, policies);
  workspace_.forget_mappings();
  for (Event& event : performance.events) {
    const Recovery* recovery = recovery_for(event.effect);
    event.effect.internal = recovery != nullptr && recovery->is_internal(event.effect);
  }
  if (!why_tracing_is_forbidden().empty()) {
    workspace_.note_anything();
  }
  std::ranges::for_each(sinks_, &Sink::quiesce);
  desk_.forget_connections();
  setting_.scratch.require_room();
  setting_.note_refusals(performance.refusals);
  std::ranges::for_each(performance.endings, [&](Ending& ending) { mask(ending.output); });
  log::debug("`{}`: {}", cues[0].command->text, describe_ending(performance.endings[0], pipeline));
  return performance;
}

bool Lane::succeeded(const Ending& ending) const {
  return ending.kind == Ending::Kind::kIdle || (ending.kind == Ending::Kind::kExited &&
                                                std::ranges::count(spec_.pipeline.ok_exit_codes, ending.exit_code) > 0);
}

Observation Lane::observe() {
  return samesink::observe(spec_, source_columns_, sinks_,
                           [this](const Command& command) { return run_untraced(command); });
}

Recovery* Lane::recovery_for(const Effect& effect) const {
  return effect.sink.empty() || effect.op == Op::kRequest ? nullptr : sinks_[spec_.sink_index(effect.sink)]->recovery();
}

SpawnOptions Lane::options_for(const Command& command) const {
  return {.argv = command.argv,
          .environment = environment_,
          .directory = layout().work(),
          .before_exec = layout().mounted ? mount_workspace(layout()) : nullptr,
          .changes_identity = layout().mounted};
}

ProgramResult Lane::run_untraced(const Command& command) {
  present_ = nullptr;
  workspace_.note_anything();
  ProgramResult result = run_program(
      options_for(command), std::max(spec_.pipeline.timeout, std::chrono::milliseconds(std::chrono::minutes(1))));
  std::ranges::for_each(sinks_, &Sink::quiesce);
  mask(result.errors);
  mask(result.output);
  return result;
}

void Lane::mask(std::string& text) const {
  constexpr std::string_view kMask = "***";
  for (const std::string& secret : secrets_) {
    for (std::size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + kMask.size())) {
      text.replace(at, secret.size(), kMask);
    }
  }
}

}  // namespace samesink
