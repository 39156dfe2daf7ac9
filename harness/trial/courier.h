#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "harness/machine/workspace/workspace.h"
#include "harness/spec/spec.h"
#include "scenarios/scenario.h"

namespace samesink {

/// One step's records, or those of them that go to some kinds of source.
struct Delivery {
  enum class Part {
    kAll,
    kAccumulating,  ///< What can land in the middle of a run: `log`, `files` and `table` sources.
    kReplacing,
  };

  const Scenario& scenario;
  std::size_t step = 0;
  Part part = Part::kAll;
};

/// Puts records where a run finds them.
class Courier {
 public:
  Courier(const Spec& spec, const Layout& layout, Workspace& workspace,
          const std::vector<std::unique_ptr<Sink>>& sinks);

  /// With `paced` it really waits for a second to pass since the last one. False, with nothing delivered, if a
  /// paused run holds a lock that it needs.
  [[nodiscard]] bool deliver(const Delivery& delivery, bool paced);

  /// Equal for two deliveries that have the same result from the same state.
  [[nodiscard]] Digest digest_of(const Delivery& delivery) const;

  /// SAMESINK_BATCH and the like.
  [[nodiscard]] Environment variables(const Scenario& scenario, std::size_t step) const;
  /// The file for a run's standard input, or empty. With `set_aside`, the one that `set_aside` wrote.
  [[nodiscard]] std::string standard_input(bool set_aside) const;
  /// The real path at which a source's records arrive: its file, or its folder in `files` mode.
  [[nodiscard]] std::string place_of(std::size_t source) const;

  // For two overlapping runs, each of which must find its own records under the same name.

  void set_aside(const Scenario& scenario, std::size_t step);
  /// Exchanges what was set aside with what is in place.
  void exchange();
  void discard_set_aside();

  /// The mtime of the latest delivery, which is part of a state.
  std::int64_t last_mtime = 0;

 private:
  [[nodiscard]] std::vector<std::size_t> sources_in(const Delivery& delivery) const;
  [[nodiscard]] RecordIds records_for(const Delivery& delivery, std::size_t source) const;
  [[nodiscard]] std::string file_of(std::size_t source, std::uint32_t batch) const;
  [[nodiscard]] std::string aside_of(std::size_t source) const;
  [[nodiscard]] bool append(const Delivery& delivery, std::size_t source);
  void write(const std::string& path, const Delivery& delivery, std::size_t source);

  const Spec& spec_;
  const Layout& layout_;
  Workspace& workspace_;
  const std::vector<std::unique_ptr<Sink>>& sinks_;
  std::vector<std::size_t> appended_;  ///< Sources already done in a delivery that a lock held up.
};

}  // namespace samesink
