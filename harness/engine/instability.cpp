#include "harness/engine/instability.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "scenarios/labels.h"

namespace samesink {

std::vector<std::string> globs_to_ignore(const Difference& difference, const Spec& spec) {
  const bool is_sql = spec.sink(difference.sink).traits().sql;
  const std::string table = is_sql ? glob_escape(difference.table) : family_of(difference.table);
  const bool nameless = difference.table.empty() || difference.table == ".";
  std::vector<std::string> globs;
  globs.reserve(difference.confined_to.size());
  for (const std::string& column : difference.confined_to) {
    globs.push_back((nameless ? "" : table + ".") + glob_escape(column));
  }
  return globs.empty() ? std::vector{table} : globs;
}

std::string lines_to_ignore(const std::vector<Difference>& differences, const Spec& spec) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> lists;
  for (const Difference& difference : differences) {
    // A step that is stuck has no sink, nor has an assertion that is broken for a moment.
    if (difference.symptom == Symptom::kAssertion || difference.sink.empty()) {
      continue;
    }
    const CompareRules& rules = spec.sink(difference.sink).spec().rules;
    const bool by_column = !difference.confined_to.empty();
    std::vector<std::string>& list =
        lists.try_emplace({difference.sink, by_column ? "ignore" : "exclude"}, by_column ? rules.ignore : rules.exclude)
            .first->second;
    for (const std::string& glob : globs_to_ignore(difference, spec)) {
      if (std::ranges::count(list, glob) == 0) {
        list.push_back(glob);
      }
    }
  }
  std::vector<std::string> lines;
  for (auto& [place, globs] : lists) {
    std::ranges::transform(globs, globs.begin(), [](const std::string& glob) { return toml_quote(valid_utf8(glob)); });
    lines.push_back(fmt::format("{} = [{}]  # under [sinks.{}]", place.second, join(globs, ", "), place.first));
  }
  return join(lines, "\n");
}

Note explain_instability(const std::vector<Difference>& differences, const Spec& spec) {
  const Difference& first = differences.front();
  const std::string columns = first.confined_to.empty() ? "" : fmt::format(" ({})", join(first.confined_to, ", "));
  return {
      fmt::format("two clean runs differ in {}{}, so a fault's difference would prove nothing", table_of(first),
                  columns),
      "if that is a timestamp or a random id, leave it out of the comparison:\n" + lines_to_ignore(differences, spec)};
}

}  // namespace samesink
