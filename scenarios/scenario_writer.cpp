#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "scenarios/faults/fault_type.h"
#include "scenarios/inline_records.h"
#include "scenarios/scenario_file.h"

namespace samesink {
namespace {

std::string write_records(const Dataset& data, const RecordIds& records) {
  std::vector<std::vector<std::uint32_t>> positions(data.inputs().size());
  for (const RecordId id : records) {
    positions[data.input_of(id)].push_back(data.record(id).position);
  }
  std::vector<std::string> parts;
  for (std::size_t input = 0; input < positions.size(); ++input) {
    const std::string list = fmt::format("[{}]", fmt::join(positions[input], ", "));
    if (data.inputs()[input].name.empty()) {
      return fmt::format("records = {}\n", list);
    }
    parts.push_back(fmt::format("{} = {}", toml_quote(data.inputs()[input].name), list));
  }
  return parts.empty() ? "" : fmt::format("records = {{ {} }}\n", join(parts, ", "));
}

std::string write_point(const Injection& strike, const Point& point, std::size_t attempt) {
  const AtPoint& at_point = at_point_of(strike.fault);
  const bool one_moment = !at_point.moments.contains("before") || !at_point.moments.contains("after");
  const std::string code = at_point.code_key.empty() ? "" : at_point.write_code(strike.code);
  std::string text = fmt::format("{} = {}", one_moment ? "at" : name_of(point.when), quote_loosely(point.glob));
  text += point.nth > 0 ? fmt::format(", nth = {}", point.nth) : "";
  text += code.empty() ? "" : fmt::format(", {} = {}", at_point.code_key, code);
  text += attempt > 0 ? fmt::format(", attempt = {}", attempt) : "";
  text += strike.joins ? ", second = true" : "";
  return fmt::format("{{ {} }}", text);
}

std::string write_strikes(const std::vector<Injection>& injections) {
  const bool numbered = injections.size() > 1 && std::ranges::any_of(injections, [&](const Injection& strike) {
                          return strike.fault != injections.front().fault || is_race(strike.fault) || strike.joins;
                        });
  std::map<Fault, std::vector<std::string>> points;
  for (std::size_t index = 0, attempt = 0; index < injections.size(); ++index) {
    attempt += injections[index].joins ? 0 : 1;
    for (const Point& point : injections[index].points) {
      const bool first = &point == injections[index].points.data();
      points[injections[index].fault].push_back(write_point(injections[index], point, numbered && first ? attempt : 0));
    }
  }
  std::string text;
  for (const auto& [fault, list] : points) {
    text += fmt::format("{} = {}\n", name_of(fault), list.size() == 1 ? list[0] : "[" + join(list, ", ") + "]");
  }
  return text;
}

}  // namespace

std::string write_scenario(const ScenarioFile& file) {
  std::string text = "version = 1\n";
  text += file.about.empty() ? "" : fmt::format("about = {}\n", quote_loosely(file.about));
  text += file.spec.empty() ? "" : fmt::format("spec = {}\n", quote_loosely(file.spec));
  text += file.saved ? "saved = true\n" : "";
  text += file.faults.empty() ? "" : fmt::format("faults = [\"{}\"]\n", join(names_of(file.faults), "\", \""));
  text += file.scenario.recut ? "rebatch = true\n" : "";
  for (const Step& step : file.scenario.steps) {
    text += "\n[[step]]\n";
    text += step.rerun ? "rerun = true\n"
                       : fmt::format("batch = {}\n{}", step.batch, write_records(*file.scenario.data, step.records));
    text += step.evict ? "evict = true\n" : "";
    text += step.clock ? "clock = true\n" : "";
    for (const auto& [fault, value] : step.step_faults) {
      text += fmt::format("{} = {}\n", name_of(fault), type_of(fault).at_step->write(value));
    }
    text += write_strikes(step.injections);
  }
  return file.saved ? text + write_inline_records(file.scenario) : text;
}

}  // namespace samesink
