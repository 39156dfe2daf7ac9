#include "tests/sim/sim_check.h"

#include <deque>

#include "scenarios/draw.h"

namespace samesink::test {
namespace {

SimProject project_in(const std::string& mode) {
  SimProject project{read_spec(TomlTable::parse(R"(
      pipeline = {run = "model", retries = 1}
      sinks.out = {type = "files", path = "out"}
      sinks.db = {type = "sqlite", path = "db"}
      sinks.server = {type = "postgres"}
      source = {file = "in.jsonl", key = ["id"], batches = 2, mode = ")" +
                                                    mode + "\"}",
                                                kSpecName),
                               kSpecName)};
  project.data = std::make_shared<const Dataset>(
      std::vector{split_source(project.spec.sources[0], "{\"id\":\"a\"}\n{\"id\":\"b\"}\n{\"id\":\"c\"}\n")});
  return project;
}

struct Worker {
  Worker(const Model& model, const Simulation& how)
      : machine(model, how.hides_its_limits), player(machine, SimProject::of(model).spec) {}

  SimMachine machine;
  Player player;
  Job* job = nullptr;
};

}  // namespace

const SimProject& SimProject::of(const Model& model) {
  static const std::array projects = {project_in("batch"), project_in("log")};
  return projects.at(model.is_log ? 1 : 0);
}

Results simulate(const Model& model, const CheckOptions& options, const Simulation& how) {
  const SimProject& project = SimProject::of(model);
  Check check(project.spec, project.data, options, {.out_of_time = [&] { return !how.shrinks; }});
  std::deque<Worker> workers;
  while (workers.size() < how.workers) {
    workers.emplace_back(model, how);
  }
  std::optional<Note> error;
  for (Draw draw(how.order, "order"); !check.is_over(); how.after_job(check)) {
    std::vector<Worker*> busy;
    for (std::size_t number = 0; number < workers.size(); ++number) {
      Worker& worker = workers[number];
      worker.job = worker.job != nullptr ? worker.job : check.take(number);
      busy.insert(busy.end(), worker.job != nullptr ? 1 : 0, &worker);
    }
    Worker& worker = *draw.among(busy);
    Job::Then then;
    try {
      then = Check::run(*worker.job, worker.player);
    } catch (const CommandFails& failure) {
      error = {failure.what()};
      check.stop(Results::Stop::kError);
    }
    check.finish(std::exchange(worker.job, nullptr), then, worker.player.take_notes(), 0);
  }
  Results results = check.results();
  results.outline.error = error;
  return results;
}

}  // namespace samesink::test
