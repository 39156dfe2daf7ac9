#include "harness/cli/init/outputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/sinks/recognise.h"
#include "harness/cli/init/bookkeeping.h"
#include "harness/cli/init/tools.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

/// Every part of a date differs after this long, and so does the hour.
constexpr std::chrono::hours kMuchLater{24 * 400 + 1};

Draft::Sink& sink_at(Draft& draft, const std::string& type, const std::string& path) {
  const auto known = std::ranges::find(draft.sinks, path, &Draft::Sink::path);
  Draft::Sink& sink =
      known != draft.sinks.end() ? *known : draft.add_sink(path == "." ? "" : std::filesystem::path(path).stem(), type);
  sink.path = path;
  return sink;
}

/// Makes a sink of each store in a format that some type knows, and takes its files, a journal too, out of `left`.
void take_stores(const Watch& watch, FilesLeft& left, Draft& draft) {
  const FilesLeft all = left;
  for (const auto& [name, head] : all) {
    const std::optional<FoundSink> found = recognise_sink({name, head.substr(0, FoundFile::kHeadSize)});
    if (!found || !left.contains(name)) {
      continue;
    }
    // Only a store that the job cannot start without is still in the copy.
    sink_at(draft, found->type, found->path).keep = watch.single().servers.project.originals().contains(name);
    const auto type = read_sink("found", TomlTable::parse(fmt::format("type = {}\npath = {}", toml_quote(found->type),
                                                                      quote_loosely(found->path)),
                                                          kSpecName));
    std::erase_if(left, [&](const auto& file) { return type->owns(file.first); });
  }
  const auto catalog = std::ranges::find_if(draft.sinks, [&](const Draft::Sink& sink) {
    return sink.type == "sqlite" && all.contains(sink.path) &&
           all.at(sink.path).find("iceberg_tables") != std::string::npos;
  });
  if (Draft::Sink* lake = draft.sink_of_type("iceberg"); lake != nullptr && catalog != draft.sinks.end()) {
    lake->catalog = catalog->path;
    draft.sinks.erase(catalog);
  }
}

/// The source and its deliveries, under every name that the run gave them.
Draft::Names input_files(const Watch& watch, const Draft& draft) {
  Draft::Names inputs = {draft.source ? draft.source->file : ""};
  for (const Event& event : watch.run().events) {
    const Effect& effect = event.effect;
    const bool is_input = inputs.contains(effect.path) ||
                          (draft.source && !draft.source->dir.empty() && is_within(effect.path, draft.source->dir));
    if (is_input) {
      inputs.insert({effect.path, effect.target});
    }
  }
  inputs.erase("");
  return inputs;
}

/// What two more runs show of the files that the first left: one on another day, and one straight after it.
class FileHabits {
 public:
  FileHabits(SingleMachine& single, const FilesLeft& first) : first_(first) {
    Scenario scenario = clean_scenario(single.servers.data);
    Manner later = kForReal;
    later.lead = kMuchLater;
    later_ = single.run(scenario, later).history.reading ? take_files_left(single) : first;
    scenario.steps.push_back({.batch = scenario.steps.back().batch, .rerun = true});
    const History twice = single.run(scenario).history;
    for (const Event& event : twice.attempts.back().events) {
      if (event.effect.op == Op::kRead && !made_.contains(event.effect.path)) {
        read_back_.insert(event.effect.path);
      } else if (event.effect.makes_file()) {
        made_.insert(event.effect.resulting_path());
      }
      if (event.effect.appends) {
        appended_.insert(family_of(event.effect.path));
      }
    }
    again_ = take_files_left(single);
  }

  /// A log grows, or holds the time. A cursor is read back, and a second run leaves it as it is.
  [[nodiscard]] bool is_log_or_cursor(const std::string& name) const {
    const auto differs_in = [&](const FilesLeft& other) {
      return other.contains(name) && other.at(name) != first_.at(name);
    };
    if (any_glob_matches({"*.[ct]sv*", "*.jsonl*", "*.ndjson*", "*.parquet"}, lower_case(name))) {
      return false;
    }
    return read_back_.contains(name)
               ? !differs_in(again_) || differs_in(later_)
               : appended_.contains(family_of(name)) || (differs_in(later_) && folder_of(name) == ".");
  }

  /// The innermost of a file's folders, or itself, that has the same name on another day.
  [[nodiscard]] std::string lasting_part(std::string name) const {
    while (name != "." && std::ranges::none_of(later_, [&](const auto& file) { return is_within(file.first, name); })) {
      name = folder_of(name);
    }
    return name;
  }

 private:
  const FilesLeft& first_;
  FilesLeft later_;
  FilesLeft again_;
  Draft::Names made_;
  Draft::Names read_back_;
  Draft::Names appended_;
};

