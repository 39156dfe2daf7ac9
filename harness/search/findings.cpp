#include "harness/search/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "harness/explain/diagnosis.h"
#include "harness/explain/story.h"
#include "harness/search/confirm.h"
#include "harness/search/minimise.h"
#include "reports/wording.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

// Confirming is mostly waiting for seconds to pass between deliveries, so it can use more workers than there are cores.
constexpr std::size_t kMostConfirmers = 6;
constexpr std::uint64_t kSmallProject = std::uint64_t{16} << 20U;

struct Case {
  Suspicion suspicion;
  Scenario smallest;
  Confirmation confirmation;
  /// It passes for real, but fails again with the search's restored states and unwaited mtimes.
  bool due_to_shortcuts = false;
  bool settled = false;  ///< Another case tells it, or it is no finding.
};

bool implies(const FailureKind& simpler, const FailureKind& mixture) {
  return simpler.symptom == mixture.symptom && simpler.table == mixture.table &&
         simpler.acceptance == mixture.acceptance && std::ranges::includes(mixture.faults, simpler.faults);
}

std::string id_of(const FailureKind& kind) {
  const std::string faults = kind.faults.empty() ? "clean" : join(names_of(kind.faults), "+");
  const Digest digest =
      Hasher().add(faults).add(name_of(kind.symptom)).add(kind.table).add(kind.acceptance.value_or(SIZE_MAX)).digest();
  return fmt::format("{}-{:04x}", faults, digest.low & 0xFFFFU);
}

class Establisher {
 public:
  Establisher(Search& search, std::size_t workers, const std::set<std::string>& verbatim)
      : search_(search), spec_(search.setting.spec), workers_(workers), verbatim_(verbatim) {
    for (Suspicion& suspicion : search.ledger.suspicions()) {
      cases_.push_back({.suspicion = suspicion, .smallest = suspicion.simplest.scenario});
    }
  }

  Findings establish(std::optional<Crew::Clock::time_point> shrink_until) {
    set_aside_generated();
    shrink_all(shrink_until);
    for (Case& one : cases_) {
      if (!one.settled) {
        search_.crew.add({.group = "confirming", .work = [this, &one](Player& player) { confirm_case(player, one); }});
      }
    }
    const auto open = static_cast<std::size_t>(std::ranges::count(cases_, false, &Case::settled));
    const bool cheap = workers_ > 1 && search_.setting.project.bytes() < kSmallProject;
    search_.crew.work(std::clamp<std::size_t>(open, 1, cheap ? std::max(workers_, kMostConfirmers) : workers_));
    for (const Case& one : cases_) {
      if (!one.confirmation.instability.empty()) {
        return {.instability = explain_instability(one.confirmation.instability, spec_)};
      }
    }
    std::ranges::for_each(cases_, [&](const Case& one) { conclude(one); });
    return std::move(result_);
  }

 private:
  void set_aside_generated() {
    for (Case& one : cases_) {
      if (one.suspicion.differences[0].only_generated) {
        one.settled = true;
        doubt_generated(one, one.suspicion.differences);
      }
    }
  }

  void doubt_generated(const Case& one, const std::vector<Difference>& differences) {
    const Note note{fmt::format("{} differs only in {}, which the database generates", table_of(differences[0]),
                                join(differences[0].confined_to, ", ")),
                    "leave it out, and compare a join under `queries` if other tables refer to it:\n" +
                        lines_to_ignore(differences, spec_)};
    std::ranges::for_each(one.suspicion.counts,
                          [&](const auto& count) { result_.undecided.emplace(count.first, note); });
  }

  /// Hands a mixture to an earlier case whose faults are enough for it.
  bool absorb(Case& one, const FailureKind& kind) {
    const auto earlier = std::find_if(cases_.data(), &one, [&](const Case& other) {
      return !other.settled && !other.suspicion.kind.faults.empty() && implies(other.suspicion.kind, kind);
    });
    if (earlier != &one) {
      std::ranges::for_each(one.suspicion.counts,
                            [&](const auto& count) { earlier->suspicion.counts[count.first] += count.second; });
    }
    one.settled = earlier != &one;
    return one.settled;
  }

  void shrink_case(Player& player, Case& one, std::optional<Crew::Clock::time_point> deadline) {
    if (!verbatim_.contains(one.suspicion.simplest.account)) {
      one.smallest = minimise(search_, player, one.suspicion, deadline);
      one.suspicion.kind.faults = reported_faults(one.smallest);
    }
  }

  /// Mixtures go one at a time and last, since each may make those after it needless.
  void shrink_all(std::optional<Crew::Clock::time_point> deadline) {
    std::vector<Case*> mixtures;
    for (Case& one : cases_) {
      if (!one.settled && one.suspicion.kind.faults.size() > 1 &&
          one.suspicion.simplest.account == name_of(Fault::kCombined)) {
        mixtures.push_back(&one);
      } else if (!one.settled) {
        search_.crew.add({.group = "shrinking",
                          .work = [this, &one, deadline](Player& player) { shrink_case(player, one, deadline); }});
      }
    }
    search_.crew.work(workers_);
    search_.crew.add({.group = "shrinking", .work = [&](Player& player) {
                        for (Case* one : mixtures) {
                          if (!absorb(*one, one->suspicion.kind)) {
                            shrink_case(player, *one, deadline);
                            absorb(*one, one->suspicion.kind);
                          }
                        }
                      }});
    search_.crew.work(1);
  }

  [[nodiscard]] fs::path folder() const { return search_.options.out / "findings"; }

