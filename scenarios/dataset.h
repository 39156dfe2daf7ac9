#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "adapters/base/digest.h"
#include "scenarios/record.h"

namespace samesink {

/// Numbers the records of all inputs from 0, input by input, each in its file's order.
using RecordId = std::uint32_t;
using RecordIds = std::vector<RecordId>;

/// Every input of a pipeline. One with no source has no inputs and a single, empty batch.
class Dataset {
 public:
  explicit Dataset(std::vector<Input> inputs);

  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  [[nodiscard]] std::size_t size() const { return first_ids_.back(); }
  [[nodiscard]] std::uint32_t batches() const { return batches_; }
  /// Of everything that a delivery could hold.
  [[nodiscard]] const Digest& digest() const { return digest_; }

  [[nodiscard]] std::size_t input_of(RecordId id) const;
  [[nodiscard]] const Record& record(RecordId id) const;
  [[nodiscard]] std::optional<RecordId> find(std::size_t input, std::uint32_t position) const;
  [[nodiscard]] RecordIds records_of(std::uint32_t batch) const;

  /// Equal for records that must keep their order, across all inputs; 0 for none.
  [[nodiscard]] std::uint64_t tie_of(RecordId id) const;

  /// Whether some input is cut by `batch_by`.
  [[nodiscard]] bool labelled() const;

  /// SAMESINK_BATCH of a step that delivers `records`. A batch after the last takes its first record's label.
  [[nodiscard]] std::string label(std::uint32_t batch, const RecordIds& records) const;

 private:
  std::vector<Input> inputs_;
  std::vector<RecordId> first_ids_;
  std::uint32_t batches_ = 1;
  Digest digest_;
};

}  // namespace samesink
