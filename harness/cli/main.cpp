#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "adapters/base/error.h"
#include "adapters/base/text.h"
#include "adapters/os/cores.h"
#include "adapters/os/log.h"
#include "harness/cli/commands.h"
#include "harness/cli/init/init.h"
#include "harness/cli/version.h"
#include "harness/machine/tracer/reaper.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

constexpr std::size_t kMostJobs = 256;

/// The command line, as it was typed.
struct Arguments {
  std::string where = ".";
  std::vector<std::string> faults;
  std::string budget;
  std::string shard;
  std::string setup;
  bool no_prune = false;
  RunOptions run;
  ReplayOptions replay;
  std::vector<std::string> words;
  bool looks = false;
  int verbosity = 0;
};

void add_report_files(CLI::App& command, ReportFiles& files) {
  command.add_option("--json", files.json, "Write the whole report as JSON")->type_name("FILE");
  command.add_option("--junit", files.junit, "Write JUnit XML, for a CI's test view")->type_name("FILE");
  command.add_option("--html", files.html, "Write one self-contained page")->type_name("FILE");
  command.add_option("--markdown", files.markdown, "Write a summary, such as $GITHUB_STEP_SUMMARY")->type_name("FILE");
}

void add_run(CLI::App& app, Arguments& given) {
  CLI::App& run = *app.add_subcommand("run", "Check a pipeline under faults");
  CheckOptions& check = given.run.check;
  given.run.jobs = std::min(available_cores(), kMostJobs);
  run.add_option("spec", given.where, "A samesink.toml, or the folder that holds one (default: this folder)")
      ->type_name("PATH");
  run.add_option("--fault", given.faults, "Try only this fault; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->delimiter(',');
  run.add_option("--scenario", given.run.scenarios, "Run only this scenario file; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  run.add_option("--seed", check.seed, "For what is drawn at random (default: 1)")->type_name("N");
  run.add_option("--trials", check.trials, "How many trials of each fault to draw (default: 50)")
      ->option_text("N")
      ->check(CLI::Range(0, 1'000'000));
  run.add_option("--jobs", given.run.jobs, "Trials at a time (default: the cores available)")
      ->option_text("N")
      ->check(CLI::Range(std::size_t{1}, kMostJobs));
  run.add_option("--budget", given.budget, "Stop searching after this long, such as 60s or 5m")->type_name("TIME");
  run.add_flag("--quick", check.quick, "Try only each fault's core, the least that a pass needs");
  run.add_flag("--fail-fast", check.fail_fast, "Stop at the first finding");
  run.add_flag("--require-exhaustive", check.require_exhaustive, "Be inconclusive if a point was left untried");
  run.add_flag("--no-prune", given.no_prune, "Really run every trial from the start");
  run.add_option("--shard", given.shard, "Do part K of N, for `samesink merge`")->type_name("K/N");
  run.add_option("--out", given.run.out, "Where findings are saved (default: .samesink beside the spec)")
      ->type_name("DIR");
  add_report_files(run, given.run.files);
  std::vector<Fault> optional = all_faults();
  std::erase_if(optional, [](Fault fault) { return type_of(fault).on_by_default; });
  run.footer(fmt::format("Faults on by default:\n  {}\nOff by default:\n  {}", join(names_of(default_faults()), " "),
                         join(names_of(optional), " ")));
}

void add_other_commands(CLI::App& app, Arguments& given) {
  CLI::App& init =
      *app.add_subcommand("init", "Watch a command run, and write a spec for it: samesink init -- COMMAND");
  init.add_option("command", given.words, "The pipeline's command, after --")->required()->type_name("");
  init.add_option("--setup", given.setup, "A shell line that must run first, such as one that creates tables")
      ->type_name("LINE");

  CLI::App& replay = *app.add_subcommand("replay", "Run one scenario file, such as a saved finding");
  replay.add_option("scenario", given.replay.scenario, "The scenario file")->required()->type_name("FILE");
  CLI::Option* keep = replay.add_flag("--keep", given.replay.keep, "Leave the trial's and the clean run's workspaces");
  replay.add_flag("--shell", given.replay.shell, "Open a shell at the moment after the fault")->excludes(keep);
  replay.add_option("--out", given.replay.out, "Where --keep leaves them (default: .samesink beside the spec)")
      ->type_name("DIR");
  add_report_files(replay, given.run.files);

  CLI::App& trace = *app.add_subcommand("trace", "List the clean run's effects, by the labels that scenarios use");
  trace.add_option("spec", given.where, "A samesink.toml, or the folder that holds one")->type_name("PATH");
  trace.add_flag("--looks", given.looks, "List locks and looks too");

  CLI::App& list = *app.add_subcommand("list", "List the scenario files and faults that `run` would try");
  list.add_option("spec", given.where, "A samesink.toml, or the folder that holds one")->type_name("PATH");

  CLI::App& merge = *app.add_subcommand("merge", "Join the JSON reports of all shards into one verdict");
  merge.add_option("shards", given.words, "Each shard's JSON report")->required()->type_name("FILE");
  add_report_files(merge, given.run.files);

  CLI::App& fetch = *app.add_subcommand("fetch", "Download what a type of sink needs: samesink fetch kafka");
  fetch.add_option("type", given.words, "The type of sink")->required()->type_name("NAME");
}

RunOptions run_options(const Arguments& given) {
  RunOptions options = given.run;
  CheckOptions& check = options.check;
  check.reductions = given.no_prune ? Reductions{} : all_reductions();
  for (const std::string& name : given.faults) {
    const std::optional<Fault> fault = fault_named(name);
    if (!fault) {
      throw UserError(fmt::format("--fault {}: there is no such fault", name), suggest(name, names_of(all_faults())));
    }
    check.faults.push_back(*fault);
  }
  if (!given.budget.empty()) {
    options.budget = parse_duration(given.budget);
    if (!options.budget) {
      throw UserError(fmt::format("--budget {}: that is not a length of time", given.budget), "write 90s, 5m or 1h");
    }
  }
  char extra = 0;
  if (!given.shard.empty() &&
      (std::sscanf(given.shard.c_str(), "%6zu/%6zu%c", &check.shard, &check.shards, &extra) != 2 || check.shard < 1 ||
       check.shard > check.shards || given.shard.find('-') != std::string::npos)) {
    throw UserError(fmt::format("--shard {}: it must be K/N, with K from 1 to N", given.shard),
                    "for example --shard 2/4");
  }
  options.sharded = !given.shard.empty();
  return options;
}

int dispatch(const std::string& command, const Arguments& given) {
  if (command == "run") {
    return run_command(given.where, run_options(given));
  }
  if (command == "replay") {
    return replay_command(given.replay, given.run.files);
  }
  if (command == "trace") {
    return trace_command(given.where, given.looks);
  }
  if (command == "list") {
    return list_command(given.where);
  }
  if (command == "fetch") {
    std::ranges::for_each(given.words, [](const std::string& type) { fmt::print("{}\n", fetch_for_sink(type)); });
    return 0;
  }
  return command == "merge" ? merge_command(given.words, given.run.files) : init_command(given.words, given.setup);
}

int run_command_line(int count, char** words) {
  CLI::App app(
      "samesink tests whether a data pipeline is idempotent. It runs the pipeline again and again under kills,\n"
      "redelivery, disorder and races, and checks that the sinks end equal to one clean run.\n",
      "samesink");
  Arguments given;
  app.set_version_flag("--version", fmt::format("samesink {}", version()));
  app.add_flag("-v,--verbose", given.verbosity, "Log each trial; twice, each effect");
  app.require_subcommand(0, 1)->fallthrough();
  add_run(app, given);
  add_other_commands(app, given);
  app.footer(
      "Start in the pipeline's folder with `samesink init -- COMMAND`, then `samesink run`.\n"
      "Exit codes: 0 pass, 1 fail, 2 error, 3 inconclusive.");
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_code_of(Verdict::kError);
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return exit_code_of(Verdict::kError);
  }
  log::set_level(static_cast<log::Level>(std::min(given.verbosity, 2)));
  return run_with_reaper([&] {
    return reporting_errors([&] { return dispatch(app.get_subcommands().front()->get_name(), given); },
                            given.run.files);
  });
}

}  // namespace
}  // namespace samesink

int main(int count, char** words) {
  return samesink::reporting_errors([&] { return samesink::run_command_line(count, words); }, {});
}
