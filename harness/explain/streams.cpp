// Consumers and receivers, which tell their source what it need not send again.

#include <fmt/core.h>

#include <algorithm>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

bool is_acknowledgement(const Effect& effect) { return effect.acknowledges && !effect.is_look(); }

/// An attempt's acknowledgements, and what it leaves in the sink that differs.
std::vector<Effect> acknowledged_and_stored(const Clues& clues, const Attempt* attempt) {
  return done_in(attempt, [&](const Effect& effect) {
    return is_acknowledgement(effect) ||
           (clues.lasts(effect) && effect.op != Op::kCreate && effect.sink == clues.first.sink);
  });
}

/// The last of those before the fault struck.
std::optional<Effect> last_before_fault(const Clues& clues) {
  Attempt before = *clues.struck;
  const auto hit = std::ranges::find_if(before.events, &Event::is_marked);
  before.events.erase(hit == before.events.end() ? hit : hit + 1, before.events.end());
  const std::vector<Effect> effects = acknowledged_and_stored(clues, &before);
  return effects.empty() ? std::nullopt : std::optional(effects.back());
}

/// Whether acknowledgements decide what a run gets, as they always do in a queue.
bool resumes_from_group(const Clues& clues) {
  return clean_run_does(clues, [&](const Effect& effect) {
    return effect.acknowledges && (effect.is_look() || clues.is_in_cloud(effect.sink));
  });
}

/// The record may have been safe in a file when it was acknowledged.
bool removes_file_since_acknowledgement(const Clues& clues) {
  const std::vector<Effect> effects = done_in(
      clues.struck, [](const Effect& effect) { return is_acknowledgement(effect) || effect.op == Op::kRemove; });
  return !effects.empty() && effects.back().op == Op::kRemove;
}

std::optional<Diagnosis> acknowledged_too_early(const Clues& clues) {
  const std::optional<Effect> last = last_before_fault(clues);
  const std::vector<Effect> clean = acknowledged_and_stored(clues, clean_counterpart(clues.evidence, *clues.struck));
  if (!clues.lacks_work() || !last || !is_acknowledgement(*last) || clean.empty() ||
      !is_acknowledgement(clean.front()) || (!last->sink.empty() && !resumes_from_group(clues)) ||
      removes_file_since_acknowledgement(clues)) {
    return std::nullopt;
  }
  return Diagnosis{
      "acknowledged-too-early", "acknowledged too early",
      fmt::format("`{}` comes before the record is safe in {}, so the source never sends it again.", last->label,
                  clues.table),
      clues.is_in_cloud(last->sink) ? "Delete a message only after its write, and make the write safe to repeat."
      : last->sink.empty()          ? "Reply only after the commit, and make the write safe to repeat."
                           : "Commit offsets after an idempotent write, or keep them in the data's own transaction."};
}

std::optional<Diagnosis> produced_outside_transaction(const Clues& clues) {
  const auto is_transactional = [&](const Effect& effect) {
    return effect.sink == clues.first.sink && !effect.is_look() && !effect.commits;
  };
  const bool starts_again = clues.retry != nullptr || clues.has({Fault::kRebalance});
  if (!clues.sink_is(clues.first.sink, &SinkType::Traits::broker) || !starts_again ||
      clues.first.symptom != Symptom::kDuplicate || !clues.evidence.survives_rerun ||
      clean_run_does(clues, is_transactional)) {
    return std::nullopt;
  }
  return Diagnosis{"produced-outside-a-transaction", "produced outside a transaction",
                   fmt::format("Records count in {} as soon as they are produced, so those that came after the last "
                               "saved position are produced again.",
                               clues.table),
                   "Produce in a Kafka transaction that commits with the position, or key the records and compact "
                   "the topic."};
}

std::optional<Diagnosis> acknowledged_after_data(const Clues& clues) {
  const std::vector<Effect> clean = acknowledged_and_stored(clues, clean_counterpart(clues.evidence, *clues.struck));
  const std::optional<Effect> last = last_before_fault(clues);
  const bool is_sent_again =
      !clean.empty() && is_acknowledgement(clean.back()) && (clean.back().sink.empty() || resumes_from_group(clues));
  if (!clues.applied_twice() || !is_sent_again || !clues.evidence.survives_rerun || !last ||
      is_acknowledgement(*last) || clues.has({Fault::kLostAck})) {
    return std::nullopt;
  }
  return Diagnosis{"checkpoint-after-data", "checkpoint after its data",
                   fmt::format("The data reaches {} before the source is told (`{}`), so a record that is cut off "
                               "between the two comes again.",
                               clues.table, clean.back().label),
                   "Make the write an upsert, or keep the position in the data's own transaction."};
}

std::optional<Diagnosis> stale_position(const Clues& clues) {
  if (!clues.has_only({Fault::kRebalance}) || !clues.applied_twice() || clues.retry != nullptr ||
      resumes_from_group(clues) || !clues.evidence.survives_rerun) {
    return std::nullopt;
  }
  return Diagnosis{"stale-position", "stale position",
                   fmt::format("The consumer chooses its own offsets, and on joining again goes back behind what it "
                               "has already written to {}.",
                               clues.table),
                   "Read the stored offsets at every assignment, and not once at the start."};
}

}  // namespace

std::optional<Diagnosis> diagnose_stream(const Clues& clues) {
  if (clues.struck == nullptr || !(clues.interrupted() || clues.has_only({Fault::kRebalance}))) {
    return std::nullopt;
  }
  return first_diagnosis(
      clues, {acknowledged_too_early, stale_position, produced_outside_transaction, acknowledged_after_data});
}

}  // namespace samesink
