#include <fmt/core.h>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "harness/cli/commands.h"
#include "harness/cli/single_machine.h"
#include "harness/explain/errors.h"
#include "harness/explain/story.h"
#include "harness/machine/workspace/project_lock.h"

namespace samesink {
namespace {

/// Prints a line for each stretch of equal labels. Returns how many events it left out.
std::size_t print_events(const std::vector<Event>& events, bool everything) {
  std::vector<std::pair<std::string, std::size_t>> lines;
  std::size_t hidden = 0;
  for (const Event& event : events) {
    if (event.fate != Event::Fate::kDone) {
      continue;
    }
    if (!everything && event.effect.is_look()) {
      ++hidden;
    } else if (!lines.empty() && lines.back().first == event.effect.label) {
      ++lines.back().second;
    } else {
      lines.emplace_back(event.effect.label, 1);
    }
  }
  for (const auto& [label, count] : lines) {
    fmt::print("  {}{}\n", printable(label), count > 1 ? fmt::format("  ({} times)", count) : "");
  }
  return hidden;
}

}  // namespace

int trace_command(const std::filesystem::path& where, bool everything) {
  Spec spec = load_spec(where);
  if (const Note why = forbidden_tracing(); !why.text.empty()) {
    throw UserError(why.text, why.hint);
  }
  const ProjectLock lock(spec.project);
  SingleMachine single(std::move(spec), kOutName);
  const Servers& servers = single.servers;
  const std::vector<Attempt> attempts = single.clean_run().attempts;
  const Scenario clean = clean_scenario(servers.data);
  std::size_t hidden = 0;
  for (const Attempt& attempt : attempts) {
    const Step& step = clean.steps[attempt.move.step];
    const std::string batch = fmt::format("batch {} ({})", printable(clean.data->label(step.batch, step.records)),
                                          plural(step.records.size(), "record"));
    fmt::print("{}{}: {}\n", attempt.move.kind == Move::Kind::kFinish ? batch : name_of(attempt, servers.spec),
               attempt.is_retry ? ", retry" : "", describe_ending(attempt.endings[0], servers.spec.pipeline));
    hidden += print_events(attempt.events, everything);
  }
  if (hidden > 0) {
    fmt::print("\n--looks also shows the {} locks and looks, at which races switch.\n", hidden);
  }
  for (const Refusal& refusal : single.player.take_notes().refusals) {
    fmt::print("warning: {}\n", printable(explain_refusal(refusal, servers.spec).text));
  }
  return 0;
}

}  // namespace samesink
