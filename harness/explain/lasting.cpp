// Failures that are slow or partial.

#include <fmt/core.h>

#include <algorithm>

#include "harness/explain/clues.h"

namespace samesink {
namespace {

/// What `run` left for later runs once the fault had struck.
std::vector<Effect> left_after_fault(const Clues& clues, int run = 0) {
  Attempt rest = *clues.struck;
  rest.events.erase(rest.events.begin(), std::ranges::find_if(rest.events, &Event::is_marked));
  std::erase_if(rest.events, [&](const Event& event) { return event.run != run || event.is_marked(); });
  return clues.lasting_in(&rest);
}

/// The last of those that is outside the sink that differs, or tells the source to move on.
std::optional<Effect> progress_after_fault(const Clues& clues) {
  std::vector<Effect> left = left_after_fault(clues);
  std::erase_if(left, [&](const Effect& effect) { return effect.sink == clues.first.sink && !effect.acknowledges; });
  return left.empty() ? std::nullopt : std::optional(left.back());
}

std::optional<Diagnosis> after_blackout(const Clues& clues) {
  if (!clues.lacks_work()) {
    return std::nullopt;
  }
  if (const std::optional<Effect> progress = progress_after_fault(clues)) {
    return Diagnosis{"progress-during-an-outage", "progress during an outage",
                     fmt::format("The run goes on to `{}` while the server is down, and so passes records that never "
                                 "reached {}.",
                                 progress->label, clues.table),
                     "When the tries run out, fail; and never save a position past a record that is still waiting."};
  }
  return clues.retry != nullptr
             ? std::nullopt
             : std::optional(Diagnosis{"swallowed-error", "swallowed error",
                                       "The server stayed down, yet the run reported success, so nothing ran it again.",
                                       "When the tries run out, let the error end the run."});
}

std::optional<Diagnosis> after_straggler(const Clues& clues) {
  const std::optional<Effect> progress = progress_after_fault(clues);
  if (!clues.lacks_work() || !progress || clues.retry == nullptr) {
    return std::nullopt;
  }
  return Diagnosis{"checkpoint-passes-a-straggler", "checkpoint passes a straggler",
                   fmt::format("Progress is recorded (`{}`) while earlier work for {} is still under way, so the retry "
                               "skips it.",
                               progress->label, clues.table),
                   "Move the checkpoint only past work that has finished with all before it."};
}

std::optional<Diagnosis> after_late_request(const Clues& clues) {
  const auto late = std::ranges::find_if(
      clues.struck->events, [](const Event& event) { return event.is_marked() && event.fate == Event::Fate::kDone; });
  if (late == clues.struck->events.end() || late->effect.sink != clues.first.sink) {
    return std::nullopt;
  }
  return Diagnosis{"request-that-lands-late", "request that lands late",
                   fmt::format("`{}` takes effect after the run has given up on it, and nothing in the request lets "
                               "the server turn it away.",
                               late->effect.label),
                   "Have the server check a version or a key within the write itself."};
}

std::optional<Diagnosis> after_partial_failure(const Clues& clues) {
  const auto batch = std::ranges::find_if(clues.struck->events, &Event::is_marked);
  if (batch == clues.struck->events.end() || batch->effect.sink != clues.first.sink) {
    return std::nullopt;
  }
  if (clues.applied_twice() &&
      std::ranges::count(clues.evidence.differences, Symptom::kMissing, &Difference::symptom) == 0) {
    return Diagnosis{"whole-batch-sent-again", "whole batch sent again",
                     fmt::format("One entry of `{}` failed, and those that were accepted are sent again with it.",
                                 batch->effect.label),
                     "Send again only the entries that the reply lists as failed."};
  }
  if (!clues.lacks_work() || clues.retry != nullptr) {
    return std::nullopt;
  }
  return Diagnosis{
      "failed-entries-ignored", "failed entries ignored",
      fmt::format("`{}` succeeds as a request though an entry has failed, and the run takes that for success.",
                  batch->effect.label),
      "Read the reply's list of failed entries, and send those again."};
}

std::optional<Diagnosis> after_pause(const Clues& clues) {
  const auto stores = [&](int run) {
    return std::ranges::count(left_after_fault(clues, run), clues.first.sink, &Effect::sink) > 0;
  };
  if (!stores(0) || !stores(1) || !clues.evidence.survives_rerun) {
    return std::nullopt;
  }
  return Diagnosis{"unfenced-writer", "unfenced writer",
                   fmt::format("Run A wakes up and writes to {} from what it knew an hour before, though run B has "
                               "taken over meanwhile.",
                               clues.table),
                   "A lease can run out, so make the write itself conditional: on a fencing token, or on the position "
                   "that was read."};
}

/// After a crash, the next run finds more records than the one that crashed had.
std::optional<Diagnosis> after_more_records(const Clues& clues) {
  const auto crash = std::ranges::find(clues.evidence.attempts, Move::Kind::kInject,
                                       [](const Attempt& attempt) { return attempt.move.kind; });
  if (crash + 1 >= clues.evidence.attempts.end() || clues.first.symptom != Symptom::kDuplicate) {
    return std::nullopt;
  }
  const auto publishes = [&](const Effect& effect) {
    return effect.sink == clues.first.sink && effect.op == Op::kRename;
  };
  const std::vector<Effect> again = done_in(&crash[1], publishes);
  const std::vector<Effect> first = done_in(&*crash, publishes);
  const auto is_replaced = [&](const Effect& file) {
    return std::ranges::count(again, file.target, &Effect::target) > 0;
  };
  const auto left = std::ranges::find_if_not(first, is_replaced);
  if (left == first.end() || std::ranges::none_of(first, is_replaced)) {
    return std::nullopt;
  }
  return Diagnosis{"retry-cuts-otherwise", "retry cuts otherwise",
                   fmt::format("The next run finds more records and cuts them at other places, so it replaces some of "
                               "the killed run's files but leaves {}.",
                               left->target),
                   "Let the cuts depend only on the saved position, or record them before writing."};
}

}  // namespace

bool has_lasting_fault(const Clues& clues) {
  return clues.has({Fault::kBlackout, Fault::kStraggler, Fault::kLateApply, Fault::kPause, Fault::kSlowCommit,
                    Fault::kRotate, Fault::kTrickle, Fault::kRewind, Fault::kAbandon, Fault::kPartialFailure});
}

std::optional<Diagnosis> diagnose_lasting(const Clues& clues) {
  if (clues.struck == nullptr) {
    return std::nullopt;
  }
  for (const auto& [fault, pattern] :
       {std::pair(Fault::kBlackout, &after_blackout), std::pair(Fault::kStraggler, &after_straggler),
        std::pair(Fault::kLateApply, &after_late_request), std::pair(Fault::kPause, &after_pause),
        std::pair(Fault::kPartialFailure, &after_partial_failure), std::pair(Fault::kAbandon, &after_more_records)}) {
    if (clues.has_only({fault})) {
      return pattern(clues);
    }
  }
  return clues.has_only({Fault::kKill, Fault::kArrive}) && clues.faults.size() == 2 ? after_more_records(clues)
                                                                                    : std::nullopt;
}

}  // namespace samesink
