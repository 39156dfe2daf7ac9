// What the engine expects of a machine, asked of the real one and of the simulated one, so that they cannot drift.

#include <gmock/gmock.h>

#include "harness/machine/linux_machine.h"
#include "tests/sim/sim_check.h"
#include "tests/support/folder.h"

namespace samesink::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Both run one pipeline: under a lock, it copies its input to a draft, and renames that into place.

struct Simulated {
  Model model{{{Statement::Verb::kReadInput}, {Statement::Verb::kFlock}, {Statement::Verb::kPublish, kOutput}}};
  SimMachine machine{model};
  Scenario scenario = clean_scenario(SimProject::of(model).data);
};

struct Real {
  Folder folder{{{"lock", ""}, {"in.jsonl", "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n"}, {kSpecName, R"(
      pipeline.run = 'set -e; rows=$(cat in.jsonl); exec 9<lock; flock 9; echo "$rows" > draft; mv draft out'
      source = {file = "in.jsonl", batches = 2}
      sinks.out = {type = "files", path = "out"})"}}};
  Servers servers{load_spec(folder / kSpecName), kOutName, 1};
  LinuxMachine machine{servers, 0};
  Scenario scenario = clean_scenario(servers.data);
};

template <typename Subject>
class MachineContract : public testing::Test {
 protected:
  void SetUp() override { begin(); }

  void begin() {
    machine_.restore(nullptr);
    perform(Deliver{&subject_.scenario});
    start(0);
  }
  void start(int run) { perform(Start{run, &subject_.scenario}); }
  Reply perform(const Action& action) { return machine_.perform(action); }
  Reply advance_to(When when, const std::string& glob) { return perform(Advance{0, Point{when, glob, 1}}); }
  std::shared_ptr<const Reading> read() { return std::make_shared<const Reading>(machine_.read()); }

  static std::vector<std::string> effects_in(const Reply& reply) {
    std::vector<std::string> labels;
    for (const Event& event : reply.seen.events) {
      if (event.fate == Event::Fate::kWaits || (event.fate == Event::Fate::kDone && !event.effect.is_look())) {
        labels.push_back((event.run == 0 ? "A " : "B ") +
                         (event.fate == Event::Fate::kWaits ? "waits" : event.effect.label));
      }
    }
    return labels;
  }

  /// The parts of the present state that are there, by the last piece of their names.
  std::map<std::string, StatePart> parts(When when = When::kAfter) {
    const Capture capture = machine_.capture(when).value();
    state_ = capture.state;
    for (const StatePart& part : capture.changes) {
      parts_[part.name.substr(part.name.rfind('/') + 1)] = part;
    }
    std::erase_if(parts_, [](const auto& part) { return !part.second.content; });
    return parts_;
  }

  Subject subject_;
  Machine& machine_ = subject_.machine;
  StatePtr state_;
  std::map<std::string, StatePart> parts_;
};

using Machines = testing::Types<Simulated, Real>;
TYPED_TEST_SUITE(MachineContract, Machines);

TYPED_TEST(MachineContract, ARunStandsStillBeforeAndAfterAnEffect) {
  const Reply before = this->advance_to(When::kBefore, "write *");
  EXPECT_THAT(this->effects_in(before), ElementsAre("A create draft"));
  EXPECT_EQ(before.at.value().label, "write draft");
  EXPECT_THAT(this->effects_in(this->advance_to(When::kAfter, "write *")), ElementsAre("A write draft"));

  const Reply rest = this->perform(Advance{});
  EXPECT_THAT(this->effects_in(rest), ElementsAre("A rename draft -> out"));
  EXPECT_EQ(rest.seen.endings[0].kind, Ending::Kind::kExited);
}

TYPED_TEST(MachineContract, APointThatNeverComesLetsTheRunEnd) {
  const Reply reply = this->advance_to(When::kAfter, "remove *");

  EXPECT_FALSE(reply.done);
  EXPECT_EQ(reply.seen.endings[0].kind, Ending::Kind::kExited);
}

TYPED_TEST(MachineContract, ACaptureIsWhatAKillThereLeaves) {
  this->advance_to(When::kDuring, "write *");
  const auto torn = this->parts(When::kDuring).at("draft").content;
  EXPECT_NE(this->parts().at("draft").content, torn);

  this->perform(Answer{Answer::Kind::kTear});
  EXPECT_EQ(this->perform(Signal::kKill).seen.endings[0].kind, Ending::Kind::kKilled);
  EXPECT_EQ(this->parts().at("draft").content, torn);
  EXPECT_FALSE(this->parts().contains("out"));
}

TYPED_TEST(MachineContract, AnEffectThatIsFailedDoesNotHappen) {
  this->advance_to(When::kBefore, "rename *");
  this->perform(Answer{Answer::Kind::kFail, EIO});
  const Reply rest = this->perform(Advance{});

  EXPECT_THAT(this->effects_in(rest), IsEmpty());
  EXPECT_NE(rest.seen.endings[0].exit_code, 0);
  EXPECT_FALSE(this->parts().contains("out"));
}

TYPED_TEST(MachineContract, ARestoreBringsBackContentsAndTimes) {
  this->perform(Advance{});
  const auto done = this->parts();
  const StatePtr state = this->state_;
  const auto reading = this->read();

  this->machine_.restore(nullptr);
  EXPECT_FALSE(this->parts().contains("out"));
  EXPECT_FALSE(compare(reading, this->read()).empty());

  this->machine_.restore(state);
  EXPECT_THAT(compare(reading, this->read()), IsEmpty());
  for (const auto& [name, part] : this->parts()) {
    EXPECT_EQ(part.content, done.at(name).content) << name;
    EXPECT_EQ(part.time, done.at(name).time) << name;
  }
}

TYPED_TEST(MachineContract, TheTurnPassesWhileARunWaitsForALock) {
  this->advance_to(When::kAfter, "create *");
  this->start(1);

  EXPECT_THAT(this->effects_in(this->perform(Advance{.run = 1})),
              ElementsAre("B waits", "A write draft", "A rename draft -> out", "B create draft", "B write draft",
                          "B rename draft -> out"));
}

TYPED_TEST(MachineContract, FilesAreDatedByTheMovedClock) {
  constexpr std::chrono::hours kLater{3};
  this->perform(Advance{});
  const std::int64_t first = this->parts().at("out").time.value();
  this->perform(Elapse{kLater});
  this->start(0);
  this->perform(Advance{});

  EXPECT_GT(this->parts().at("out").time.value() - first, std::chrono::nanoseconds(kLater).count());
}

TYPED_TEST(MachineContract, APowerCutLosesWhatWasNotSynced) {
  this->advance_to(When::kAfter, "create *");
  const auto empty = this->parts().at("draft").content;
  this->perform(Signal::kKill);
  this->perform(Start{.scenario = &this->subject_.scenario, .keeps_unsynced = true});
  this->advance_to(When::kAfter, "write *");
  this->perform(Signal::kKill);
  EXPECT_NE(this->parts().at("draft").content, empty);

  this->perform(Disturb::kLoseUnsynced);
  EXPECT_EQ(this->parts().at("draft").content, empty);
}

}  // namespace
}  // namespace samesink::test
