#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/engine/machine.h"
#include "harness/machine/service/webhooks.h"
#include "harness/machine/sinks.h"
#include "harness/machine/workspace/unsynced.h"

namespace samesink {

/// Puts records where a run finds them.
class Deliveries {
 public:
  Deliveries(const Spec& spec, Surroundings& around, Workspace& workspace, Dates& dates, Unsynced& unsynced,
             Sinks& sinks, Webhooks& webhooks);

  /// Makes the folders that must be there before `setup`.
  void prepare();
  [[nodiscard]] Reply deliver(const Deliver& delivery);

  /// Each log goes to FILE.1, and is then empty.
  void rotate_logs(bool by_copy);

  /// SAMESINK_BATCH and the like.
  [[nodiscard]] Environment variables(const Scenario& scenario, std::size_t step) const;
  /// The file for the standard input of a run of `step`, or empty.
  [[nodiscard]] std::string standard_input(std::size_t step) const;

  /// The source's file, or the folder of its files, as effects name it.
  [[nodiscard]] std::string place_of(std::size_t source) const;

  /// Two overlapping runs must each find their own records under the same name. Shows those of `step`, or else those
  /// that were not put aside, and returns whether that changed a file.
  bool show(std::optional<std::size_t> step);
  /// For a restore, which takes the files with it.
  void forget_aside() { aside_step_.reset(); }

  /// The mtime of the latest delivered file, which is part of a state.
  std::int64_t latest = 0;

 private:
  [[nodiscard]] std::vector<std::size_t> sources_in(const Deliver& delivery) const;
  [[nodiscard]] std::vector<Record> records_for(const Deliver& delivery, std::size_t source) const;
  [[nodiscard]] std::string file_of(std::size_t source, std::uint32_t batch) const;
  [[nodiscard]] std::string aside_of(std::size_t source) const;
  [[nodiscard]] bool insert(const Deliver& delivery, std::size_t source, Seen& seen);
  void post(const Deliver& delivery, std::size_t source, Seen& seen);
  /// Returns the file's real path.
  std::string write(const std::string& path, const Deliver& delivery, std::size_t source, Seen& seen);
  /// How many of a log's bytes land first.
  [[nodiscard]] std::size_t size_at_cut(const Deliver& delivery, std::size_t source) const;
  void take_from_aside();

  const Spec& spec_;
  Surroundings& around_;
  const Layout& layout_;
  Workspace& workspace_;
  Dates& dates_;
  Unsynced& unsynced_;
  Sinks& sinks_;
  Webhooks& webhooks_;
  std::vector<std::size_t> inserted_;  ///< Sources already done in a delivery that a lock held up.
  std::optional<std::size_t> aside_step_;
  bool shows_aside_ = false;
};

}  // namespace samesink
