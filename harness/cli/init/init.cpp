#include "harness/cli/init/init.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/cli/init/bookkeeping.h"
#include "harness/cli/init/inputs.h"
#include "harness/cli/init/outputs.h"
#include "harness/cli/init/tables.h"
#include "harness/cli/init/tools.h"
#include "harness/explain/code_search.h"
#include "harness/machine/tracer/tracer.h"

namespace samesink {
namespace {

constexpr std::size_t kMostDraftsTried = 16;

/// The project's files that the run wrote, or that it read and that are named like a checkpoint.
std::vector<std::string> likely_leftovers(const Watch& watch) {
  const Draft::Names read = watch.paths_of(Op::kRead);
  std::vector<std::string> names;
  for (const auto& [name, original] : watch.single().servers.project.originals()) {
    const bool may_be_note =
        read.contains(name) && sounds_like_bookkeeping(name) && !name.starts_with('.') && !is_named_like_code(name);
    if (S_ISREG(original.mode) && (watch.wrote(name) || may_be_note)) {
      names.push_back(name);
    }
  }
  return names;
}

/// With yesterday's checkpoint in place, a run may do nothing that shows what it writes. A file is such a leftover if
/// the job runs without it, and then makes it. Returns the others.
Draft::Names leave_out_leftovers(std::unique_ptr<Watch>& watch, Draft& draft) {
  const auto runs_without = [&](const std::vector<std::string>& names) {
    Draft without = draft;
    std::ranges::transform(names, std::inserter(without.fresh, without.fresh.end()), glob_escape);
    auto other = std::make_unique<Watch>(without);
    if (other->failure() || !std::ranges::all_of(names, [&](const std::string& name) { return other->wrote(name); })) {
      return false;
    }
    watch = std::move(other);
    draft = without;
    return true;
  };
  Draft::Names needed;
  for (std::size_t round = 0; round < kMostDraftsTried; ++round) {
    std::vector<std::string> names = likely_leftovers(*watch);
    std::erase_if(names, [&](const std::string& name) { return needed.contains(name); });
    if (names.empty()) {
      break;
    }
    if (!runs_without(names) && (names.size() == 1 || !runs_without({names.front()}))) {
      needed.insert(names.front());
    }
  }
  return needed;
}

/// Apart from those that samesink itself delivers.
std::size_t rows_in(const Reading& reading, const Draft& draft) {
  std::size_t rows = 0;
  for (const TableCount& table : count_rows(reading)) {
    rows += draft.source && draft.source->into == table.table ? 0 : table.rows;
  }
  return rows;
}

bool runs_clean(const Draft& draft) {
  try {
    std::ignore = SingleMachine(spec_of(draft), kOutName).clean_run();
    return true;
  } catch (const UserError&) {
    return false;
  }
}

/// A draft with its source and sinks, and what it leads to.
struct Attempted {
  std::optional<Draft> whole;  ///< If its clean run succeeds.
  std::size_t rows = 0;
  Draft::Names needed;  ///< The files of earlier runs that it fails without.
  std::optional<UserError> failure;
  std::vector<Draft> next;  ///< What else is worth trying.
};

Attempted attempt_draft(Draft draft) {
  auto watch = std::make_unique<Watch>(draft);
  const Draft::Names needed = leave_out_leftovers(watch, draft);
  const bool is_first_delivery = !draft.source;
  if (watch->failure()) {
    Attempted failed{.failure = watch->failure(), .next = other_setups(*watch, draft)};
    if (is_first_delivery) {
      std::ranges::move(other_deliveries(*watch, draft, nullptr), std::back_inserter(failed.next));
    }
    return failed;
  }
  Draft whole = draft;
  whole.source = is_first_delivery ? source_read(*watch) : draft.source;
  whole.timeout = watch->duration() > std::chrono::seconds(6) ? 10 * watch->duration() : std::chrono::seconds(0);
  guess_outputs(*watch, whole);
  // What a sink holds is left out of the copy anyway.
  std::erase_if(whole.fresh, [&](const std::string& glob) {
    return std::ranges::any_of(whole.sinks,
                               [&](const Draft::Sink& sink) { return !sink.keep && is_within(glob, sink.path); });
  });
  if (const std::optional<Draft> safer = with_duckdb_files(*watch, whole); safer && runs_clean(*safer)) {
    whole = *safer;
  }
  SingleMachine single(spec_of(whole), kOutName);
  const auto start = std::make_shared<const Reading>(single.machine.read());
  const auto clean = single.clean_run().reading;
  Attempted made{.whole = whole, .rows = compare(start, clean).empty() ? 0 : rows_in(*clean, whole), .needed = needed};
  if (is_first_delivery && (!whole.source || made.rows == 0)) {
    // Records can be delivered into a database only if it is a sink.
    std::ranges::copy_if(whole.sinks, std::back_inserter(draft.sinks),
                         [](const Draft::Sink& sink) { return sink.type == "sqlite" && !sink.keep; });
    made.next = other_deliveries(*watch, draft, clean.get());
  }
  return made;
}

/// Tries the command as it is, and then with each `setup` and delivery that it may need, until one gives more rows.
Draft find_draft(const Draft& given) {
  Attempted best = attempt_draft(given);
  std::deque<Draft> queue(best.next.begin(), best.next.end());
  for (std::size_t tried = 0; !queue.empty() && tried < kMostDraftsTried; ++tried, queue.pop_front()) {
    try {
      const Attempted other = attempt_draft(queue.front());
      if (other.whole && (!best.whole || other.rows > best.rows)) {
        best = other;
        queue.resize(1);
      }
      queue.insert(queue.end(), other.next.begin(), other.next.end());
    } catch (const UserError&) {
      continue;  // It was only a guess.
    }
  }
  if (best.failure) {
    throw UserError(best.failure->what(),
                    "if something must run first, such as a migration, name it with --setup;\n" + best.failure->hint());
  }
  if (best.rows == 0) {
    throw UserError("the command wrote no file and no row, so there is nothing to compare",
                    best.needed.empty() ? "give it a few records to load, or start from a recipe: see docs/recipes.md"
                                        : "it fails without " + join({best.needed.begin(), best.needed.end()}, ", ") +
                                              ", which may say that all is done; start that afresh with --setup");
  }
  return best.whole.value();
}

void show_draft(Draft draft) {
  for (Draft::Sink& sink : draft.sinks) {
    sink.password = sink.password.empty() || sink.password.starts_with("${") ? sink.password : "***";
  }
  const std::string text = text_of(draft);
  fmt::print("Wrote {}, whose clean run succeeds:\n\n", kSpecName);
  for (const std::string& line : printable_lines(text.substr(text.find("[pipeline]")))) {
    fmt::print("{}{}\n", line.empty() ? "" : "  ", line);
  }
  for (const std::string& table : draft.unstable) {
    fmt::print("\nwarning: {} differs between two clean runs, so no check can pass until that ends or it is excluded\n",
               printable(table));
  }
  fmt::print("\nRead the guesses, then: samesink run\n");
}

}  // namespace

int init_command(const std::vector<std::string>& words, const std::string& setup) {
  if (std::filesystem::exists(std::filesystem::symlink_status(kSpecName))) {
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
  draft.setup.assign(setup.empty() ? 0 : 1, setup);
  draft = find_draft(draft);

  {
    SingleMachine single(spec_of(draft), kOutName);
    refine_sinks(single, draft);
  }
  {
    SingleMachine single(spec_of(draft), kOutName);
    // Either makes a clean run of the draft as it is written.
    draft.source ? choose_batches(single, draft) : void(single.clean_run());
  }
  write_at(open_file(kSpecName, O_WRONLY | O_CREAT | O_EXCL).get(), 0, text_of(draft));
  show_draft(draft);
  return 0;
}

}  // namespace samesink
