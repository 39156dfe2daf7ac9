#include "harness/trial/failure.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "harness/machine/tracer/paths.h"
#include "harness/machine/tracer/tracer.h"

namespace samesink {
namespace {

constexpr std::size_t kLinesShown = 12;
constexpr std::size_t kRefusalsShown = 3;

}  // namespace

std::string describe_ending(const Ending& ending, const PipelineSpec& pipeline) {
  switch (ending.kind) {
    case Ending::Kind::kExited:
      return fmt::format("exit {}", ending.exit_code);
    case Ending::Kind::kIdle:
      return "stopped once idle";
    case Ending::Kind::kKilled:
      return "killed";
    case Ending::Kind::kTerminated:
      return "terminated";
    case Ending::Kind::kTimedOut:
      return fmt::format("timed out after {}s", std::chrono::duration<double>(pipeline.timeout).count());
    default:
      return "not started";
  }
}

Note forbidden_tracing() {
  return {"tracing is forbidden here (" + why_tracing_is_forbidden() + ")",
          "allow ptrace: in Docker add --cap-add SYS_PTRACE; with Yama set kernel.yama.ptrace_scope to 1 or less;\n"
          "and do not run samesink under a debugger or strace"};
}

Note explain_refusal(const Refusal& refusal, const Spec& spec) {
  if (refusal.connection) {
    return {fmt::format("a connection to {} was refused: it is not a sink", refusal.name),
            fmt::format("if every trial may really reach it, add: [workspace] connect = [{}]",
                        toml_quote(valid_utf8(refusal.name)))};
  }
  if (!is_within(refusal.name, spec.project.string())) {
    return {fmt::format("a write to {} was refused: it is outside the workspace", refusal.name),
            fmt::format("if every trial may really write it, add: [workspace] writable = [{}]",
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

UserError failure_of(const std::string& what, const Command& command, const Performance& performance,
                     const Spec& spec) {
  const Ending& ending = performance.endings[0];
  std::vector<std::string> hint;
  std::vector<std::string> lines = printable_lines(ending.output);
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), kLinesShown)));
  std::size_t shown = 0;
  for (const Refusal& refusal : performance.refusals) {
    if (shown++ < kRefusalsShown) {
      const Note note = explain_refusal(refusal, spec);
      hint.insert(hint.end(), {note.text + ";", note.hint});
    }
  }
  if (ending.kind == Ending::Kind::kTimedOut) {
    hint.emplace_back("raise pipeline.timeout, or set until_idle = \"2s\" for a consumer that never exits");
  } else if (hint.empty()) {
    hint.emplace_back("it runs in a copy of the spec's folder, with empty sinks and an empty HOME");
  }
  hint.emplace_back(lines.empty() ? "it printed nothing" : "it printed:");
  std::ranges::transform(lines, std::back_inserter(hint), [](const std::string& line) { return "  " + line; });
  return UserError(fmt::format("{} fails: `{}`: {}", what, command.text, describe_ending(ending, spec.pipeline)),
                   join(hint, "\n"));
}

}  // namespace samesink
