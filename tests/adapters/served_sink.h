#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "adapters/sinks/sink.h"
#include "tests/support/folder.h"

namespace samesink::test {

/// Records every request, and lets it through unless the test says otherwise.
class ScriptedGate final : public Gate {
 public:
  using Script = std::function<Ruling(const Effect&)>;

  /// Replaces both scripts; an empty one always proceeds.
  void script(Script before, Script after = {});
  /// The requests since the last call: each label, then " [commits]", " [reads]" or " [session]".
  [[nodiscard]] std::vector<std::string> take_requests();
  /// Whether a request is reported as waiting within ten seconds.
  [[nodiscard]] bool await_waiting();
  /// Requests that were admitted and have had no `finish`.
  [[nodiscard]] std::size_t in_flight();

  Client connected(std::uint16_t port) override;
  Ruling admit(Client client, const Effect& request) override;
  void waiting(Client client) override;
  Ruling finish(Client client) override;
  void polled(Client /*client*/, const std::string& /*sink*/) override {}
  bool is_gone(Client /*client*/) override { return false; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Script before_;
  Script after_;
  Client clients_ = 0;
  std::vector<std::string> requests_;
  std::map<Client, Effect> in_flight_;
  int waits_ = 0;
};

/// Gives `ruling` to requests whose label matches `glob`.
[[nodiscard]] ScriptedGate::Script at(const std::string& glob, Ruling ruling);

/// One started sink behind a ScriptedGate, with real clients to send it requests.
class ServedSink {
 public:
  ServedSink(const std::string& name, const std::string& toml);

  [[nodiscard]] Sink* operator->() { return sink_.get(); }
  [[nodiscard]] std::unique_ptr<Sink> open_another();

  /// Runs a shell line with the sink's environment.
  ProgramResult shell(const std::string& line);
  ProgramResult python(const std::string& script);
  /// What a shell line prints, which must succeed. Then quiesces the sink.
  std::string run(const std::string& line);
  /// The same for a Python script.
  std::string run_python(const std::string& script);
  [[nodiscard]] std::future<ProgramResult> in_background(const std::string& line);

  /// Every row of the snapshot as "TABLE: COLUMN=TEXT ...", sorted.
  [[nodiscard]] std::vector<std::string> rows();

  ScriptedGate gate;
  Folder folder;

 private:
  ProgramResult execute(const std::vector<std::string>& argv);
  std::string output_of(const ProgramResult& result);

  std::unique_ptr<SinkType> type_;
  int opened_ = 0;
  std::unique_ptr<Sink> sink_;
};

}  // namespace samesink::test
