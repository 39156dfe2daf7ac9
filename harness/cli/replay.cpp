#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/cli/commands.h"
#include "harness/cli/single_machine.h"
#include "harness/machine/workspace/project_lock.h"
#include "reports/row_table.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

/// A saved finding may have been moved into `scenarios/`, away from the place that its `spec` is relative to.
fs::path spec_of(const fs::path& scenario) {
  const TomlTable file = TomlTable::load(scenario);
  const std::optional<std::string> named = file.string("spec");
  if (named && (fs::exists(scenario.parent_path() / *named) || !file.boolean("saved").value_or(false))) {
    return display_path(scenario.parent_path() / *named);
  }
  if (const std::optional<fs::path> nearest = nearest_spec(scenario)) {
    return display_path(*nearest);
  }
  throw UserError(fmt::format("there is no {} above {}", kSpecName, scenario.string()),
                  "name it in the scenario: spec = \"../samesink.toml\"");
}

/// A point with no `nth` is looked at in its first match.
Scenario single_trial(const fs::path& file, const Servers& servers) {
  Scenario scenario = read_scenario(TomlTable::load(file), servers.data).scenario;
  for (Step& step : scenario.steps) {
    for (Injection& injection : step.injections) {
      std::ranges::for_each(injection.points, [](Point& point) { point.nth = std::max<std::size_t>(point.nth, 1); });
    }
  }
  return scenario;
}

void copy_workspace(const Layout& layout, const fs::path& to) {
  fs::create_directories(to);
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(layout.work(), fs::directory_options::skip_permission_denied)) {
    const fs::path copy = to / entry.path().lexically_relative(layout.work());
    if (entry.is_symlink()) {
      fs::copy_symlink(entry.path(), copy);
    } else if (entry.is_directory()) {
      fs::create_directory(copy);
    } else if (entry.is_regular_file()) {
      fs::copy_file(entry.path(), copy);
    }
  }
}

void keep_run(SingleMachine& single, const Scenario& scenario, const fs::path& folder) {
  const std::vector<Attempt> attempts = single.run(scenario).history.attempts;
  copy_workspace(single.machine.layout(), folder / "workspace");
  for (std::size_t index = 0; index < attempts.size(); ++index) {
    for (std::size_t run = 0; run < 2; ++run) {
      if (const Ending& ending = attempts[index].endings.at(run); ending.kind != Ending::Kind::kNotStarted) {
        write_file(folder / fmt::format("attempt-{}{}.log", index + 1, run == 0 ? "" : "b"), ending.output);
      }
    }
  }
  // Servers do not outlive the command, so every sink is also kept as text, which suits diff.
  std::string rows;
  for (const Reading::Part& part : single.machine.read().parts) {
    for (const auto& [name, table] : part.snapshot.tables) {
      std::multiset<std::string> lines;
      for (std::size_t row = 0; row < table.size(); ++row) {
        std::string line = printable(table_of({.sink = part.sink, .table = name}));
        std::ranges::for_each(table.row(row),
                              [&](const Value& cell) { line += "\t" + printable(spelling_of(cell, {})); });
        lines.insert(line + "\n");
      }
      std::ranges::for_each(lines, [&](const std::string& line) { rows += line; });
    }
  }
  single.machine.sinks().mask(rows);
  write_file(folder / "sinks.tsv", rows);
}

void keep(SingleMachine& single, const Scenario& scenario, const fs::path& folder) {
  // An earlier copy may have been worked in, so it is never replaced.
  fs::path fresh = folder;
  for (int number = 2; fs::exists(fresh); ++number) {
    fresh = fmt::format("{}-{}", folder.string(), number);
  }
  keep_run(single, scenario, fresh / "trial");
  keep_run(single, reference_of(scenario), fresh / "clean");
  const std::string shown = shell_quote(display_path(fresh));
  fmt::print(
      "\nKept, each with its workspace/, its attempts' output and its sinks as text:\n  cd {0}/trial/workspace\n"
      "  cd {0}/clean/workspace\n  diff {0}/clean/sinks.tsv {0}/trial/sinks.tsv\n",
      printable(shown));
}

/// It needs the terminal, so unlike a run it stays in our session.
void open_shell(const SingleMachine& single, const Scenario& scenario, std::size_t step) {
  const char* chosen = std::getenv("SHELL");
  SpawnOptions options = single.machine.options_for(
      Command::program({chosen != nullptr && *chosen != '\0' ? chosen : "/bin/sh"}), &scenario, step);
  options.input = STDIN_FILENO;
  options.output = STDOUT_FILENO;
  options.errors = STDERR_FILENO;
  options.keeps_terminal = true;
  fmt::print(
      "This shell is in the trial's workspace, just after the fault, with its servers up and its variables set.\n"
      "Nothing here is guarded. The pipeline's command is: {}\nLeave with `exit`.\n",
      printable(single.servers.spec.pipeline.run.text));
  if (single.servers.spec.has_addresses()) {
    fmt::print("A sink's `address` is not redirected here: a connection to it reaches the real server.\n");
  }
  std::fflush(stdout);
  TEMP_FAILURE_RETRY(::waitpid(spawn(options), nullptr, 0));
}

/// Stops at the first fault at a point; any other fault is over when the last step is.
void explore_in_shell(SingleMachine& single, const Scenario& scenario) {
  const auto struck = std::ranges::find_if(scenario.steps, [](const Step& step) { return !step.injections.empty(); });
  const Outcome outcome = single.run(scenario, {.reduced = Manner::Reduced::kNot, .stops_after_fault = true});
  if (outcome.kind == Outcome::Kind::kUnreached) {
    throw UserError("the scenario's point was never reached",
                    "replay it without --shell to see the labels that did come");
  }
  open_shell(single, scenario, std::min<std::size_t>(struck - scenario.steps.begin(), scenario.steps.size() - 1));
}

}  // namespace

int replay_command(const ReplayOptions& options, const ReportFiles& files) {
  const fs::path spec = spec_of(options.scenario);
  const fs::path out = options.out.empty() ? spec.parent_path() / kOutName : options.out;
  const int code =
      options.shell
          ? 0
          : run_command(spec, {.check = {.replay = true}, .scenarios = {options.scenario}, .out = out, .files = files});
  if ((!options.keep && !options.shell) || code == exit_code_of(Verdict::kError)) {
    return code;
  }
  const auto explore = [&] {
    Spec loaded = load_spec(spec);
    const ProjectLock lock(loaded.project);
    SingleMachine single(std::move(loaded), out);
    const Scenario scenario = single_trial(options.scenario, single.servers);
    options.shell ? explore_in_shell(single, scenario) : keep(single, scenario, out / "kept" / options.scenario.stem());
    return code;
  };
  // The reports are written by now, and an error must not replace them.
  return reporting_errors(explore, {});
}

}  // namespace samesink
