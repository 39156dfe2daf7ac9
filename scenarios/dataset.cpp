#include "scenarios/dataset.h"

#include <algorithm>

namespace samesink {

Dataset::Dataset(std::vector<Input> inputs) : inputs_(std::move(inputs)), first_ids_{0} {
  Hasher hasher;
  for (const Input& input : inputs_) {
    first_ids_.push_back(first_ids_.back() + static_cast<RecordId>(input.records.size()));
    batches_ = std::max(batches_, static_cast<std::uint32_t>(input.batch_labels.size()));
    hasher.add(input.prefix).add(input.separator).add(input.suffix).add(digest_of(input.bytes));
    hasher.add(input.records.size());
    std::ranges::for_each(input.batch_labels, [&](const std::string& label) { hasher.add(label); });
  }
  digest_ = hasher.digest();
}

std::size_t Dataset::input_of(RecordId id) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(first_ids_, id) - first_ids_.begin() - 1);
}

const Record& Dataset::record(RecordId id) const {
  const std::size_t input = input_of(id);
  return inputs_.at(input).records[id - first_ids_[input]];
}

std::optional<RecordId> Dataset::find(std::size_t input, std::uint32_t position) const {
  const std::vector<Record>& records = inputs_.at(input).records;
  const auto found = std::ranges::lower_bound(records, position, {}, &Record::position);
  if (found == records.end() || found->position != position) {
    return std::nullopt;
  }
  return first_ids_[input] + static_cast<RecordId>(found - records.begin());
}

RecordIds Dataset::records_of(std::uint32_t batch) const {
  RecordIds ids;
  for (RecordId id = 0; id < size(); ++id) {
    if (record(id).batch == batch) {
      ids.push_back(id);
    }
  }
  return ids;
}

std::uint64_t Dataset::tie_of(RecordId id) const {
  const std::uint32_t tie = record(id).tie;
  return tie == 0 ? 0 : (static_cast<std::uint64_t>(input_of(id)) << 32U) | tie;
}

bool Dataset::labelled() const { return std::ranges::any_of(inputs_, &Input::labelled); }

std::string Dataset::label(std::uint32_t batch, const RecordIds& records) const {
  const std::uint32_t named = batch > batches_ && !records.empty() ? record(records.front()).batch : batch;
  for (const Input& input : inputs_) {
    if (input.labelled && named <= input.batch_labels.size()) {
      return input.batch_labels[named - 1];
    }
  }
  return std::to_string(batch);
}

}  // namespace samesink
