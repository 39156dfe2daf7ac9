#include "tests/sim/sim_machine.h"

#include <algorithm>
#include <ranges>

#include "harness/engine/mover.h"

namespace samesink::test {
namespace {

constexpr const char* kAsideFile = "aside";

struct SimState : State {
  World world;
};

Reading::Part part_of(const std::string& sink, const std::string& records) {
  Reading::Part part{.sink = sink};
  Table& table = part.snapshot.tables["records"];
  table.column("id");
  std::ranges::for_each(records, [&](char record) { table.add(Row{Value::of_text({&record, 1})}); });
  return part;
}

}  // namespace

SimMachine::SimMachine(Model model, bool hides_its_limits)
    : model_(std::move(model)), says_warm_(model_.has_stale_import() && !hides_its_limits) {
  limits_.unmoved_clock = model_.has_unmoved_clock() && !hides_its_limits ? "the server's clock" : "";
  start_.create(kDatabase);
  world_ = start_;
}

Reply SimMachine::perform(const Action& action) {
  std::visit([this](const auto& own) { act(own); }, action);
  return std::exchange(reply_, {});
}

void SimMachine::act(const Deliver& delivery) {
  using enum Deliver::Part;
  const std::vector<Step>& steps = delivery.scenario->steps;
  if (delivery.part == kFromAside && world_.has(kAsideFile)) {
    world_.rename(kAsideFile, kInput);
  }
  aside_step_ = delivery.part == kFromAside ? std::nullopt : aside_step_;
  if (delivery.part == kFromAside || steps[delivery.step].rerun ||
      (delivery.part != kAll && model_.is_log != (delivery.part == kAccumulating))) {
    return;
  }
  std::string records;
  for (std::size_t step = model_.is_log ? 0 : delivery.step; step <= delivery.step; ++step) {
    std::ranges::for_each(steps[step].records, [&](RecordId id) { records += static_cast<char>('a' + id); });
  }
  const std::string name = delivery.part == kAside ? kAsideFile : kInput;
  const bool in_place = model_.is_log && world_.has(name);
  const std::uint64_t file = in_place ? world_.names.at(name) : world_.create(name);
  world_.files[file] = {records, ++world_.now};
  reply_.seen.delivered.push_back({.op = in_place ? Op::kWrite : Op::kCreate, .path = name, .files = {file}});
  aside_step_ = name == kInput ? aside_step_ : delivery.step;
}

void SimMachine::act(const Start& start) {
  runs_.at(start.run).emplace(model_, world_, kernel_, reply_.seen, start.run, start.attempt,
                              aside_step_ == start.step ? kAsideFile : kInput);
  runs_.at(start.run)->is_warm = start.warm;
  reply_.seen.warm = {.possible = says_warm_, .made = says_warm_ && start.warm ? 1U : 0U};
}

void SimMachine::end(int run, Ending ending) {
  runs_.at(run).reset();
  reply_.seen.endings.at(run) = std::move(ending);
}

void SimMachine::act(const Advance& advance) {
  PointFinder finder(advance);
  reply_.done = !advance.until;
  int waits = 0;
  for (int turn = advance.run; !reply_.at && (runs_[0] || runs_[1]);) {
    turn = runs_.at(turn) ? turn : 1 - turn;
    standing_ = turn;
    SimRun& run = *runs_.at(turn);
    const std::optional<Effect> effect = run.next();
    if (!effect) {
      end(turn, {Ending::Kind::kExited, run.exit_code()});
    } else if (finder.is_at(When::kBefore, turn, *effect)) {
      reply_.at = effect;
    } else if (run.is_blocked(*effect)) {
      reply_.seen.events.insert(reply_.seen.events.end(),
                                {{turn, *effect, Event::Fate::kContended}, {turn, {}, Event::Fate::kWaits}});
      if (++waits > 2) {
        end(turn, {Ending::Kind::kTimedOut});
      }
      turn = 1 - turn;
    } else {
      waits = 0;
      run.perform();
      reply_.seen.events.push_back({turn, *effect});
      reply_.at = finder.passes(turn, *effect) ? effect : std::nullopt;
      // A look lasts until the run does something else, which may be to end.
      if (reply_.at && effect->op >= Op::kRead && !run.next()) {
        end(turn, {Ending::Kind::kExited, run.exit_code()});
      }
    }
  }
  reply_.done = reply_.done || reply_.at;
}

void SimMachine::act(const Answer& answer) {
  SimRun& run = runs_.at(standing_).value();
  answer.kind == Answer::Kind::kTear ? run.tear(world_) : run.fail();
}

void SimMachine::act(Signal signal) {
  // A model has no handler, but its database's library rolls back as it exits.
  if (signal == Signal::kTerminate) {
    runs_.at(standing_).value().fail();
  }
  end(standing_, {signal == Signal::kKill ? Ending::Kind::kKilled : Ending::Kind::kTerminated});
}

void SimMachine::act(const Elapse& elapse) {
  world_.leapt_at = elapse.time >= kDay ? ++world_.now : world_.leapt_at;
  world_.now += elapse.time.count();
  const bool is_waited = elapse.even_unmoved && !limits_.unmoved_clock.empty();
  world_.server_lag += model_.has_unmoved_clock() && !is_waited ? elapse.time.count() : 0;
}

void SimMachine::act(Disturb /*disturbance*/) { world_.cut_power(); }

void SimMachine::act(const Garble& garble) {
  for (const std::string& name : garble.files) {
    world_.write(world_.has(name) ? world_.names.at(name) : world_.create(name), "?");
  }
}

std::optional<Capture> SimMachine::capture(When when) {
  const auto state = std::make_shared<SimState>();
  World& world = state->world = world_;
  if (when == When::kDuring) {
    runs_.at(standing_).value().tear(world);
  }
  Capture capture{
      state,
      {{"server", digest_of(world.server)}, {"clock", digest_of(world.leapt_at ? "later" : "today"), world.leapt_at}}};
  std::map<std::uint64_t, std::string> first_names;
  std::set<std::string> gone = std::exchange(captured_names_, {});
  for (const auto& [name, file] : world.names) {
    const Digest content =
        Hasher().add(world.content(name)).add(first_names.emplace(file, name).first->second).digest();
    StatePart& part = capture.changes.emplace_back(StatePart{name, content, world.mtime(name)});
    const bool is_linked = std::ranges::count(world.names | std::views::values, file) > 1;
    part.path = name;
    part.shape = is_linked ? content : digest_of("a file");
    if (name == kDatabase || name == kJournal) {
      part.role = name == kDatabase ? StatePart::Role::kDatabase : StatePart::Role::kSidecar;
      part.rows = digest_of(world.rows());
    }
    captured_names_.insert(name);
    gone.erase(name);
  }
  std::ranges::for_each(gone, [&](const std::string& name) { capture.changes.push_back({name}); });
  for (const auto& [name, mtime] : world.folders) {
    capture.changes.push_back(
        {name, Digest{}, mtime, name == "." ? StatePart::Role::kDatabaseFolder : StatePart::Role::kPlain});
  }
  return capture;
}

void SimMachine::restore(const StatePtr& state) {
  require(!runs_[0] && !runs_[1], "no run is alive when a state is restored");
  world_ = state ? dynamic_cast<const SimState&>(*state).world : start_;
  kernel_ = {};
  aside_step_.reset();
}

Reading SimMachine::read() {
  return {.parts = {part_of("out", world_.content(kOutput)), part_of(kDatabase, world_.rows()),
                    part_of("server", world_.server)},
          .time = std::chrono::nanoseconds(world_.now)};
}

}  // namespace samesink::test
