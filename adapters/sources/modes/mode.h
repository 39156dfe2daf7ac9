#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "adapters/sources/source.h"

namespace samesink {

/// Where a worker's sources are delivered.
struct SourceFolders {
  std::string work;
  std::string input;  ///< For deliveries that have no place in the project.
};

/// One `source.mode`: where a delivery's file goes, and what else happens with it.
struct Mode {
  const char* name;
  /// The file that holds a batch's records. `number` is the source's place in the spec, from 1.
  std::string (*file)(const SourceSpec&, const SourceFolders&, std::size_t number, std::uint32_t batch);
  /// A delivery adds to what is there, and so can land in the middle of a run.
  bool accumulates = false;
  /// The file holds every record so far, and grows in place under a reader that has it open.
  bool grows = false;
  /// Null, or picks what the file holds from every record so far.
  std::vector<Record> (*select)(const SourceSpec&, const Input&, const std::vector<Record>&) = nullptr;
  /// Each batch has a file of its own, in a folder that is there from the start.
  bool file_per_batch = false;
  bool on_standard_input = false;
  /// Each record is sent to the service, and again until it has been acknowledged.
  bool posts = false;
  /// Null, or puts the records into the source's sink. False if a paused run holds a lock that it needs.
  bool (*insert)(const SourceSpec&, const SinkType&, Sink&, const Input&, const std::vector<Record>&,
                 std::uint32_t batch, bool commits) = nullptr;

  /// A run that neither opens nor moves the file has not taken the delivery.
  [[nodiscard]] bool must_be_opened() const { return !on_standard_input && !posts && insert == nullptr; }
};

/// In the order of `SourceMode`.
[[nodiscard]] const std::vector<Mode>& all_modes();
[[nodiscard]] inline const Mode& mode_of(SourceMode mode) { return all_modes().at(static_cast<std::size_t>(mode)); }
[[nodiscard]] inline bool accumulates(SourceMode mode) { return mode_of(mode).accumulates; }

/// "batch-0001.csv", in a folder or a bucket.
[[nodiscard]] std::string batch_file_name(const SourceSpec& spec, std::uint32_t batch);

// The two places that modes share.

[[nodiscard]] std::string file_in_project(const SourceSpec& spec, const SourceFolders& folders, std::size_t number,
                                          std::uint32_t batch);
[[nodiscard]] std::string file_beside_project(const SourceSpec& spec, const SourceFolders& folders, std::size_t number,
                                              std::uint32_t batch);

}  // namespace samesink
