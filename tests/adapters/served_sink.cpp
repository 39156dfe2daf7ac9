#include "tests/adapters/served_sink.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "adapters/base/text.h"

namespace samesink::test {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void ScriptedGate::script(Script before, Script after) {
  const std::lock_guard lock(mutex_);
  before_ = std::move(before);
  after_ = std::move(after);
}

std::vector<std::string> ScriptedGate::take_requests() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

bool ScriptedGate::await_waiting() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, 10s, [&] { return waits_ > 0; });
  return std::exchange(waits_, 0) == 1;
}

std::size_t ScriptedGate::in_flight() {
  const std::lock_guard lock(mutex_);
  return in_flight_.size();
}

Gate::Client ScriptedGate::connected(std::uint16_t /*port*/) {
  const std::lock_guard lock(mutex_);
  return ++clients_;
}

Ruling ScriptedGate::admit(Client client, const Effect& request) {
  std::unique_lock lock(mutex_);
  EXPECT_FALSE(in_flight_.contains(client)) << request.label;
  const char* note = request.session_only ? " [session]" : request.reads_only ? " [reads]" : "";
  requests_.push_back(request.label + (request.commits ? " [commits]" : "") + note);
  const Script script = before_;
  lock.unlock();
  const Ruling ruling = script ? script(request) : Ruling::kProceed;
  lock.lock();
  if (ruling == Ruling::kProceed) {
    in_flight_[client] = request;
  }
  return ruling;
}

void ScriptedGate::waiting(Client /*client*/) {
  const std::lock_guard lock(mutex_);
  ++waits_;
  changed_.notify_all();
}

Ruling ScriptedGate::finish(Client client) {
  std::unique_lock lock(mutex_);
  const Effect request = in_flight_.at(client);
  in_flight_.erase(client);
  const Script script = after_;
  lock.unlock();
  return script ? script(request) : Ruling::kProceed;
}

ScriptedGate::Script at(const std::string& glob, Ruling ruling) {
  return [=](const Effect& request) { return glob_matches(glob, request.label) ? ruling : Ruling::kProceed; };
}

ServedSink::ServedSink(const std::string& name, const std::string& toml)
    : type_(read_sink(name, TomlTable::parse(toml, "samesink.toml"))) {
  fs::permissions(folder.path(), fs::perms::others_exec, fs::perm_options::add);
  type_->start(folder.path());
  sink_ = open_another();
}

std::unique_ptr<Sink> ServedSink::open_another() {
  const fs::path scratch = folder / ("scratch" + std::to_string(++opened_));
  fs::create_directory(scratch);
  return type_->open(
      {.workspace = folder.path(), .scratch = scratch, .gate = &gate, .options_for = [](const Command& command) {
         return SpawnOptions{.argv = command.argv};
       }});
}

ProgramResult ServedSink::execute(const std::vector<std::string>& argv) {
  Environment environment = sink_->environment();
  environment["PATH"] = current_environment()["PATH"];
  return run_program({.argv = argv, .environment = environment, .directory = folder.path()}, 60s);
}

ProgramResult ServedSink::shell(const std::string& line) { return execute({"/bin/sh", "-c", line}); }

ProgramResult ServedSink::python(const std::string& script) { return execute({"/usr/bin/python3", "-c", script}); }

std::string ServedSink::output_of(const ProgramResult& result) {
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  sink_->quiesce();
  EXPECT_EQ(gate.in_flight(), 0);
  return std::string(trim(result.output));
}

std::string ServedSink::run(const std::string& line) { return output_of(shell(line)); }

std::string ServedSink::run_python(const std::string& script) { return output_of(python(script)); }

std::future<ProgramResult> ServedSink::in_background(const std::string& line) {
  return std::async(std::launch::async, [this, line] { return shell(line); });
}

std::vector<std::string> ServedSink::rows() {
  std::vector<std::string> lines;
  for (const auto& [name, table] : sink_->snapshot().tables) {
    for (std::size_t index = 0; index < table.size(); ++index) {
      std::string& line = lines.emplace_back(name + ":");
      const Row row = table.row(index);
      for (std::size_t column = 0; column < row.size(); ++column) {
        if (row[column].kind != Value::Kind::kAbsent) {
          line += " " + table.columns()[column] + "=" +
                  (row[column].kind == Value::Kind::kNull ? "NULL" : row[column].text);
        }
      }
    }
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace samesink::test
