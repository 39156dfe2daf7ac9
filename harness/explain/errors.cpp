#include "harness/explain/errors.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"

namespace samesink {
namespace {

constexpr std::size_t kLinesShown = 12;
constexpr std::size_t kRefusalsShown = 3;

}  // namespace

Note explain_refusal(const Refusal& refusal, const Spec& spec) {
  if (refusal.kind == Refusal::Kind::kSignal) {
    return {fmt::format("a signal to {} was refused: it is no part of the trial", refusal.name),
            "a process id that an earlier run left in a file may belong to anybody by now"};
  }
  if (refusal.kind == Refusal::Kind::kObject) {
    return {fmt::format("the use of {} was refused: it was there before the trial", refusal.name),
            "remove it, or give the pipeline another key while it is checked"};
  }
  if (refusal.kind == Refusal::Kind::kConnection) {
    return {fmt::format("a connection to {} was refused: it is not a sink", refusal.name),
            fmt::format("if every trial may really reach it, add: [workspace] connect = [{}]",
                        toml_quote(valid_utf8(refusal.name)))};
  }
  if (!is_within(refusal.name, spec.project.string())) {
    return {
        fmt::format("a write to {} was refused: it is outside the workspace", refusal.name),
        fmt::format(
            "keep state in the project or under HOME; for what all trials may share, add: [workspace] writable = [{}]",
            toml_quote(valid_utf8(refusal.name)))};
  }
  const std::string inner = std::filesystem::path(refusal.name).lexically_relative(spec.project);
  for (std::filesystem::path folder = inner; !folder.empty(); folder = folder.parent_path()) {
    if (any_glob_matches(spec.workspace.share, folder) || any_glob_matches(spec.workspace.share, folder.filename())) {
      return {fmt::format("a write to {} was refused: {} is shared, and so read-only", inner, folder.string()),
              "to have it copied instead, leave it out of: [workspace] share = [...]"};
    }
  }
  return {fmt::format("a write to {} was refused: your own folder is never written", refusal.name),
          "use a relative path, or show the workspace at that path with: [workspace] mount = true"};
}

UserError explain_failure(const CommandFails& failure, const Spec& spec) {
  const Attempt& attempt = failure.attempt;
  const std::string what = failure.what();
  const PipelineSpec& pipeline = spec.pipeline;
  const Command& command = what == kSetup ? pipeline.setup.value() : pipeline.command(attempt.programs[0]);
  const Ending& ending = attempt.endings[0];
  std::vector<std::string> hint;
  std::vector<std::string> lines = printable_lines(ending.output);
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), kLinesShown)));
  std::size_t shown = 0;
  for (const Refusal& refusal : attempt.refusals) {
    if (shown++ < kRefusalsShown) {
      const Note note = explain_refusal(refusal, spec);
      hint.insert(hint.end(), {note.text + ";", note.hint});
    }
  }
  const bool is_service = pipeline.service && what != kSetup && attempt.programs[0] == Program::kPipeline;
  if (ending.kind == Ending::Kind::kTimedOut && is_service) {
    hint.emplace_back(
        "a service must look at each delivery and then stop changing its sinks: exclude a table of heartbeats, or "
        "raise pipeline.timeout");
  } else if (ending.kind == Ending::Kind::kTimedOut) {
    hint.emplace_back("raise pipeline.timeout, or set service = true for a consumer that never exits");
  } else if (hint.empty()) {
    hint.emplace_back("it runs in a copy of the spec's folder, with empty sinks and an empty HOME");
  }
  hint.emplace_back(lines.empty() ? "it printed nothing" : "it printed:");
  std::ranges::transform(lines, std::back_inserter(hint), [](const std::string& line) { return "  " + line; });
  return UserError(fmt::format("{} fails: `{}`: {}", what, command.text, describe_ending(ending, spec.pipeline)),
                   join(hint, "\n"));
}

}  // namespace samesink
