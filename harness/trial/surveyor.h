#pragma once

#include <optional>
#include <vector>

#include "harness/machine/workspace/torn_write.h"
#include "harness/trial/lane.h"

namespace samesink {

/// One fault-free attempt, watched.
struct Survey {
  struct Sighting {
    Effect effect;
    /// What a kill would leave at each moment; null where that is not known.
    StatePtr before;
    StatePtr during;
    StatePtr after;
    /// The state `before` may differ from that after the previous effect: it is the first, or a file is mapped.
    bool starts_afresh = false;
    bool implied = false;
    bool synced = false;
  };

  std::vector<Sighting> sightings;

  /// The state at a point of a kill; null if it is not known, and nothing if the point is not there.
  [[nodiscard]] std::optional<std::pair<std::string, StatePtr>> find(const Point& point) const;
};

/// Captures the state at every effect of one run, so that none of them needs a run of its own to be reached.
/// That is sound because effects happen one at a time, and a kill leaves exactly what the finished ones did.
class Surveyor : public Policy {
 public:
  /// `from` is the state at which the run starts, or null to capture nothing.
  Surveyor(Lane& lane, Sight sight, StatePtr from);

  [[nodiscard]] Sight sight() const override { return sight_; }
  [[nodiscard]] Order before(int run, const Call& call) override;
  [[nodiscard]] Order after(int run, const Call& call) override;
  void on_waiting_requests(std::size_t count) override { waiting_ = count; }

  [[nodiscard]] Survey finish(const Performance& performance);

 private:
  [[nodiscard]] StatePtr capture();
  [[nodiscard]] bool maps_plain_file() const;
  [[nodiscard]] bool may_change(const Call& call) const;

  Lane& lane_;
  Sight sight_;
  bool captures_;
  StatePtr latest_;
  std::optional<TornWrite> tear_;
  bool starts_afresh_ = true;
  std::size_t waiting_ = 0;
  std::map<Digest, StatePtr> distinct_;
  Survey survey_;
};

}  // namespace samesink