  [[nodiscard]] std::string text_of(const Scenario& scenario, const std::string& about) const {
    const fs::path spec = fs::weakly_canonical(fs::absolute(spec_.file));
    const bool is_nearest = nearest_spec(folder() / "any") == spec;
    return write_scenario(
        {.about = about,
         .spec = is_nearest ? "" : spec.lexically_relative(fs::weakly_canonical(fs::absolute(folder()))).string(),
         .saved = true,
         .faults = reported_faults(scenario),
         .scenario = scenario});
  }

  void confirm_case(Player& player, Case& one) const {
    for (const Scenario* scenario :
         std::initializer_list<const Scenario*>{&one.smallest, &one.suspicion.simplest.scenario}) {
      // What is run is what the file says, so that the file is known to work.
      const TomlTable file = TomlTable::parse(text_of(*scenario, ""), "the saved finding");
      one.confirmation = confirm(player, read_scenario(file, search_.setting.data).scenario);
      if (one.confirmation.evidence || one.smallest.steps == one.suspicion.simplest.scenario.steps) {
        break;
      }
    }
    if (one.confirmation.evidence) {
      one.confirmation.evidence->is_minimal =
          !verbatim_.contains(one.suspicion.simplest.account) && !search_.options.budget;
    } else {
      player.forget();
      std::ignore = player.play(search_.clean, search_.manner());
      one.due_to_shortcuts = player.play(one.suspicion.simplest.scenario, search_.manner(Reuse::kAllAndSurveys)).kind ==
                             Outcome::Kind::kFailed;
    }
  }

  [[nodiscard]] Finding tell(const Case& one) const {
    const Evidence& evidence = *one.confirmation.evidence;
    const Trial& trial = one.suspicion.simplest;
    const auto by_fault = std::ranges::find_if(one.suspicion.counts, [&](const auto& count) {
      return count.first == join(names_of(one.confirmation.kind.faults), "+");
    });
    const std::string& account = by_fault == one.suspicion.counts.end() ? trial.account : by_fault->first;
    Finding finding{.id = id_of(one.confirmation.kind),
                    .faults = names_of(one.confirmation.kind.faults),
                    .table = table_of(evidence.differences[0]),
                    .summary = summarise(evidence.differences[0]),
                    .records = distinct_records(evidence.scenario).size(),
                    .original_records = distinct_records(trial.scenario).size(),
                    .found_by = account,
                    .points = one.suspicion.counts.at(account),
                    .confirmations = one.confirmation.tries,
                    .reproduced = one.confirmation.reproduced,
                    .rank = trial.rank,
                    .story = tell_story(evidence, spec_),
                    .differences = evidence.differences,
                    .diagnosis = diagnose(evidence, spec_),
                    .attempts = record_attempts(evidence, spec_)};
    for (Difference& difference : finding.differences) {
      if (std::ranges::count(finding.symptoms, difference.symptom) == 0) {
        finding.symptoms.push_back(difference.symptom);
      }
      for (RowDifference& row : difference.rows) {
        for (Row* cells : {&row.cells, &row.clean_cells}) {
          std::ranges::for_each(*cells, [&](Value& cell) { search_.crew.mask(cell.text); });
        }
      }
    }
    finding.scenario_text = text_of(evidence.scenario, finding.summary);
    finding.scenario = search_.options.replay ? trial.account : display_path(folder() / (finding.id + ".toml"));
    return finding;
  }

  void conclude(const Case& one) {
    const Confirmation& confirmation = one.confirmation;
    if (one.settled) {
      return;
    }
    if (!confirmation.evidence) {
      const Note note{
          fmt::format("a trial failed ({}) but did not come back in real runs from the start",
                      summarise(one.suspicion.differences[0])),
          "the pipeline may depend on timing or chance; if it compares mtimes with the clock, set source.pace = true"};
      for (const auto& count : one.suspicion.counts) {
        (one.due_to_shortcuts ? result_.misled : result_.undecided).emplace(count.first, note);
      }
      return;
    }
    if (confirmation.evidence->differences[0].only_generated) {
      doubt_generated(one, confirmation.evidence->differences);
      return;
    }
    Finding finding = tell(one);
    if (const std::optional<std::size_t> entry = confirmation.kind.acceptance) {
      finding.accepted_because = spec_.acceptances[*entry].reason;
      result_.acceptances_used.insert(*entry);
    } else {
      std::ranges::for_each(one.suspicion.counts,
                            [&](const auto& count) { result_.failed_accounts.insert(count.first); });
    }
    std::vector<Finding>& list = confirmation.kind.acceptance ? result_.accepted : result_.findings;
    if (const auto same = std::ranges::find(list, finding.id, &Finding::id); same != list.end()) {
      same->points += same->found_by == finding.found_by ? finding.points : 0;
      return;
    }
    if (!search_.options.replay) {
      write_file_atomically(finding.scenario, finding.scenario_text);
    }
    list.push_back(std::move(finding));
  }

  Search& search_;
  const Spec& spec_;
  std::size_t workers_;
  const std::set<std::string>& verbatim_;
  std::vector<Case> cases_;
  Findings result_;
};

}  // namespace

Findings establish_findings(Search& search, std::size_t workers, const std::set<std::string>& verbatim,
                            std::optional<Crew::Clock::time_point> shrink_until) {
  return Establisher(search, workers, verbatim).establish(shrink_until);
}

std::string display_path(const fs::path& path) {
  const fs::path full = fs::weakly_canonical(fs::absolute(path));
  return is_within(full.string(), fs::current_path().string()) ? full.lexically_relative(fs::current_path()) : full;
}

}  // namespace samesink
