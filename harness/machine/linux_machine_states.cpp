// How the machine captures its state, and goes back to one.

#include <algorithm>
#include <iterator>

#include "adapters/base/error.h"
#include "harness/machine/linux_machine.h"

namespace samesink {
namespace {

StatePart part_for(const Webhooks::Queue& unacknowledged) {
  Hasher hasher;
  for (const Webhooks::Hook& hook : unacknowledged) {
    hasher.add(hook.url->port).add(hook.url->target).add(hook.body);
  }
  return {"webhooks", hasher.digest()};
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
  require(state || start_, "the start was captured, or else what `setup` began with");
  const auto& stored = dynamic_cast<const Stored&>(state ? *state : *start_);
  // Time goes on from where the state left it, but never falls behind what is not restored with it.
  const std::chrono::nanoseconds ahead(stored.time - real_time());
  const bool rewinds = limits_.unmoved_clock.empty() && spec_.workspace.writable.empty();
  set_clock(rewinds ? ahead : std::max(ahead, std::chrono::nanoseconds{}));
  set_up_at_ = state || rewinds ? set_up_at_ : around_.clock.now();
  leaps_ = stored.leaps;
  recent_variants_ = stored.recent_variants;
  deliveries_.latest = stored.latest_delivery;
  workspace_.restore(stored.files);
  server_states_.restore(stored.servers);
}

bool LinuxMachine::memory_is_full() const { return Blob::memory_is_full() || ServerStates::memory_is_full(); }

}  // namespace samesink