/// The sink is the outermost folder above `file` that holds none of `others`, or else the file itself. If that has a
/// date in its name, the sink is `lasting`, less the others.
void add_files_sink(const std::string& file, const std::string& lasting, const std::vector<std::string>& outputs,
                    const Draft::Names& others, Draft& draft) {
  std::string root = file;
  for (std::string folder = folder_of(file); folder != "."; folder = folder_of(folder)) {
    root = std::ranges::none_of(others, [&](const std::string& other) { return is_within(other, folder); }) ? folder
                                                                                                            : root;
  }
  if (is_within(lasting, root)) {
    sink_at(draft, "files", root);
    return;
  }
  Draft::Sink& sink = sink_at(draft, "files", lasting);
  sink.keep = true;
  const std::string lead = lasting == "." ? "" : lasting + "/";
  Draft::Names results;
  for (const std::string& output : outputs) {
    if (output.starts_with(lead)) {
      results.insert(output.substr(lead.size()));
    }
  }
  for (const std::string& other : others) {
    if (other.starts_with(lead)) {
      const std::string name = other.substr(lead.size());
      sink.exclude.insert(glob_sparing(results, name, {family_of(name) + "*", glob_escape(name) + "*"}));
    }
  }
}

/// A sink starts empty, but the job may count on the folders that it has now.
void make_folders_in_setup(const Watch& watch, Draft& draft) {
  std::vector<std::string> folders;
  for (const auto& [name, original] : watch.single().servers.project.originals()) {
    const auto is_emptied = [&folder = name](const Draft::Sink& sink) {
      return sink.type == "files" && !sink.keep && is_within(folder, sink.path) &&
             (folder == sink.path || !has_digit(folder));
    };
    if (S_ISDIR(original.mode) && std::ranges::any_of(draft.sinks, is_emptied)) {
      folders.push_back(shell_quote(name));
    }
  }
  if (!folders.empty()) {
    draft.setup.insert(draft.setup.begin(), "mkdir -p -- " + join(folders, " "));
  }
}

std::shared_ptr<const Table> records_of(const Draft& draft) {
  const Spec spec = spec_of(draft);
  return draft.source ? first_records(spec, *load_dataset(spec)) : nullptr;
}

}  // namespace

void guess_outputs(const Watch& watch, Draft& draft) {
  FilesLeft left = watch.left();
  Draft::Names others = input_files(watch, draft);
  const std::vector<std::string> tools = files_of_tools(left);
  for (const std::string& glob : tools) {
    if (std::erase_if(left, [&](const auto& file) {
          return glob_matches(glob, file.first) && others.insert(file.first).second;
        }) > 0) {
      draft.fresh.insert(glob);
    }
  }
  const bool has_more_than_copies = !std::ranges::all_of(left, sounds_like_a_copy, &FilesLeft::value_type::first);
  for (const auto& file : watch.left()) {
    if (has_more_than_copies && sounds_like_a_copy(file.first) && left.erase(file.first) > 0) {
      others.insert(file.first);
      draft.not_compared.insert(family_of(file.first));
    }
  }
  take_stores(watch, left, draft);
  std::erase_if(left, [&](const auto& file) {
    return others.contains(file.first) || !watch.wrote(file.first) ||
           any_glob_matches({".*", "*/.*", "*__pycache__/*"}, file.first);
  });
  if (left.empty()) {
    return;
  }
  const FileHabits habits(watch.single(), left);
  const SourceValues values(records_of(draft).get());
  std::vector<std::string> outputs;
  std::vector<std::string> notes;
  for (const auto& [name, text] : left) {
    const bool is_note = values.held_by(text) != SourceValues::Held::kRecords &&
                         (sounds_like_bookkeeping(name) || habits.is_log_or_cursor(name));
    (is_note ? notes : outputs).push_back(name);
  }
  if (outputs.empty() && draft.sinks.empty()) {
    std::erase_if(notes, [&](const std::string& name) { return left.at(name).empty(); });
    const auto sure = std::ranges::stable_partition(notes, std::not_fn(sounds_like_bookkeeping)).begin();
    outputs.assign(notes.begin(), sure == notes.begin() ? notes.end() : sure);
    notes.erase(notes.begin(), notes.begin() + std::ssize(outputs));
  }
  const auto& originals = watch.single().servers.project.originals();
  Draft::Names needed;
  std::ranges::copy_if(watch.paths_of(Op::kRead), std::inserter(needed, needed.end()), [&](const std::string& name) {
    return originals.contains(name) && S_ISREG(originals.at(name).mode) && !watch.wrote(name);
  });
  for (const std::string& name : notes) {
    others.insert(name);
    draft.not_compared.insert(family_of(name));
    // One that is still in the copy is one that the job cannot start without.
    if (!originals.contains(name)) {
      draft.fresh.insert(habits.lasting_part(name) == name ? glob_escape(name)
                                                           : glob_sparing(needed, name, {family_of(name)}));
    }
  }
  others.merge(needed);
  std::ranges::transform(draft.sinks, std::inserter(others, others.end()), &Draft::Sink::path);
  others.erase("");
  for (const std::string& name : outputs) {
    add_files_sink(name, habits.lasting_part(name), outputs, others, draft);
  }
  for (Draft::Sink& sink : draft.sinks) {
    sink.keep |= originals.contains(sink.path) && S_ISLNK(originals.at(sink.path).mode);
    sink.keep |= std::ranges::any_of(
        outputs, [&](const std::string& name) { return is_within(name, sink.path) && originals.contains(name); });
  }
  make_folders_in_setup(watch, draft);
}

}  // namespace samesink
