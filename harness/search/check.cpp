#include "harness/search/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/log.h"
#include "harness/machine/tracer/tracer.h"
#include "harness/machine/workspace/project_lock.h"
#include "harness/search/findings.h"
#include "harness/trial/failure.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;
using Clock = Crew::Clock;

constexpr std::size_t kRefusalsShown = 5;
constexpr std::chrono::seconds kLeastShrinkingTime{20};
constexpr const char* kCleanRun = "clean run";

bool needs_tracing(Fault fault) {
  return strikes_at_point(fault) || fault == Fault::kCombined || fault == Fault::kClock;
}

std::vector<fs::path> scenarios_beside(const Spec& spec) {
  std::vector<fs::path> files;
  std::error_code none;
  for (const fs::directory_entry& entry : fs::directory_iterator(spec.file.parent_path() / "scenarios", none)) {
    if (lower_case(entry.path().extension().string()) == ".toml") {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

class Check {
 public:
  Check(Spec spec, CheckOptions options, Report& report)
      : options_(with_defaults(std::move(options), spec)),
        report_(report),
        lock_(std::in_place, spec.project),
        setting_(std::move(spec), options_.out, options_.jobs) {
    report.records = setting_.data->size();
    report.batches = setting_.data->batches();
    warn_of_footers();
    read_scenarios();
    if (options_.sharded) {
      report.shard->plan = plan_hash();
    }
  }

  /// Whatever is thrown, the report holds what was done.
  void run() {
    try {
      options_.on_headway({.stage = kCleanRun});
      crew_.emplace(setting_, options_.on_headway);
      census_ = take_census(crew_->first(), options_.prune);
      report_.clean_run = count_rows(*census_.clean);
      report_.doubts = census_.doubts;
      search_.emplace(setting_, options_, census_, *crew_);
      if (report_.doubts.empty()) {
        explore();
      }
    } catch (const Interrupted&) {
      report_.interrupted = true;
    } catch (...) {
      report_.runs = setting_.runs;
      throw;
    }
    fill_in_report();
  }

 private:
  static CheckOptions with_defaults(CheckOptions options, const Spec& spec) {
    options.out = options.out.empty() ? spec.file.parent_path() / kOutName : options.out;
    if (options.faults.empty() && options.scenarios.empty()) {
      options.faults = spec.faults;
      options.scenarios = scenarios_beside(spec);
    }
    std::ranges::sort(options.faults);
    options.faults.erase(std::ranges::unique(options.faults).begin(), options.faults.end());
    return options;
  }

  void warn_of_footers() {
    for (std::size_t index = 0; index < setting_.spec.sources.size(); ++index) {
      if (const SourceSpec& source = setting_.spec.sources[index];
          may_end_in_footer(source, setting_.data->inputs()[index])) {
        report_.warnings.push_back(
            {fmt::format("the last line of {} looks like a total or a comment, but is delivered as a record",
                         source.file),
             fmt::format("to end every delivery with it, set {} = 1; 0 says that it is a record",
                         source.table.full_name("footer_rows"))});
      }
    }
  }

  void read_scenarios() {
    for (const fs::path& path : options_.scenarios) {
      const std::string name = display_path(path);
      ScenarioFile file = read_scenario(TomlTable::load(name), setting_.data);
      if (const std::string why = file.saved ? "" : unfairness_of(file.scenario, setting_.spec.fairness);
          !why.empty()) {
        report_.warnings.push_back({fmt::format("{} asks more than the spec promises: {}", name, why)});
      }
      if (file.saved || options_.replay) {
        verbatim_.insert(name);
      }
      if (std::ranges::count(scenarios_, name, &std::pair<std::string, ScenarioFile>::first) == 0) {
        scenarios_.emplace_back(name, std::move(file));
      }
    }
  }

  [[nodiscard]] std::string plan_hash() const {
    Hasher hasher;
    hasher.add(read_file(setting_.spec.file)).add(setting_.data->digest()).add(options_.trials);
    hasher.add(
        fmt::format("{} {} {}", join(names_of(options_.faults), " "), options_.prune, options_.require_exhaustive));
    std::ranges::for_each(scenarios_, [&](const auto& scenario) { hasher.add(digest_of(scenario.second.scenario)); });
    return fmt::format("{:016x}", hasher.digest().low);
  }

  /// Plans the accounts that `wanted` picks, or says why they cannot be tried.
  void plan(const std::function<bool(const std::string&)>& wanted) {
    const auto try_to_plan = [&](const std::string& account, const std::vector<Fault>& faults,
                                 const std::string& why_skipped, const std::function<void()>& plan_it) {
      if (!wanted(account)) {
        return;
      }
      if (!planned_.insert(account).second) {
        search_->ledger.reopen(account);
      }
      const bool forbidden = !why_tracing_is_forbidden().empty() && std::ranges::any_of(faults, needs_tracing);
      if (why_skipped.empty() && !forbidden) {
        plan_it();
        return;
      }
      search_->ledger.amend(account, [&](FaultResult& result) {
        result.verdict = why_skipped.empty() ? Verdict::kInconclusive : Verdict::kSkipped;
        result.reason = why_skipped.empty() ? forbidden_tracing() : Note{why_skipped};
      });
    };
    for (std::size_t number = 0; number < scenarios_.size(); ++number) {
      const auto& [name, file] = scenarios_[number];
      const std::vector<Fault> faults = faults_of(file.scenario);
      try_to_plan(name, faults,
                  std::ranges::count(faults, Fault::kClock) > 0 ? search_->why_skipped(Fault::kClock) : "",
                  [&] { plan_scenario(*search_, scenarios_[number].first, number, scenarios_[number].second); });
    }
    for (const Fault fault : options_.faults) {
      try_to_plan(name_of(fault), {fault}, search_->why_skipped(fault), [&] { search_->plan(fault, options_.faults); });
    }
  }

  void explore() {
    const std::size_t workers = census_.why_serial.empty() ? options_.jobs : 1;
    if (census_.why_serial.empty()) {
      lock_.reset();
    } else {
      log::info("one trial at a time: {}", census_.why_serial);
    }
    const std::optional<Clock::time_point> deadline =
        options_.budget ? std::optional(Clock::now() + *options_.budget) : std::nullopt;
    const auto everything = [](const std::string&) { return true; };
    if (!census_.clean->broken_assertions.empty() && !options_.replay) {
      search_->ledger.suspect({kCleanRun, search_->clean, {0}},
                              {.kind = Outcome::Kind::kFailed, .differences = census_.clean->broken_assertions});
    }
    if (why_tracing_is_forbidden().empty()) {
      plan_earlier_findings(*search_, options_.faults);
    }
    plan(everything);
    crew_->work(workers, deadline);
    if (search_->merging_disproved) {
      report_.warnings.push_back(
          {"the pipeline can tell apart points that looked alike, so every point was tried for real"});
      search_->prune = false;
      plan(everything);
      crew_->work(workers, deadline);
    }
    options_.on_headway({.stage = kCleanRun});
    if (const std::optional<Note> unstable = check_clean_run_again(crew_->first(), census_)) {
      report_.doubts.push_back(*unstable);
      return;
    }
    establish(workers);
    // What misled the search is what it does differently from a real run, so it goes again without its shortcuts.
    const bool has_shortcuts = search_->prune || !setting_.spec.sources.empty();
    if (!findings_.misled.empty() && findings_.findings.empty() && has_shortcuts &&
        (!deadline || Clock::now() < *deadline)) {
      log::info("a failure did not come back; searching again with real waits and no merging");
      search_->prune = false;
      search_->paced = true;
      plan([&](const std::string& account) { return findings_.misled.contains(account); });
      crew_->work(workers, deadline);
      establish(workers);
    }
  }

  void establish(std::size_t workers) {
    const auto time =
        std::max<Clock::duration>(options_.budget.value_or(std::chrono::milliseconds{}) / 2, kLeastShrinkingTime);
    findings_ = establish_findings(*search_, workers, verbatim_,
                                   options_.budget ? std::optional(Clock::now() + time) : std::nullopt);
    if (findings_.instability) {
      report_.doubts.push_back(*findings_.instability);
    }
    judged_ = !findings_.instability;
  }

  [[nodiscard]] FaultResult result_of(const std::string& account) const {
    FaultResult result = search_ ? search_->ledger.result(account) : FaultResult{.name = account};
    result.seconds = crew_ ? crew_->seconds_on(account) : 0;
    // Races and mixtures are told apart by their schedules, not by states.
    if (const std::optional<Fault> fault = fault_named(account);
        fault && (is_race(*fault) || *fault == Fault::kCombined)) {
      result.states = 0;
    }
    if (result.verdict != Verdict::kOff) {
      result.exhaustive = false;
      return result;
    }
    result.verdict = Verdict::kInconclusive;
    if (findings_.failed_accounts.contains(account)) {
      result.verdict = Verdict::kFail;
    } else if (!judged_) {
      result.exhaustive = false;
      result.reason.text = "not judged";
    } else if (findings_.misled.contains(account) || findings_.undecided.contains(account)) {
      result.reason = (findings_.misled.contains(account) ? findings_.misled : findings_.undecided).at(account);
    } else if (result.untried > 0 && result.trials == 0) {
      result.reason = {"no trial was made",
                       options_.budget ? "raise --budget" : "its points differ from run to run; see `samesink trace`"};
    } else if (!options_.budget && !report_.interrupted && result.untried > std::max(result.points, result.trials)) {
      result.reason = {"most of its points did not come again when they were tried",
                       "its effects differ from run to run; compare two runs of `samesink trace`"};
    } else if (result.untried > 0 && options_.require_exhaustive && !result.exhaustive && has_points(account)) {
      result.reason = {"--require-exhaustive was not met", options_.budget
                                                               ? "raise --budget, or use --shard"
                                                               : "some points did not come again when they were tried"};
    } else {
      result.verdict = Verdict::kPass;
    }
    return result;
  }

  static bool has_points(const std::string& account) {
    const std::optional<Fault> fault = fault_named(account);
    return !fault || needs_tracing(*fault) || scheduling_of(*fault).list != nullptr;
  }

  void fill_in_report() {
    const Spec& spec = setting_.spec;
    report_.runs = setting_.runs;
    std::ranges::for_each(scenarios_,
                          [&](const auto& scenario) { report_.scenarios.push_back(result_of(scenario.first)); });
    for (const Fault fault : options_.replay ? std::vector<Fault>{} : all_faults()) {
      const bool chosen = std::ranges::count(options_.faults, fault) > 0;
      report_.faults.push_back(chosen ? result_of(name_of(fault)) : FaultResult{.name = name_of(fault)});
    }
    report_.findings = findings_.findings;
    report_.accepted = findings_.accepted;
    for (std::size_t index = 0; index < spec.acceptances.size() && judged_; ++index) {
      if (std::ranges::count(options_.faults, spec.acceptances[index].fault) > 0) {
        report_.accepts.push_back({spec.acceptances[index].entry, findings_.acceptances_used.contains(index)});
      }
    }
    std::size_t shown = 0;
    for (const Refusal& refusal : setting_.refusals()) {
      if (shown++ < kRefusalsShown) {
        report_.warnings.push_back(explain_refusal(refusal, spec));
      }
    }
    if (!why_tracing_is_forbidden().empty()) {
      report_.warnings.push_back(
          {"with no tracing, connections were not guarded, and writes only as far as the kernel has Landlock"});
    }
  }

  CheckOptions options_;
  Report& report_;
  /// Held until the pipeline is known to use nothing that two checks would share.
  std::optional<ProjectLock> lock_;
  Setting setting_;
  std::vector<std::pair<std::string, ScenarioFile>> scenarios_;
  std::set<std::string> verbatim_;
  std::set<std::string> planned_;
  std::optional<Crew> crew_;
  Census census_;
  std::optional<Search> search_;
  Findings findings_;
  bool judged_ = false;
};

}  // namespace

Report check(const fs::path& where, CheckOptions options) {
  const Clock::time_point began = Clock::now();
  Report report{.spec = where.string(), .seed = options.seed};
  if (options.sharded) {
    report.shard =
        Shard{.index = options.shard, .count = options.shards, .require_exhaustive = options.require_exhaustive};
  }
  try {
    Spec spec = load_spec(where);
    report.spec = spec.file.string();
    report.command = spec.pipeline.run.text;
    Check(std::move(spec), std::move(options), report).run();
  } catch (const Interrupted&) {
    report.interrupted = true;
  } catch (const UserError& error) {
    report.error = {error.what(), error.hint()};
  } catch (const std::exception& error) {
    report.error = {error.what()};
  }
  // A signal to the whole group can take a server or a tool down before we see it ourselves.
  if (report.error && interrupting_signal() != 0) {
    report.error.reset();
    report.interrupted = true;
  }
  report.seconds = std::chrono::duration<double>(Clock::now() - began).count();
  report.verdict = verdict_of(report);
  return report;
}

}  // namespace samesink
