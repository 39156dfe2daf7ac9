#include "harness/machine/service/service.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/engine/oracles/oracle.h"

namespace samesink {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr milliseconds kUsualWait{3000};
constexpr milliseconds kLeastWait{200};
constexpr milliseconds kBetweenReadings{40};
// A service that never rests still gets its webhooks.
constexpr milliseconds kLongestHoldBack{200};

}  // namespace

Service::Service(Servers& servers, const Sinks& sinks, const Deliveries& deliveries, Webhooks& webhooks)
    : servers_(servers),
      spec_(servers.spec),
      sinks_(sinks),
      deliveries_(deliveries),
      webhooks_(webhooks),
      whole_wait_(spec_.pipeline.until_idle.value_or(std::min(kUsualWait, spec_.pipeline.timeout / 2))) {}

std::string Service::begin(int run, const Start& start, bool is_new) {
  Copy& copy = copies_.at(run);
  const std::vector<Step>& steps = start.scenario->steps;
  const std::vector<Fault> faults = faults_of(*start.scenario);
  copy = {.is_new = is_new,
          .patient = start.patient,
          .sets_pace = start.patient && faults.empty(),
          .may_miss_source = !is_new && faults == std::vector{Fault::kRotate},
          .feed = is_new ? std::nullopt : std::move(copy.feed)};
  if (run == 0) {
    const bool came_early = start.step > 0 && steps[start.step - 1].brings_next_delivery();
    await_sources(copy, steps[start.step], *start.scenario->data, start.attempt == 1 && !came_early);
    reading_ = is_new ? nullptr : reading_;
  }
  if (!deliveries_.standard_input(start.step).empty()) {
    feed(copy, start);
  }
  return copy.feed ? copy.feed->path() : "";
}

void Service::await_sources(Copy& copy, const Step& step, const Dataset& data, bool are_new) const {
  for (std::size_t source = 0; source < spec_.sources.size(); ++source) {
    const auto is_its_own = [&](RecordId id) { return data.input_of(id) == source; };
    if (const Mode& mode = mode_of(spec_.sources[source].mode); !mode.posts && !mode.on_standard_input) {
      copy.unseen[source] = are_new && std::ranges::any_of(step.records, is_its_own);
    }
  }
}

void Service::feed(Copy& copy, const Start& start) const {
  const std::size_t source =
      std::ranges::find(spec_.sources, SourceMode::kStdin, &SourceSpec::mode) - spec_.sources.begin();
  const Input& input = start.scenario->data->inputs()[source];
  const Packaging& packaging = input.packaging;
  if (!input.separator.empty() || !input.suffix.empty() || packaging.parquet || packaging.gzipped) {
    spec_.sources[source].table.fail("file", "cannot be fed to a service a few records at a time",
                                     "give it as plain JSON lines, or as CSV with no footer");
  }
  const std::string bytes = read_file(deliveries_.standard_input(start.step));
  if (copy.is_new) {
    copy.feed.emplace().add(bytes);
  } else if (start.attempt == 1) {
    copy.feed->add(std::string_view(bytes).substr(render_records(spec_.sources[source], input, {}).size()));
  }
}

void Service::note_arrival(const Deliver& delivery) {
  await_sources(copies_[0], delivery.scenario->steps[delivery.step], *delivery.scenario->data, false);
  copies_[0].lull.end();
}

bool Service::shows(std::size_t source, const Effect& effect) const {
  const SourceSpec& spec = spec_.sources[source];
  if (!spec.into_sink.empty()) {
    return effect.sink == spec.into_sink || (!effect.path.empty() && spec_.sink(spec.into_sink).owns(effect.path));
  }
  const std::string place = deliveries_.place_of(source);
  return !effect.path.empty() && (is_within(effect.path, place) || (place == "." && folder_of(effect.path) == place));
}

void Service::note_look(int run, const Effect& effect) {
  Copy& copy = copies_.at(run);
  if (std::erase_if(copy.unseen, [&](const auto& source) { return shows(source.first, effect); }) > 0) {
    // The time that a process takes to start says nothing of how often it polls.
    copy.is_new ? copy.lull.end() : note_work(copy);
  }
}

void Service::note(const Event& event) {
  Copy& copy = copies_.at(event.run);
  const Lull::Sign sign = copy.lull.note(event);
  reading_is_stale_ = reading_is_stale_ || sign != Lull::Sign::kRoutine;
  if (sign == Lull::Sign::kNew) {
    note_work(copy);
  }
}

void Service::note_work(Copy& copy) {
  if (copy.sets_pace && (!copy.is_new || copy.unseen.empty())) {
    servers_.note_lull(copy.lull.length());
  }
  copy.lull.end();
}

bool Service::sinks_have_changed() {
  reading_is_stale_ = false;
  const std::shared_ptr<const Reading> before =
      std::exchange(reading_, std::make_shared<const Reading>(sinks_.read_beside_run(servers_.records)));
  return !before || !compare(before, reading_).empty();
}

bool Service::is_quiet(int run, const Moment& moment) {
  Copy& copy = copies_.at(run);
  copy.lull.pass(moment.waited, moment.at_rest);
  copy.since_reading += moment.waited;

  webhooks_.read_replies();
  // One at a time and to a service at rest, so that its events come in the same order in every trial.
  copy.restless = moment.at_rest ? nanoseconds{} : copy.restless + moment.waited;
  if (moment.at_rest || copy.restless > kLongestHoldBack) {
    copy.restless = {};
    webhooks_.post(moment.threads);
  }
  const bool is_fed = !copy.feed || copy.feed->pump();
  if (!webhooks_.queue().empty() || !is_fed || std::ranges::any_of(sinks_.all(), &Sink::has_work_under_way)) {
    copy.lull.end();
    return false;
  }

  const bool waits_in_full = copy.patient || moment.point_due || !copy.unseen.empty();
  const nanoseconds wait =
      waits_in_full ? whole_wait_ : std::min<nanoseconds>(whole_wait_, 2 * servers_.longest_lull() + kLeastWait);
  const bool has_lasted = copy.lull.length() >= (moment.at_rest ? wait : 2 * wait);
  if (reading_is_stale_ && (has_lasted || (moment.at_rest && copy.since_reading >= kBetweenReadings))) {
    copy.since_reading = {};
    if (std::ranges::any_of(sinks_.all(), &Sink::blocks_readers)) {
      return false;
    }
    if (sinks_have_changed()) {
      note_work(copy);
      return false;
    }
  }
  // To wait for the timeout would start it again, which mends what nobody would notice in production.
  const bool will_never_look =
      copy.may_miss_source && copy.lull.length() >= 3 * std::max<nanoseconds>(whole_wait_, servers_.longest_lull());
  return has_lasted &&
         (will_never_look || std::ranges::none_of(copy.unseen, [](const auto& source) { return source.second; }));
}

std::string Service::trouble_at_exit() const {
  const std::size_t left = webhooks_.queue().size();
  return left == 0 ? "" : fmt::format("exited with {} still to take", plural(left, "webhook"));
}

}  // namespace samesink
