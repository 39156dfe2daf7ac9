#include "harness/explain/story.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/footprint.h"

namespace samesink {
namespace {

constexpr std::size_t kRecordsNamed = 4;
constexpr std::size_t kLongestValue = 40;
constexpr std::size_t kLongestRaceLabel = 52;
constexpr std::size_t kMostRaceLines = 24;

std::string quoted(const std::string& label) { return "`" + label + "`"; }

/// "payment_id=p-04, updated_at=3".
std::string identity_of(const Spec& spec, const Dataset& data, RecordId id) {
  const SourceSpec& source = spec.sources[data.input_of(id)];
  const Fields fields = fields_of(spec, data, id);
  std::vector<std::string> columns = source.key;
  if (columns.empty() && !fields.empty()) {
    columns.push_back(fields.front().first);
  }
  columns.push_back(source.order_by);
  std::vector<std::string> parts;
  for (const std::string& column : columns) {
    if (const Value* value = column.empty() ? nullptr : find_field(fields, column);
        value != nullptr && value->text.size() <= kLongestValue) {
      parts.push_back(fmt::format("{}={}", column, value->text));
    }
  }
  return join(parts, ", ");
}

std::string heading_of(const Attempt& race) {
  if (race.programs[0] == race.programs[1]) {
    return "two runs at once:";
  }
  return race.programs[0] == Program::kBeside ? "beside (A) and the run (B) at once:"
                                              : "the run (A) and beside (B) at once:";
}

class Teller {
 public:
  Teller(const Evidence& evidence, const Spec& spec)
      : evidence_(evidence), spec_(spec), scenario_(evidence.scenario), data_(*scenario_.data) {}

  std::vector<StoryLine> tell() {
    for (const Attempt& attempt : evidence_.attempts) {
      for (; told_steps_ <= attempt.move.step; ++told_steps_) {
        tell_step(told_steps_);
      }
      if (attempt.move.again && !attempt.is_retry) {
        say_all(after_step_);
        say_all(before_extra_run_);
      }
      if (attempt.move.a_day_later && !std::exchange(told_clock_, true)) {
        say("a day passes", true);
      }
      tell_attempt(attempt);
      tell_reader(attempt);
      if (attempt.move.kind == Move::Kind::kTry) {
        say("the rest of the delivery lands");
      }
    }
    return std::move(lines_);
  }

 private:
  void say(std::string text, bool is_fault = false, Actor actor = Actor::kHarness) {
    lines_.push_back({actor, std::move(text), is_fault});
  }

  void say_all(std::vector<std::string>& faults) {
    for (std::string& text : std::exchange(faults, {})) {
      if (!text.empty()) {
        say(std::move(text), true);
      }
    }
  }

  void tell_reader(const Attempt& attempt) {
    const Difference& first = evidence_.differences.front();
    const std::size_t earlier = std::exchange(glimpses_, glimpses_ + attempt.glimpses.size());
    if (earlier < first.glimpse && first.glimpse <= glimpses_) {
      const bool at_end = first.glimpse == glimpses_;
      say(fmt::format("{}a reader looks {}", at_end ? "" : "meanwhile ", first.moment), true);
    }
  }

  /// "record 4 (payment_id=p-04) again". Sets `unusual` if it is no part of a clean run.
  std::string name_record(RecordId id, const Step& step, bool& unusual) {
    const Record& record = data_.record(id);
    const std::string& source = data_.inputs()[data_.input_of(id)].name;
    const std::string identity = identity_of(spec_, data_, id);
    const bool again = !delivered_.insert(id).second;
    const bool late = !again && !scenario_.recut && record.batch < step.batch;
    unusual = unusual || again || late;
    return fmt::format("{}{}record {}{}{}", source, source.empty() ? "" : " ", record.position,
                       identity.empty() ? "" : " (" + identity + ")", again ? " again" : (late ? ", late" : ""));
  }

  std::string name_records(std::size_t index, bool& unusual) {
    const Step& step = scenario_.steps[index];
    std::vector<std::string> names;
    for (const RecordId id : step.records) {
      if (names.size() < kRecordsNamed) {
        names.push_back(name_record(id, step, unusual));
      }
      delivered_.insert(id);
    }
    if (step.records.size() > names.size()) {
      names.push_back(fmt::format("{} more", step.records.size() - names.size()));
    }
    unusual = unusual || step.records.empty() || step.batch < latest_batch_ || !std::ranges::is_sorted(step.records);
    latest_batch_ = std::max(latest_batch_, step.batch);
    const bool batch_matters = scenario_.steps.size() > 1 && (data_.labelled() || distinct_batches() > 1);
    return fmt::format("{}{}", names.empty() ? "an empty batch" : join(names, ", then "),
                       batch_matters ? fmt::format(" as batch {}", data_.label(step.batch, step.records)) : "");
  }

