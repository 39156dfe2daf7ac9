#include "harness/engine/oracles/exposure.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/wording.h"

namespace samesink {
namespace {

Differences changes_between(const Reading& from, const Reading& to, std::size_t part) {
  const Reading::Part& own = from.parts[part];
  return diff(own.sink, own.snapshot, to.parts[part].snapshot, own.rules);
}

/// A query cannot be asked of tables that the pipeline has yet to make.
bool could_never_be_asked(const Difference& broken, const Reading& before) {
  return broken.note.starts_with(kQueryFails) &&
         std::ranges::any_of(before.broken_assertions, [&](const Difference& earlier) {
           return earlier.table == broken.table && earlier.note.starts_with(kQueryFails);
         });
}

}  // namespace

void Exposure::add(const std::vector<Glimpse>& glimpses) {
  for (const Glimpse& glimpse : glimpses) {
    ++glimpses_;
    for (Difference broken : glimpse.reading->broken_assertions) {
      if (!could_never_be_asked(broken, *before_)) {
        broken.sink.clear();
        note(std::move(broken), glimpse, glimpses_);
      }
    }
    during_.push_back(glimpse);
  }
}

void Exposure::end_step() {
  if (during_.empty()) {
    return;
  }
  const std::shared_ptr<const Reading> after = during_.back().reading;
  std::size_t number = glimpses_ - during_.size();
  for (const Glimpse& glimpse : std::exchange(during_, {})) {
    ++number;
    for (std::size_t part = 0; part < after->parts.size() && !is_lenient_; ++part) {
      Differences unfinished = changes_between(*after, *glimpse.reading, part);
      if (!unfinished.empty() && !changes_between(*before_, *glimpse.reading, part).empty()) {
        Difference& first = unfinished.front();
        first.note =
            fmt::format("It is neither as before the step nor as after it, against which it has {}.", summarise(first));
        note(std::move(first), glimpse, number);
      }
    }
  }
  before_ = after;
  is_lenient_ = false;
}

void Exposure::note(Difference difference, const Glimpse& glimpse, std::size_t number) {
  difference.glimpse = number;
  difference.symptom = Symptom::kExposed;
  difference.only_generated = false;
  difference.moment = glimpse.moment;
  if (std::ranges::count(found_, table_of(difference), table_of) == 0) {
    found_.push_back(std::move(difference));
  }
}

}  // namespace samesink
