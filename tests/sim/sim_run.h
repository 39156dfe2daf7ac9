#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "harness/engine/history.h"
#include "tests/sim/model.h"
#include "tests/sim/world.h"

namespace samesink::test {

/// What lasts only as long as a trial's processes or its kernel objects, and so is no part of a state.
struct Kernel {
  std::map<std::string, int> locks;  ///< With the run that holds each.
  bool marked = false;
};

/// One run of a model pipeline, as the calls that it has yet to make.
class SimRun {
 public:
  SimRun(const Model& model, World& world, Kernel& kernel, Seen& seen, int number, std::size_t attempt,
         std::string input)
      : model_(model),
        world_(world),
        kernel_(kernel),
        seen_(seen),
        number_(number),
        attempt_(attempt),
        input_(std::move(input)) {}
  SimRun(const SimRun&) = delete;
  SimRun& operator=(const SimRun&) = delete;
  ~SimRun();

  /// Goes on to its next event, and says what that would be now. Nothing if it has ended.
  [[nodiscard]] std::optional<Effect> next();
  /// That event is a lock that the other run holds.
  [[nodiscard]] bool is_blocked(const Effect& effect) const;
  void perform();
  /// Makes its latest event, a write, one of which only half happened.
  void tear(World& world) const;
  /// The event that it is at, or that it has just made, returns an error.
  void fail();

  [[nodiscard]] int exit_code() const { return exit_code_; }

  bool is_warm = false;

 private:
  struct Call {
    /// Nothing if the call turns out to be no event, in which case it is made at once.
    std::function<std::optional<Effect>()> decode;
    std::function<void()> make;
  };

  void expand(const Statement& statement);
  void expand_database(const Statement& statement);
  void expand_server(const Statement& statement);

  void then(std::function<void()> make);
  [[nodiscard]] bool has_no_other_name(const std::string& path) const;
  /// `name` is as the pipeline spells it.
  [[nodiscard]] Effect on_file(Op op, const std::string& name, const std::string& target = "") const;
  [[nodiscard]] std::string resolved(const std::string& name) const;
  void look(Op op, const std::string& name, std::function<void()> make);
  void open(const std::string& name, bool truncates);
  /// To the file that was last opened. `content` gives all that it then holds.
  void write(const std::function<std::string(const std::string&)>& content, bool begins_statement = false);
  void sync();
  void remove(const std::string& name, bool commits = false);
  void give_name(Op op, const std::string& from, const std::string& to);
  void lock(const std::string& name, bool takes);
  void request(Effect effect, std::function<void()> make);
  void skip_unless(bool holds) { line_ += holds ? 0 : 1; }
  void exit(int code);

  const Model& model_;
  World& world_;
  Kernel& kernel_;
  Seen& seen_;
  const int number_;
  const std::size_t attempt_;
  const std::string input_;

  std::deque<Call> calls_;
  std::size_t line_ = 0;
  bool ignores_errors_ = false;
  std::string held_;
  std::int64_t noted_time_ = 0;
  bool has_read_clock_ = false;
  std::uint64_t open_file_ = 0;
  std::string before_write_;
  std::string unsent_;  ///< In the open transaction.
  int exit_code_ = 0;
};

}  // namespace samesink::test
