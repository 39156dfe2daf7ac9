#include "harness/explain/code_lines.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "adapters/base/text.h"
#include "adapters/relay/label.h"
#include "reports/wording.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

constexpr std::size_t kMostCodeLines = 6;

struct PlacedEvent {
  const Event* event;
  CodePlace place;
};

/// An event was made by the line that its thread last marked. A request's thread is only a guess, so it needs every
/// other thread of its run to be outside the project's code.
std::vector<PlacedEvent> place_events(const std::vector<Attempt>& attempts) {
  std::vector<PlacedEvent> placed;
  std::array<std::map<int, CodePlace>, 2> lines;
  for (const Attempt& attempt : attempts) {
    lines = attempt.goes_on ? lines : decltype(lines){};
    for (const Event& event : attempt.events) {
      const Effect& effect = event.effect;
      std::map<int, CodePlace>& own = lines.at(event.run);
      if (effect.path == kLineMark) {
        own.erase(effect.thread);
      } else if (effect.path.starts_with(kLineMark)) {
        const std::size_t colon = effect.path.rfind(':');
        std::string file = effect.path.substr(kLineMark.size(), colon - kLineMark.size());
        std::ranges::replace(file, '\\', '/');
        own[effect.thread] = {file, std::strtoul(effect.path.c_str() + colon + 1, nullptr, 10)};
      } else if (own.contains(effect.thread) && (!effect.is_on_server() || own.size() == 1)) {
        placed.push_back({&event, own[effect.thread]});
      }
    }
  }
  return placed;
}

/// What only `setup` reads made none of the effects. dbt may take a model from its cache.
CodeFiles files_used(CodeFiles files, const Evidence& evidence) {
  std::set<std::string> read = {kSpecName, "dbt_project.yml"};
  for (const Attempt& attempt : evidence.clean_attempts) {
    std::ranges::transform(attempt.events, std::inserter(read, read.end()),
                           [](const Event& event) { return event.effect.path; });
  }
  const bool is_dbt = files.contains("dbt_project.yml");
  std::erase_if(
      files, [&](const auto& file) { return !read.contains(file.first) && !(is_dbt && file.first.ends_with(".sql")); });
  return files;
}

class Locator {
 public:
  Locator(const Evidence& evidence, const CodeFiles& files)
      : evidence_(evidence), files_(files_used(files, evidence)), placed_(place_events(evidence.marked_attempts)) {}

  void add_label(const std::string& label) {
    const auto is_named = [&](const Event& event) { return event.effect.label == label; };
    for (const std::vector<Attempt>* attempts : {&evidence_.attempts, &evidence_.clean_attempts}) {
      for (const Attempt& attempt : *attempts) {
        if (const auto event = std::ranges::find_if(attempt.events, is_named); event != attempt.events.end()) {
          add_effect(event->effect);
          return;
        }
      }
    }
  }

  void add_writer(const Difference& difference) {
    const auto writes = [&](const Event& event) {
      const Effect& effect = event.effect;
      return effect.sink == difference.sink && effect.database.empty() &&
             (effect.op == Op::kWrite || effect.publishes());
    };
    std::set<CodePlace> writers = places_of(writes);
    if (const std::string name = " " + difference.table.substr(difference.table.rfind('/') + 1); writers.size() > 1) {
      writers = places_of([&](const Event& event) { return writes(event) && event.effect.label.ends_with(name); });
    }
    if (writers.empty()) {
      writers = places_of([&](const Event& event) { return writes(event) && event.effect.publishes(); });
    }
    const bool is_file = std::ranges::any_of(evidence_.clean_attempts, [&](const Attempt& attempt) {
      return std::ranges::any_of(attempt.events, [&](const Event& event) {
        return writes(event) && event.effect.resulting_path().ends_with(difference.table);
      });
    });
    std::optional<CodePlace> place = is_file ? std::nullopt : find_writer(files_, difference.table);
    place = !place && writers.size() == 1 ? std::optional(*writers.begin()) : place;
    for (const Attempt& attempt : evidence_.attempts) {
      const auto first = std::ranges::find_if(attempt.events, writes);
      if (!place && first != attempt.events.end() && first->effect.op == Op::kWrite) {
        place = find_effect(files_, first->effect);
      }
    }
    add("writes " + table_of(difference), place);
  }

  void add_deleter(const Difference& difference) {
    add("deletes from " + table_of(difference), find_deleter(files_, difference.table));
  }

  std::vector<CodeLine> lines;

 private:
  [[nodiscard]] std::set<CodePlace> places_of(const std::function<bool(const Event&)>& fits) const {
    std::set<CodePlace> places;
    for (const PlacedEvent& one : placed_) {
      if (fits(*one.event)) {
        places.insert(one.place);
      }
    }
    return places;
  }

  /// Where several lines make such an effect, only the one that a fault struck can be told.
  void add_effect(const Effect& effect) {
    const auto is_alike = [&](const Event& event) { return family_of(event.effect.label) == family_of(effect.label); };
    std::set<CodePlace> places = places_of(is_alike);
    if (places.size() > 1) {
      places = places_of([&](const Event& event) { return event.is_marked() && is_alike(event); });
    } else if (places.empty()) {
      add(effect.label, find_effect(files_, effect));
    }
    if (places.size() == 1) {
      add(effect.label, *places.begin());
    }
  }

  void add(const std::string& effect, const std::optional<CodePlace>& place) {
    const auto is_shown = [&](const CodeLine& line) { return line.file == place->file && line.line == place->line; };
    if (!place || !files_.contains(place->file) || std::ranges::any_of(lines, is_shown) ||
        lines.size() == kMostCodeLines) {
      return;
    }
    std::istringstream text(files_.at(place->file));
    std::string code;
    for (std::size_t number = 0; number < place->line; ++number) {
      std::getline(text, code);
    }
    // As in a label, it is cut and its passwords are masked.
    lines.push_back({effect, place->file, place->line, std::string(trim(Labeller{}(trim(code)).substr(1)))});
  }

  const Evidence& evidence_;
  CodeFiles files_;
  std::vector<PlacedEvent> placed_;
};

}  // namespace

std::vector<CodeLine> locate_effects(const Finding& finding, const Evidence& evidence, const CodeFiles& files) {
  std::vector<std::string> texts(finding.story.size());
  std::ranges::transform(finding.story, texts.begin(), &StoryLine::text);
  texts.push_back(finding.diagnosis ? finding.diagnosis->cause : "");
  Locator locator(evidence, files);
  for (const std::string& text : texts) {
    for (const TextSpan& span : spans_of(text)) {
      if (span.is_code) {
        locator.add_label(std::string(span.text));
      }
    }
  }
  if (const Difference& first = evidence.differences.front(); locator.lines.empty() && !first.sink.empty()) {
    if (finding.diagnosis && finding.diagnosis->blames_deletion) {
      locator.add_deleter(first);
    }
    locator.add_writer(first);
  }
  return std::move(locator.lines);
}

}  // namespace samesink
