#include "harness/cli/check.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "adapters/base/printable.h"
#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "harness/cli/code_files.h"
#include "harness/cli/version.h"
#include "harness/cli/workers.h"
#include "harness/explain/code_lines.h"
#include "harness/explain/diagnosis.h"
#include "harness/explain/errors.h"
#include "harness/explain/gaps.h"
#include "harness/explain/story.h"
#include "harness/explain/timeline.h"
#include "reports/render.h"
#include "scenarios/labels.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRefusalsWarnedOf = 5;

std::vector<fs::path> toml_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code none;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, none)) {
    if (lower_case(entry.path().extension().string()) == ".toml") {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

fs::path full_path(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

/// Before any trial, so that no result is lost for want of a place.
void require_writable(const fs::path& path, bool is_folder) {
  fs::path existing = fs::absolute(path);
  for (std::error_code missing; !fs::exists(existing, missing); is_folder = true) {
    existing = existing.parent_path();
  }
  const bool is_replaced = fs::is_regular_file(existing) && ::access(existing.parent_path().c_str(), W_OK) == 0;
  if (fs::is_directory(existing) != is_folder || (!is_replaced && ::access(existing.c_str(), W_OK) != 0)) {
    const char* const kind = is_folder ? "is no folder" : "is a folder";
    throw UserError(fmt::format("{} cannot be written: {} {}", path.string(), display_path(existing),
                                fs::is_directory(existing) != is_folder ? kind : "is read-only"));
  }
}

/// The part of the command that says what is checked.
std::string command_line(const RunOptions& options, const Spec& spec) {
  std::string text = "samesink run";
  if (const std::string file = display_path(spec.file); file != kSpecName) {
    text += " " + shell_quote(printable(file));
  }
  for (const std::string& fault : std::ranges::is_permutation(options.check.faults, spec.faults)
                                      ? std::vector<std::string>{}
                                      : names_of(options.check.faults)) {
    text += " --fault " + fault;
  }
  return text;
}

/// What a check is given besides its spec, and what becomes of its findings.
class RealCheck {
 public:
  RealCheck(Spec spec, RunOptions options)
      : options_(std::move(options)),
        servers_(std::move(spec), options_.out, options_.jobs),
        workers_(servers_, options_.jobs, options_.budget),
        progress_({command_line(options_, servers_.spec), options_.check.quick, options_.sharded}) {
    warn_of_footers();
    read_scenarios();
    read_earlier_findings();
    const fs::path file = full_path(servers_.spec.file);
    options_.check.saved_spec =
        nearest_spec(findings() / "any") == file ? "" : file.lexically_relative(full_path(findings())).string();
  }

  /// `outline` has what is known before a check.
  Report make(const Report& outline) {
    const Spec& spec = servers_.spec;
    std::optional<Shard> shard = outline.shard;
    if (shard) {
      shard->plan = plan_hash();
      shard->project = project_hash();
    }
    Check check(spec, servers_.data, options_.check,
                {.tell = [this](const Evidence& evidence) { return tell(evidence); },
                 .keep = [this](Finding& finding, bool is_news) { keep(finding, is_news); },
                 .out_of_time = [this] { return workers_.is_out_of_time(); }});
    const std::optional<Note> error = error_of([&] { workers_.run(check, progress_); }, &spec);
    Results results = check.results();
    Report& report = results.outline;
    report.spec = outline.spec;
    report.command = outline.command;
    report.shard = shard;
    report.error = error;
    report.unexercised = options_.check.faults.empty() ? std::vector<std::string>{} : gaps_in(spec, *servers_.data);
    // It may have come while the project's lock was awaited.
    results.stop = error || check.is_over() ? results.stop : Results::Stop::kInterrupt;
    report.warnings.insert(report.warnings.begin(), warnings_.begin(), warnings_.end());
    std::size_t shown = 0;
    for (const Refusal& refusal : check.refusals()) {
      if (shown++ < kRefusalsWarnedOf) {
        report.warnings.push_back(explain_refusal(refusal, spec));
      }
    }
    if (!why_tracing_is_forbidden().empty()) {
      report.warnings.push_back(
          {"with no tracing, connections were not guarded, and writes only as far as the kernel has Landlock"});
    }
    return decide(results);
  }

  /// What `work` throws, in words. An interruption is no error.
  static std::optional<Note> error_of(const std::function<void()>& work, const Spec* spec) {
    try {
      work();
    } catch (const CommandFails& failure) {
      const UserError error = explain_failure(failure, *spec);
      return Note{error.what(), error.hint()};
    } catch (const UserError& error) {
      return Note{error.what(), error.hint()};
    } catch (const std::exception& error) {
      return interrupting_signal() == 0 ? std::optional(Note{error.what()}) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] fs::path findings() const { return options_.out / "findings"; }

  void warn_of_footers() {
    for (std::size_t index = 0; index < servers_.spec.sources.size(); ++index) {
      if (const SourceSpec& source = servers_.spec.sources[index];
          may_end_in_footer(source, servers_.data->inputs()[index])) {
        warnings_.push_back(
            {fmt::format("the last line of {} looks like a total or a comment, but is delivered as a record",
                         source.file),
             fmt::format("to end every delivery with it, set {} = 1; 0 says that it is a record",
                         source.table.full_name("footer_rows"))});
      }
    }
  }

  void read_scenarios() {
    std::vector<NamedScenario>& scenarios = options_.check.scenarios;
    for (const fs::path& path : options_.scenarios) {
      const std::string name = display_path(path);
      ScenarioFile file = read_scenario(TomlTable::load(name), servers_.data);
      if (const std::string why = file.saved ? "" : unfairness_of(file.scenario, servers_.spec.fairness);
          !why.empty()) {
        warnings_.push_back({fmt::format("{} asks more than the spec promises: {}", name, why)});
      }
      if (std::ranges::count(scenarios, name, &NamedScenario::name) == 0) {
        scenarios.push_back({name, std::move(file)});
      }
    }
  }

  void read_earlier_findings() {
    for (const fs::path& path : options_.check.replay ? std::vector<fs::path>{} : toml_files_in(findings())) {
      try {
        options_.check.earlier_findings.push_back(read_scenario(TomlTable::load(path), servers_.data));
      } catch (const UserError& error) {
        log::info("not trying {}: {}", path.string(), error.what());
      }
    }
  }

  [[nodiscard]] std::string plan_hash() const {
    const CheckOptions& check = options_.check;
    Hasher hasher;
    hasher.add(source_digest()).add(read_file(servers_.spec.file)).add(servers_.data->digest()).add(check.trials);
    hasher.add(fmt::format("{} {} {} {}", join(names_of(check.faults), " "), check.reductions.size(),
                           check.require_exhaustive, check.quick));
    std::ranges::for_each(check.scenarios, [&](const NamedScenario& one) { hasher.add(digest_of(one.file.scenario)); });
    return fmt::format("{:016x}", hasher.digest().low);
  }

  /// Shards that run in turn in one folder leave their reports there, which are no part of the project.
  [[nodiscard]] std::string project_hash() const {
    const auto is_report = [&](const fs::path& file) {
      const auto is_named_like = [&](const std::string& own) {
        return !own.empty() && family_of(full_path(own).string()) == family_of(file.string());
      };
      const auto is_shards = [&] {
        return error_of([&] { std::ignore = parse_json_report(read_file(file), ""); }, nullptr) == std::nullopt;
      };
      return std::ranges::any_of(options_.files.all(), is_named_like) || (file.extension() == ".json" && is_shards());
    };
    return fmt::format("{:016x}", servers_.project.digest(is_report).low);
  }

  [[nodiscard]] Finding tell(const Evidence& evidence) const {
    Finding finding{.story = tell_story(evidence, servers_.spec),
                    .differences = evidence.differences,
                    .diagnosis = diagnose(evidence, servers_.spec),
                    .attempts = record_attempts(evidence, servers_.spec)};
    finding.lines = locate_effects(finding, evidence, read_code_files(servers_.project, servers_.spec.project));
    std::ranges::for_each(finding.lines, [&](CodeLine& line) { workers_.mask(line.code); });
    for (Difference& difference : finding.differences) {
      for (RowDifference& row : difference.rows) {
        for (Row* cells : {&row.cells, &row.clean_cells}) {
          std::ranges::for_each(*cells, [&](Value& cell) { workers_.mask(cell.text); });
        }
      }
    }
    return finding;
  }

  void keep(Finding& finding, bool is_news) {
    if (options_.check.replay) {
      finding.scenario = finding.found_by;
      return;
    }
    finding.scenario = display_path(findings() / (finding.id + ".toml"));
    try {
      write_file_atomically(finding.scenario, finding.scenario_text);
    } catch (const std::system_error& error) {
      warnings_.push_back({fmt::format("{} was not saved: {}", finding.scenario, error.code().message()),
                           "choose another folder with --out; the JSON report holds its text"});
    }
    if (is_news) {
      progress_.announce(finding);
    }
  }

  RunOptions options_;
  Servers servers_;
  Workers workers_;
  ProgressLine progress_;
  std::vector<Note> warnings_;
};

RunOptions with_defaults(RunOptions options, const Spec& spec) {
  std::vector<Fault>& faults = options.check.faults;
  if (faults.empty() && options.scenarios.empty()) {
    faults = spec.faults;
    options.scenarios = kept_scenarios(spec);
  }
  std::ranges::sort(faults);
  faults.erase(std::ranges::unique(faults).begin(), faults.end());
  options.out = options.out.empty() ? spec.file.parent_path() / kOutName : options.out;
  return options;
}

}  // namespace

Report run_check(const fs::path& where, RunOptions options) {
  const auto began = std::chrono::steady_clock::now();
  const CheckOptions& check = options.check;
  Report report{.spec = where.string(), .seed = check.seed};
  if (options.sharded) {
    report.shard = Shard{.index = check.shard, .count = check.shards, .require_exhaustive = check.require_exhaustive};
  }
  bool is_made = false;
  const auto make = [&] {
    for (const std::string& file : options.files.all()) {
      if (!file.empty()) {
        require_writable(file, false);
      }
    }
    if (!options.out.empty() && !check.replay) {
      require_writable(options.out / "findings", true);
    }
    Spec spec = load_spec(where);
    report.spec = spec.file.string();
    report.command = spec.pipeline.run.text;
    RunOptions complete = with_defaults(std::move(options), spec);
    report = RealCheck(std::move(spec), std::move(complete)).make(report);
    is_made = true;
  };
  const std::optional<Note> error = RealCheck::error_of(make, nullptr);
  if (!is_made) {
    // Nothing was tried.
    report.error = interrupting_signal() == 0 ? error : std::nullopt;
    const Results::Stop stop = report.error ? Results::Stop::kError : Results::Stop::kInterrupt;
    report = decide({.outline = std::move(report), .lists_faults = false, .stop = stop});
  }
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return report;
}

std::string display_path(const fs::path& path) {
  const fs::path full = full_path(path);
  return is_within(full.string(), fs::current_path().string()) ? full.lexically_relative(fs::current_path()) : full;
}

std::vector<fs::path> kept_scenarios(const Spec& spec) { return toml_files_in(spec.file.parent_path() / "scenarios"); }

}  // namespace samesink
