#include "harness/machine/server_states.h"

#include <atomic>

#include "adapters/os/log.h"

namespace samesink {
namespace {

std::atomic<std::size_t> server_bytes{0};

/// The same state, whose bytes count for as long as it is held.
std::shared_ptr<const SinkState> counted(std::shared_ptr<const SinkState> state) {
  const SinkState* const held = state.get();
  server_bytes += held->bytes;
  return {held, [state = std::move(state)](const SinkState* /*held*/) { server_bytes -= state->bytes; }};
}

}  // namespace

std::optional<ServerStates::States> ServerStates::capture(bool mid_run) {
  for (std::size_t index = 0; index < present_.size(); ++index) {
    if (present_[index]) {
      continue;
    }
    if (std::shared_ptr<const SinkState> state = sinks_.all()[index]->capture(mid_run)) {
      present_[index] = counted(std::move(state));
    } else if (spec_.sinks[index]->traits().server) {
      return std::nullopt;
    }
  }
  return present_;
}

void ServerStates::restore(const States& states) {
  for (std::size_t index = 0; index < states.size(); ++index) {
    if (states[index] && std::exchange(present_[index], nullptr) != states[index]) {
      log::timed(spec_.sinks[index]->spec().name + " was put back",
                 [&] { sinks_.all()[index]->restore(*states[index]); });
    }
    present_[index] = states[index];
  }
}

std::vector<StatePart> ServerStates::parts_of(const States& states) const {
  std::vector<StatePart> parts;
  for (std::size_t index = 0; index < states.size(); ++index) {
    if (states[index]) {
      parts.push_back({"server " + spec_.sinks[index]->spec().name, states[index]->digest});
    }
  }
  return parts;
}

bool ServerStates::memory_is_full() {
  constexpr std::size_t kMostBytes = std::size_t{256} << 20U;
  return server_bytes > kMostBytes;
}

}  // namespace samesink
