// The machine as the gate's `Stores`: it follows each effect, to know what has changed.

#include <fmt/core.h>

#include <algorithm>

#include "harness/engine/oracles/oracle.h"
#include "harness/machine/linux_machine.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

/// Whether a reader of the sink could see something new after it.
bool may_show(const Effect& effect, const SinkType& sink) {
  if (effect.op == Op::kRequest) {
    return effect.commits || (sink.traits().shows_uncommitted && effect.may_change_server());
  }
  return effect.database.empty() ? effect.changes_file() && effect.op != Op::kSync : effect.commits;
}

}  // namespace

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

}  // namespace samesink
