#include "harness/cli/init/tables.h"

#include <algorithm>

#include "adapters/base/text.h"
#include "harness/cli/init/bookkeeping.h"
#include "harness/cli/init/inputs.h"
#include "harness/cli/init/tools.h"
#include "harness/engine/instability.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

/// The names of a sink's tables that hold no results: a cursor's one row, a list of keys, or a log with its times.
std::vector<std::string> bookkeeping_in(const Reading::Part& part, const Draft::Sink& sink, const SourceValues& values,
                                        const std::vector<Difference>& unstable) {
  std::vector<std::string> names;
  for (const auto& [name, table] : part.snapshot.tables) {
    const SourceValues::Held held = values.held_by(table);
    const bool acts_so = table.size() <= 1 || held == SourceValues::Held::kKeys ||
                         std::ranges::count(unstable, name, &Difference::table) > 0;
    if (sink.type != "files" && acts_so && held != SourceValues::Held::kRecords &&
        (sounds_like_bookkeeping(name) || sounds_like_bookkeeping(sink.path))) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace

void refine_sinks(SingleMachine& single, Draft& draft) {
  const auto first = single.clean_run().reading;
  // Each run's clock starts from `setup`, and the first run may have been the slower.
  const std::vector<Difference> unstable = compare(first, single.clean_run(first->time + kOverASecond).reading);
  const SourceValues values(draft.source ? single.servers.records.get() : nullptr);
  const bool has_results = std::ranges::any_of(first->parts, [&](const Reading::Part& part) {
    return bookkeeping_in(part, draft.sink_named(part.sink), values, unstable).size() < part.snapshot.tables.size();
  });
  std::vector<std::vector<std::string>> primary_keys;
  for (const Reading::Part& part : first->parts) {
    Draft::Sink& sink = draft.sink_named(part.sink);
    const std::vector<std::string> notes =
        has_results ? bookkeeping_in(part, sink, values, unstable) : std::vector<std::string>{};
    sink.compare = notes.empty() || notes.size() < part.snapshot.tables.size();
    std::ranges::copy(tables_of_tools(part.snapshot), std::inserter(sink.exclude, sink.exclude.end()));
    Draft::Names results;
    for (const auto& [name, table] : part.snapshot.tables) {
      if (std::ranges::count(notes, name) == 0) {
        results.insert(name);
        primary_keys.push_back(table.key);
      }
    }
    for (const std::string& name : notes) {
      sink.exclude.insert(sink.type == "redis" ? glob_sparing(results, name, {family_of(name)}) : glob_escape(name));
    }
  }
  for (const Difference& difference : unstable) {
    Draft::Sink& sink = draft.sink_named(difference.sink);
    if (any_glob_matches({sink.exclude.begin(), sink.exclude.end()}, difference.table)) {
      continue;
    }
    // Leaving a whole table out could empty the check.
    if (difference.confined_to.empty()) {
      draft.unstable.insert(table_of(difference));
    } else {
      std::ranges::copy(globs_to_ignore(difference, single.servers.spec),
                        std::inserter(sink.ignore, sink.ignore.end()));
    }
  }
  if (draft.source) {
    guess_key(single.servers, primary_keys, *draft.source);
  }
}

}  // namespace samesink