  [[nodiscard]] std::size_t distinct_batches() const {
    std::set<std::uint32_t> batches;
    std::ranges::for_each(scenario_.steps, [&](const Step& step) { batches.insert(step.batch); });
    return batches.size();
  }

  void tell_step(std::size_t index) {
    const Step& step = scenario_.steps[index];
    say_all(after_step_);
    if (step.evict) {
      say("keys with a TTL are evicted", true);
    }
    if (!step.rerun && data_.size() > 0 && brought_early_ != index) {
      bool unusual = false;
      const std::string records = name_records(index, unusual);
      say("deliver " + records, unusual);
    }
    std::vector<std::string> at_delivery;
    for (const auto& [fault, value] : step.step_faults) {
      const AtStep::Lines lines = type_of(fault).at_step->tell(value);
      at_delivery.push_back(lines.at_delivery);
      after_step_.push_back(lines.after_step);
      before_extra_run_.push_back(lines.before_extra_run);
    }
    say_all(at_delivery);
  }

  /// Requires one of the evidence's own attempts.
  [[nodiscard]] bool repeats_previous_retry(const Attempt& attempt) const {
    if (!attempt.is_retry || &attempt == evidence_.attempts.data()) {
      return false;
    }
    const Attempt& previous = *std::prev(&attempt);
    return previous.is_retry && previous.move.kind == attempt.move.kind &&
           previous.endings[0].kind == attempt.endings[0].kind &&
           previous.endings[0].exit_code == attempt.endings[0].exit_code;
  }

  void tell_attempt(const Attempt& attempt) {
    const Step& step = scenario_.steps[attempt.move.step];
    if (attempt.move.kind == Move::Kind::kStop) {
      say("stop the service with SIGTERM");
      return;
    }
    const bool runs_again = step.rerun && !attempt.is_retry && attempt.move.program() == Program::kPipeline;
    const bool follows_try =
        &attempt != evidence_.attempts.data() && std::prev(&attempt)->move.kind == Move::Kind::kTry;
    const std::string name =
        follows_try && !spec_.pipeline.service ? "run"
        : runs_again ? (spec_.pipeline.service ? "start it again, with nothing new" : "run again, with nothing new")
                     : name_of(attempt, spec_);
    const Ending& ending = attempt.endings[0];
    if (attempt.move.kind != Move::Kind::kInject) {
      const std::string text = fmt::format("{}: {}", name, describe_ending(ending, spec_.pipeline));
      repeats_ = repeats_previous_retry(attempt) ? repeats_ + 1 : 1;
      if (repeats_ > 1) {
        lines_.back().text = fmt::format("{} ({} times)", text, repeats_);
      } else {
        say(text, runs_again);
      }
      return;
    }
    const Injection& injection = step.injections[attempt.move.injection];
    bool unusual = false;
    const std::string next = brings_next_delivery(injection.fault) ? name_records(attempt.move.step + 1, unusual) : "";
    brought_early_ = next.empty() ? brought_early_ : attempt.move.step + 1;
    if (is_race(injection.fault)) {
      say(next.empty() ? heading_of(attempt) : fmt::format("run A is under way when run B starts on {}:", next), true);
      tell_race(attempt);
      return;
    }
    const std::vector<Event>& events = attempt.events;
    const auto hit = std::ranges::find_if(events, &Event::is_marked);
    std::string text = hit == events.end() ? "as it ends"
                                           : fmt::format("{} {}", next.empty() ? hit->mark : name_of(hit->when),
                                                         quoted(hit->effect.label));
    text = next.empty() ? text : fmt::format("{} arrives {}", next, text);
    const auto second = hit == events.end() ? hit : std::find_if(hit + 1, events.end(), std::mem_fn(&Event::is_marked));
    if (second != events.end()) {
      text += fmt::format("; then {} {}", second->mark, quoted(second->effect.label));
    }
    if ((ending.kind != Ending::Kind::kKilled && ending.kind != Ending::Kind::kTerminated) ||
        at_point_of(injection.fault).nature == AtPoint::Nature::kOvertaking) {
      text += "; " + describe_ending(ending, spec_.pipeline);
    } else if (at_point_of(injection.fault).lasts) {
      text += "; it keeps waiting, and is killed";
    } else if (const std::vector<Effect> rest = effects_prevented(evidence_, attempt);
               !rest.empty() && second == events.end() && injection.points[0].when == When::kAfter) {
      text += ", before " + quoted(rest.front().label);
    }
    say(fmt::format("{}: {}", name, text), true);
  }

