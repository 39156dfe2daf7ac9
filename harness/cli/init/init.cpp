#include "harness/cli/init/init.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/cli/init/guesses.h"
#include "harness/engine/instability.h"
#include "harness/machine/tracer/tracer.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kUsualBatches = 3;
constexpr std::chrono::minutes kPatience{10};

using Observed = std::shared_ptr<const Reading>;

/// A pipeline written for samesink finds its input by a variable, so that must name something from the start.
std::string likeliest_input(const Project& project) {
  std::pair<std::uint64_t, std::string> largest;
  for (const auto& [name, original] : project.originals()) {
    largest = is_named_like_records(name) && name.find('/') == std::string::npos
                  ? std::max(largest, {original.size, name})
                  : largest;
  }
  return largest.second;
}

/// Runs the command in a copy without `fresh`, and drafts a spec from that. Returns the files of the copy that are
/// left from earlier runs.
std::vector<std::string> watch(Draft& draft, const std::vector<std::string>& fresh) {
  Spec spec{.file = kSpecName,
            .project = fs::current_path(),
            .pipeline = {.run = draft.command, .timeout = kPatience, .retries = 0}};
  spec.workspace.fresh = fresh;
  spec.pipeline.env["SAMESINK_INPUT"] = likeliest_input(Project(spec, {}));
  SingleMachine single(std::move(spec), kOutName);
  const Servers& servers = single.servers;
  const Attempt run = single.clean_run().attempts.back();
  draft = {.command = draft.command, .is_shell_line = draft.is_shell_line, .source = guess_source(single, run)};
  guess_outputs(single, run, draft);
  std::vector<std::string> leftovers;
  for (const Event& event : run.events) {
    for (const std::string& name : {event.effect.path, event.effect.target}) {
      const auto original = servers.project.originals().find(name);
      const bool is_own = !event.effect.is_look() ||
                          (sounds_like_bookkeeping(name) && !name.starts_with('.') && !is_named_like_code(name));
      if (original != servers.project.originals().end() && S_ISREG(original->second.mode) && is_own &&
          !(draft.source && draft.source->file == name)) {
        leftovers.push_back(glob_escape(name));
      }
    }
  }
  return leftovers;
}

SingleMachine machine_for(const Draft& draft) {
  return {read_spec(TomlTable::parse(text_of(draft), kSpecName), kSpecName), kOutName};
}

Draft::Sink& sink_named(Draft& draft, const std::string& name) {
  return *std::ranges::find(draft.sinks, name, &Draft::Sink::name);
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) {
    list.push_back(item);
  }
}

/// Finds the keys, the bookkeeping tables, and the columns that differ a second later.
void refine(Draft& draft) {
  SingleMachine rehearsal = machine_for(draft);
  const Observed first = rehearsal.clean_run().reading;
  const Observed second = rehearsal.clean_run(kOverASecond).reading;
  std::vector<std::vector<std::string>> primary_keys;
  for (const Reading::Part& part : first->parts) {
    const auto& tables = part.snapshot.tables;
    const bool has_results =
        std::ranges::any_of(tables, [](const auto& table) { return !sounds_like_bookkeeping(table.first); });
    for (const auto& [name, table] : tables) {
      if (has_results && sounds_like_bookkeeping(name) && table.kind == Table::Kind::kRelation) {
        sink_named(draft, part.sink).exclude.push_back(glob_escape(name));
      } else {
        primary_keys.push_back(table.key);
      }
    }
  }
  for (const Difference& difference : compare(first, second)) {
    Draft::Sink& sink = sink_named(draft, difference.sink);
    // Leaving a whole table out could empty the check, so `run` is left to explain that difference.
    if (!difference.confined_to.empty() && !any_glob_matches(sink.exclude, difference.table)) {
      for (const std::string& glob : globs_to_ignore(difference, rehearsal.servers.spec)) {
        add_once(sink.ignore, glob);
      }
    }
  }
  if (draft.source) {
    guess_key(rehearsal.servers.spec, *rehearsal.servers.data, primary_keys, *draft.source);
  }
}

/// The way of delivering in several batches that ends as one batch does is the way that the pipeline expects.
void choose_batches(Draft& draft) {
  const Observed whole = machine_for(draft).clean_run().reading;
  Draft cut = draft;
  cut.source->batches = std::min(kUsualBatches, draft.source->records);
  for (const std::string& mode :
       draft.source->mode == "files" ? std::vector<std::string>{"files"} : std::vector<std::string>{"batch", "log"}) {
    cut.source->mode = mode;
    try {
      if (compare(whole, machine_for(cut).clean_run().reading).empty()) {
        draft = cut;
        return;
      }
    } catch (const UserError&) {
      continue;  // It cannot take its input that way.
    }
  }
}

}  // namespace

int init_command(const std::vector<std::string>& words) {
  if (fs::exists(fs::symlink_status(kSpecName))) {
    throw UserError(fmt::format("there is a {} here already", kSpecName),
                    "init never overwrites one; move it away to start again");
  }
  if (!why_tracing_is_forbidden().empty()) {
    throw UserError("init cannot watch the command: " + why_tracing_is_forbidden(),
                    "allow ptrace, or write the spec by hand");
  }
  Draft draft{.command = words.size() == 1 ? Command::shell(words[0]) : Command::program(words)};
  // Most commands read best, and are easiest to edit, as one line.
  draft.is_shell_line = words.size() == 1 || draft.command.text == join(words, " ");
  // With yesterday's checkpoint in place, a run may do nothing that shows what it writes.
  std::vector<std::string> fresh;
  for (std::vector<std::string> leftovers; !(leftovers = watch(draft, fresh)).empty();) {
    fresh.insert(fresh.end(), leftovers.begin(), leftovers.end());
  }
  if (draft.sinks.empty()) {
    throw UserError("the command wrote no file, so there is no sink to compare",
                    "for PostgreSQL, Redis, HTTP or another store, write the spec by hand: see docs/server-sinks.md");
  }
  refine(draft);
  if (draft.source) {
    choose_batches(draft);
  }
  const std::string text = text_of(draft);
  write_at(open_file(kSpecName, O_WRONLY | O_CREAT | O_EXCL).get(), 0, text);
  fmt::print("Wrote {}:\n\n", kSpecName);
  for (const std::string& line : printable_lines(text.substr(text.find("[pipeline]")))) {
    fmt::print("{}{}\n", line.empty() ? "" : "  ", line);
  }
  fmt::print("\nRead the guesses, then: samesink run\n");
  return 0;
}

}  // namespace samesink
