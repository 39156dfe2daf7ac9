#include "harness/explain/timeline.h"

#include <array>

#include "harness/explain/story.h"

namespace samesink {
namespace {

constexpr std::size_t kMostTimelineEvents = 400;

}  // namespace

std::vector<AttemptRecord> record_attempts(const Evidence& evidence, const Spec& spec) {
  std::vector<AttemptRecord> records;
  std::size_t order = 0;
  for (const Attempt& attempt : evidence.attempts) {
    const bool raced = attempt.endings[1].kind != Ending::Kind::kNotStarted;
    const std::size_t first = records.size();
    for (std::size_t run = 0; run < (raced ? 2 : 1); ++run) {
      records.push_back({.step = attempt.move.step + 1,
                         .name = raced ? std::array{"run A", "run B"}.at(run) : name_of(attempt, spec),
                         .ending = describe_ending(attempt.endings.at(run), spec.pipeline),
                         .output = attempt.endings.at(run).output});
    }
    for (const Event& event : attempt.events) {
      AttemptRecord& record = records[first + event.run];
      const bool is_fault = event.is_marked();
      const bool shown =
          event.fate == Event::Fate::kDone && !event.effect.is_bookkeeping() && (raced || !event.effect.is_look());
      if (is_fault || (shown && record.events.size() < kMostTimelineEvents)) {
        record.events.push_back({order++, event.effect.label, event.mark});
      } else if (shown) {
        ++record.events_omitted;
      }
    }
  }
  return records;
}

}  // namespace samesink
