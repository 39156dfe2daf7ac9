// The pruned search must agree with brute force, point by point, and must stop doing so if a reduction is weakened.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <ranges>

#include "scenarios/faults/fault_type.h"
#include "tests/sim/sim_check.h"

namespace samesink::test {
namespace {

struct Drawn {
  Model model;
  Fault fault;
};

/// Case `number` is the same in every run, so a failure names all that it takes to see it again.
Drawn drawn_case(std::uint64_t number) {
  using enum Fault;
  const auto fault =
      rc::gen::element(kKill, kKill, kKill, kConcurrent, kConcurrent, kArrive, kArrive, kOutage, kLostAck, kTerminate,
                       kPowerLoss, kOverlap, kClock, kRerun, kReplay, kDuplicate, kLate);
  Drawn drawn = rc::gen::construct<Drawn>(any_model(), fault)(rc::Random(number), rc::kNominalSize).value();
  drawn.model.is_log = drawn.model.is_log || drawn.fault == kArrive;
  return drawn;
}

/// A model makes too few effects to wake `unread` and `overwritten` as they are by default.
Reductions every_reduction() {
  Reductions reductions = all_reductions();
  *std::ranges::find(reductions, "unread", &Reduction::name) = unread_reduction(1);
  *std::ranges::find(reductions, "overwritten", &Reduction::name) = overwritten_reduction(1);
  return reductions;
}

/// `warm-start` and `no-wait` rest on the clean runs. Reading the input again can hide from those that a model lost it
/// to a stale import or an unmoved clock, which docs/limits.md lists as unseen.
Reductions reductions_sound_for(const Model& model) {
  const bool reads_again = std::ranges::count(model.statements, Statement::Verb::kReadInput, &Statement::verb) > 1;
  Reductions reductions = every_reduction();
  std::erase_if(reductions, [&](const Reduction& reduction) {
    return reads_again && ((reduction.name == "warm-start" && model.has_stale_import()) ||
                           (reduction.name == "no-wait" && model.has_unmoved_clock()));
  });
  return reductions;
}

/// The verdict, and how many points showed each kind of failure.
std::string findings_of(const Drawn& drawn, Reductions reductions, const Simulation& how = {}) {
  const Results results =
      simulate(drawn.model, {.faults = {drawn.fault}, .reductions = std::move(reductions), .trials = 0}, how);
  std::string text(name_of(decide(results).verdict));
  for (const auto& [kind, failure] : results.failures) {
    if (failure.standing != Failure::Standing::kArtefact) {
      text += fmt::format("; {} {} at {}", name_of(kind.symptom), kind.table, failure.counts.at(name_of(drawn.fault)));
    }
  }
  return text;
}

/// A merged point that does not come may be stood in for by a neighbour, which brute force counts only for itself.
bool leaves_points_unreached(const Drawn& drawn) {
  const Report report = decide(simulate(drawn.model, {.faults = {drawn.fault}, .reductions = {}, .trials = 0}));
  return std::ranges::any_of(report.faults, [](const FaultResult& result) { return result.untried > 0; });
}

std::string verdict_in(const std::string& findings) { return findings.substr(0, findings.find(';')); }

class AgreesWithBruteForce : public testing::TestWithParam<std::uint64_t> {
 public:
  static constexpr std::uint64_t kParts = 2;
};

TEST_P(AgreesWithBruteForce, OnDrawnPipelines) {
  const char* const wanted = std::getenv("SAMESINK_SIM_CASES");
  const std::uint64_t cases = wanted != nullptr ? std::stoull(wanted) : 3000;
  std::map<std::string, std::size_t> verdicts;
  for (std::uint64_t number = GetParam(); number < cases; number += kParts) {
    const Drawn drawn = drawn_case(number);
    const std::string brute_force = findings_of(drawn, {});
    const std::string pruned = findings_of(drawn, reductions_sound_for(drawn.model));
    EXPECT_TRUE(pruned == brute_force ||
                (verdict_in(pruned) == verdict_in(brute_force) && leaves_points_unreached(drawn)))
        << "case " << number << ", " << name_of(drawn.fault) << ", " << drawn.model << ": " << pruned << ", not "
        << brute_force;
    ++verdicts[verdict_in(brute_force)];
  }
  EXPECT_GT(verdicts["pass"], cases / kParts / 10);
  EXPECT_GT(verdicts["fail"], cases / kParts / 10);
}

INSTANTIATE_TEST_SUITE_P(Reductions, AgreesWithBruteForce,
                         testing::Range(std::uint64_t{0}, AgreesWithBruteForce::kParts));

TEST(Reductions, TellALeftJournalByTheTimeThatRecoveryGivesItsFolder) {
  using enum Statement::Verb;
  const Drawn drawn{.model = {.statements = {{kReadInput},
                                             {kOverwrite, "spare"},
                                             {kInsert, kOutput, kOutput, true},
                                             {kIfNewer, ".", "spare"},
                                             {kInsert}}},
                    .fault = Fault::kKill};
  const std::string brute_force = findings_of(drawn, {});
  EXPECT_TRUE(brute_force.starts_with("fail")) << brute_force;
  EXPECT_EQ(findings_of(drawn, every_reduction()), brute_force);
}

TEST(Reductions, CountAWriteToAFileThatIsLinkedIntoASink) {
  using enum Statement::Verb;
  const Drawn drawn{
      .model = {.statements = {{kReadInput}, {kPublish, kState}, {kLink, kState, kOutput}, {kAppend, kOutput}},
                .is_log = true},
      .fault = Fault::kKill};
  const std::string brute_force = findings_of(drawn, {});
  EXPECT_TRUE(brute_force.starts_with("fail")) << brute_force;
  EXPECT_EQ(findings_of(drawn, every_reduction()), brute_force);
}

TEST(Reductions, TellWhichOfTwoFoldersACrashLeftNewer) {
  using enum Statement::Verb;
  const Drawn drawn{.model = {.statements = {{kReadInput},
                                             {kOverwrite, kOutput},
                                             {kIfNewer, ".", "dir"},
                                             {kSend},
                                             {kPublish, kState, kState, true},
                                             {kPublish, "spare", kState, true}},
                              .is_log = true},
                    .fault = Fault::kKill};
  const std::string brute_force = findings_of(drawn, {});
  EXPECT_TRUE(brute_force.starts_with("fail")) << brute_force;
  EXPECT_EQ(findings_of(drawn, every_reduction()), brute_force);
}

/// Second kills are sampled once they are many, so only checks that tried them all can be held to each other.
TEST(Reductions, AgreeWithBruteForceOnSecondKillsAndMixtures) {
  std::size_t compared = 0;
  for (std::uint64_t number = 0; number < 60; ++number) {
    const Model model = drawn_case(number).model;
    const auto check = [&](const Reductions& reductions) {
      return decide(simulate(model, {.faults = {Fault::kCombined}, .reductions = reductions, .trials = 100}));
    };
    const auto is_whole = [](const FaultResult& result) { return result.trials > 0 && result.untried == 0; };
    if (const Report plain = check({}); std::ranges::any_of(plain.faults, is_whole)) {
      EXPECT_EQ(name_of(check(every_reduction()).verdict), name_of(plain.verdict)) << model;
      ++compared;
    }
  }
  EXPECT_GT(compared, 10);
}

struct Weakening {
  std::string name;
  std::string reduction;
  std::function<void(Reduction&)> weaken;
  Fault fault;  ///< The one that it bears on.
};

void PrintTo(const Weakening& weakening, std::ostream* out) { *out << weakening.name; }

/// Has `commute` reason about events from which `forget` has taken something.
std::function<void(Reduction&)> forgetting(const std::function<void(Effect&)>& forget) {
  return [=](Reduction& commute) {
    commute.key_points = [=, whole = commute.key_points](const Points& points) {
      Listing listing = points.listing;
      Attempt attempt = points.attempt != nullptr ? *points.attempt : Attempt{};
      std::ranges::for_each(listing.events, forget);
      std::ranges::for_each(attempt.delivered, forget);
      std::ranges::for_each(attempt.events, forget, &Event::effect);
      return whole({listing, points.candidates, points.vocabulary, points.tried,
                    points.attempt != nullptr ? &attempt : nullptr});
    };
  };
}

/// Has `unread` learn from clean runs that seem to look at nothing, and hear of no look later.
void without_looks(Reduction& unread) {
  unread.learn = [whole = unread.learn](const CleanAttempts& clean) {
    std::array attempts = {clean.first, clean.second};
    for (Attempt& attempt : attempts | std::views::join) {
      std::erase_if(attempt.events, [](const Event& event) { return event.effect.is_look(); });
    }
    std::optional<Reduction> learnt = whole({attempts[0], attempts[1], clean.vocabulary});
    if (learnt) {
      learnt->breach = nullptr;
    }
    return learnt;
  };
}

/// Has `overwritten` go by a retry that seems to look at nothing.
void without_the_retrys_looks(Reduction& overwritten) {
  overwritten.key_by_retry = [whole = overwritten.key_by_retry](const Points& points, Listing retry) {
    std::erase_if(retry.events, std::mem_fn(&Effect::is_look));
    return whole(points, retry);
  };
}

std::vector<Weakening> weakenings() {
  const auto ignore_breach = [](Reduction& reduction) { reduction.breach = nullptr; };
  const auto without_times = [](const std::function<bool(const StatePart&)>& is_ignored) {
    return [=](Reduction& reduction) {
      reduction.simplify = [=](StatePart& part) { part.time = is_ignored(part) ? std::nullopt : part.time; };
    };
  };
  return {
      {"StatesWithoutTimes", "same-state", without_times([](const StatePart&) { return true; }), Fault::kKill},
      {"StatesWithoutFoldersTimes", "same-state",
       without_times([](const StatePart& part) { return part.content == Digest{}; }), Fault::kKill},
      {"StatesWithoutTheAttempt", "same-state",
       [](Reduction& reduction) {
         reduction.key_move = [whole = reduction.key_move](const Spec& spec, const Scenario& scenario, const Move& move,
                                                           std::size_t) { return whole(spec, scenario, move, 1); };
       },
       Fault::kKill},
      {"StatesDespiteWhatIsNotCaptured", "same-state", ignore_breach, Fault::kKill},
      {"RowsDespiteNoLock", "same-rows", ignore_breach, Fault::kKill},
      {"CommuteWithoutLooks", "commute", forgetting([](Effect& effect) {
         effect = effect.is_look() ? Effect{.label = effect.label, .session_only = true} : effect;
       }),
       Fault::kConcurrent},
      {"CommuteDespiteUnknownFootprints", "commute", ignore_breach, Fault::kConcurrent},
      {"UnreadDespiteLooks", "unread", without_looks, Fault::kKill},
      {"OverwrittenDespiteLooks", "overwritten", without_the_retrys_looks, Fault::kKill},
      {"WarmStartDespiteAStaleImport", "warm-start", [](Reduction&) {}, Fault::kRerun},
      {"NoWaitDespiteAnUnmovedClock", "no-wait", [](Reduction&) {}, Fault::kRerun},
  };
}

class AWeakenedReduction : public testing::TestWithParam<Weakening> {};

TEST_P(AWeakenedReduction, DisagreesWithBruteForce) {
  constexpr std::uint64_t kMostCases = 2500;
  const Weakening& weakening = GetParam();
  Reductions weakened = every_reduction();
  weakening.weaken(*std::ranges::find(weakened, weakening.reduction, &Reduction::name));
  const Simulation how{.hides_its_limits = weakening.reduction == "no-wait" || weakening.reduction == "warm-start"};
  for (std::uint64_t number = 0; number < kMostCases; ++number) {
    Drawn drawn = drawn_case(number);
    drawn.fault = weakening.fault;
    if (const std::string sound = findings_of(drawn, every_reduction()); findings_of(drawn, weakened, how) != sound) {
      EXPECT_EQ(sound, findings_of(drawn, {})) << drawn.model;
      return;
    }
  }
  FAIL() << "no drawn pipeline shows the difference";
}

INSTANTIATE_TEST_SUITE_P(Reductions, AWeakenedReduction, testing::ValuesIn(weakenings()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace samesink::test