  void tell_race(const Attempt& race) {
    const std::size_t first = lines_.size();
    tell_turns(race, true);
    if (lines_.size() - first > kMostRaceLines) {
      lines_.resize(first);
      tell_turns(race, false);
    }
    abridge(first);
  }

  /// Polling is an event that writes nothing, and that its run has made before.
  void tell_turns(const Attempt& race, bool with_polling) {
    std::array<Footprint, 2> footprints;
    std::ranges::for_each(race.events, [&](const Event& event) { footprints.at(event.run).add(event.effect); });
    std::set<std::pair<int, std::string>> seen;
    const Fault fault = scenario_.steps[race.move.step].injections[race.move.injection].fault;
    const char* pause = fault == Fault::kPause ? "stands for an hour" : "is paused";
    for (auto event = race.events.begin(); event != race.events.end(); ++event) {
      const Actor actor = event->run == 0 ? Actor::kRunA : Actor::kRunB;
      const std::string label = plain_label(*event);
      const std::string text = quoted(label);
      const bool writes = !event->effect.is_look() && !event->effect.reads_only && !event->effect.session_only;
      const bool polls = !seen.emplace(event->run, label).second && !writes;
      if (!label.empty() && (with_polling || !polls) && footprints.at(1 - event->run).conflicts_with(event->effect) &&
          (lines_.back().actor != actor || lines_.back().text != text)) {
        say(text, false, actor);
      }
      if (event->is_marked() || event->fate == Event::Fate::kWaits) {
        say(event->is_marked() ? pause : "waits", event->is_marked(), actor);
      }
      if (std::none_of(event + 1, race.events.end(), [&](const Event& later) { return later.run == event->run; })) {
        say(describe_ending(race.endings.at(event->run), spec_.pipeline), false, actor);
      }
    }
  }

  /// Empty for an event that would tell a reader nothing. Of a database's locks, that which begins a read does.
  [[nodiscard]] std::string plain_label(const Event& event) const {
    const Effect& effect = event.effect;
    const bool is_noise = effect.op == Op::kSync || effect.path == "." || effect.is_bookkeeping() || effect.continues;
    if (event.fate != Event::Fate::kDone || is_noise) {
      return {};
    }
    if (effect.is_look() && !effect.sink.empty() && spec_.sink(effect.sink).traits().sql) {
      return effect.op == Op::kLock && !effect.exclusive ? effect.sink + ": read" : "";
    }
    return clip(printable(effect.label), kLongestRaceLabel);
  }

  /// Keeps what is nearest to the switches.
  void abridge(std::size_t first) {
    for (std::size_t reach = kMostRaceLines; lines_.size() - first > kMostRaceLines && reach > 1; --reach) {
      std::vector<StoryLine> kept(lines_.begin(), lines_.begin() + static_cast<std::ptrdiff_t>(first));
      for (std::size_t line = first; line < lines_.size(); ++line) {
        const bool near_edge = line + reach >= lines_.size() || line < first + reach ||
                               lines_[line - reach].actor != lines_[line].actor ||
                               lines_[line + reach].actor != lines_[line].actor;
        if (near_edge || kept.back().text != "...") {
          kept.push_back(near_edge ? lines_[line] : StoryLine{lines_[line].actor, "..."});
        }
      }
      lines_ = std::move(kept);
    }
  }

  const Evidence& evidence_;
  const Spec& spec_;
  const Scenario& scenario_;
  const Dataset& data_;
  std::vector<StoryLine> lines_;
  std::set<RecordId> delivered_;
  std::size_t told_steps_ = 0;
  std::size_t brought_early_ = SIZE_MAX;
  std::uint32_t latest_batch_ = 0;
  std::size_t repeats_ = 0;
  // Faults of the steps so far that have yet to happen.
  std::vector<std::string> after_step_;
  std::vector<std::string> before_extra_run_;
  bool told_clock_ = false;
  std::size_t glimpses_ = 0;
};

}  // namespace

std::string name_of(const Attempt& attempt, const Spec& spec) {
  if (attempt.programs[0] != Program::kPipeline) {
    return name_of(attempt.programs[0]);
  }
  if (attempt.move.kind == Move::Kind::kStop) {
    return "stop";
  }
  if (attempt.move.again && !attempt.is_retry) {
    return "one more run";
  }
  if (spec.pipeline.service) {
    return attempt.is_retry && !attempt.goes_on ? "restart" : "service";
  }
  return attempt.is_retry ? "retry" : "run";
}

std::vector<StoryLine> tell_story(const Evidence& evidence, const Spec& spec) { return Teller(evidence, spec).tell(); }

}  // namespace samesink
