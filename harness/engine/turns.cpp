#include "harness/engine/turns.h"

#include <algorithm>
#include <set>

#include "scenarios/footprint.h"

namespace samesink {
namespace {

using Fate = Event::Fate;

/// A server may ask its own clock for any request.
bool asks_server_time(const Effect& effect) { return effect.is_on_server() && !effect.session_only; }

/// All that cut in: the delivery, and run B's turn.
class Intrusion {
 public:
  Intrusion(const Attempt& attempt, Times times) {
    std::ranges::for_each(attempt.delivered, [&](const Effect& effect) { add(effect); });
    // A wait with no lock behind it is only a guess, so then all that B did counts as done in its turn.
    const std::span<const Event> turn = first_turn_of(attempt);
    for (const Event& event : met_a_lock(turn) ? turn : std::span(attempt.events)) {
      if (event.run == 1 && event.fate != Fate::kWaits) {
        add(event.effect);
      }
    }
    takes_time_ = takes_time_ && times == Times::kCount;
  }

  /// Whether `effect` could change places with it. With `leaves_time`, some run can learn when the effect happened.
  [[nodiscard]] bool commutes_with(const Effect& effect, bool leaves_time) const {
    return !unseen_ && !footprint_.conflicts_with(effect) &&
           !(takes_time_ && (leaves_time || asks_server_time(effect)));
  }

  /// The same for what run A did, with no call that we stop at, just before `next`.
  [[nodiscard]] bool commutes_with_gap_before(const Effect& next) const {
    return !next.after_mapping && !(takes_time_ && next.after_clock);
  }

 private:
  void add(const Effect& effect) {
    footprint_.add(effect);
    takes_time_ = takes_time_ || effect.after_clock || asks_server_time(effect) || !paths_dated_by(effect).empty();
    unseen_ = unseen_ || effect.after_mapping;
  }

  Footprint footprint_;
  bool takes_time_ = false;  ///< It dates a file or reads a clock.
  bool unseen_ = false;
};

/// For each event, whether it dates a path whose time is then looked at or outlives the attempt.
std::vector<bool> times_left_by(const std::vector<Event>& events) {
  std::vector<bool> left(events.size());
  std::set<std::string> overwritten;
  std::set<std::uint64_t> looked_at;
  for (std::size_t index = events.size(); index-- > 0;) {
    const Effect& effect = events[index].effect;
    if (events[index].fate != Fate::kDone) {
      continue;
    }
    const std::vector<std::string> dated = paths_dated_by(effect);
    const auto is_left = [&](const std::string& path) { return !overwritten.contains(path); };
    const auto is_looked_at = [&](std::uint64_t file) { return looked_at.contains(file); };
    left[index] =
        std::ranges::any_of(dated, is_left) || (!dated.empty() && std::ranges::any_of(effect.files, is_looked_at));
    if (effect.op == Op::kRemove) {
      overwritten.insert(effect.path);
    } else if (effect.op == Op::kStat || effect.op == Op::kRename || effect.op == Op::kLink) {
      overwritten.erase(effect.path);
      looked_at.insert(effect.files.begin(), effect.files.end());
    }
    overwritten.insert(dated.begin(), dated.end());
  }
  return left;
}

}  // namespace

std::span<const Event> first_turn_of(const Attempt& attempt) {
  const auto first = attempt.events.begin() + static_cast<std::ptrdiff_t>(attempt.switched_at);
  return {first, std::find_if(first, attempt.events.end(),
                              [](const Event& event) { return event.run == 0 || event.fate == Fate::kWaits; })};
}

bool met_a_lock(std::span<const Event> turn) { return std::ranges::count(turn, Fate::kContended, &Event::fate) > 0; }

Span commuting_span(const Attempt& attempt, const std::vector<Effect>& listed, std::size_t place,
                    const Vocabulary& vocabulary, Times times) {
  // Run A's events, for as long as they are those that were listed and only the first turn has come between.
  const std::vector<Event>& events = attempt.events;
  const std::size_t resumed = attempt.switched_at + first_turn_of(attempt).size();
  std::vector<std::size_t> own;
  std::size_t cut_in = 0;
  for (std::size_t index = 0; index < events.size() && own.size() < listed.size(); ++index) {
    const Event& event = events[index];
    if (event.run == 0 && event.fate == Fate::kDone) {
      if (vocabulary.glob_for(event.effect.label) != vocabulary.glob_for(listed[own.size()].label)) {
        break;
      }
      own.push_back(index);
      cut_in += index < attempt.switched_at ? 1 : 0;
    } else if (index > resumed && (event.run == 1 || event.fate == Fate::kWaits)) {
      break;
    }
  }
  if (cut_in == own.size() || cut_in < place) {
    return {place, place};
  }
  const Intrusion intrusion(attempt, times);
  const std::vector<bool> leaves_time = times_left_by(events);
  // From just before one of A's events to just before the next.
  const auto can_pass = [&](std::size_t number) {
    for (std::size_t index = own[number]; index < own[number + 1]; ++index) {
      const Event& event = events[index];
      if (event.run == 0 && event.fate != Fate::kPrevented &&
          !intrusion.commutes_with(event.effect, leaves_time[index])) {
        return false;
      }
    }
    return intrusion.commutes_with_gap_before(events[own[number + 1]].effect) &&
           intrusion.commutes_with_gap_before(listed[number + 1]);
  };
  // A delivery that a lock held up would have landed at the same place from anywhere between.
  Span span{cut_in, cut_in};
  while (span.first > 0 && (span.first > place || (cut_in == place && can_pass(span.first - 1)))) {
    --span.first;
  }
  while (span.last + 1 < own.size() && can_pass(span.last)) {
    ++span.last;
  }
  return span;
}

}  // namespace samesink
