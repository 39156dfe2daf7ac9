#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/machine/deliveries.h"
#include "harness/machine/servers.h"
#include "harness/machine/service/feed.h"
#include "harness/machine/service/lull.h"
#include "harness/machine/service/webhooks.h"

namespace samesink {

/// Hands a pipeline that stays up its deliveries, and tells when it has taken them and gone quiet. Run 0 is the
/// service, and run 1 a copy that races it.
class Service {
 public:
  Service(Servers& servers, const Sinks& sinks, const Deliveries& deliveries, Webhooks& webhooks);

  /// A step begins for it. Returns the file for the standard input of a process that `is_new`, or nothing.
  std::string begin(int run, const Start& start, bool is_new);
  /// Records have landed in the middle of a step.
  void note_arrival(const Deliver& delivery);
  /// It looks at a file or asks a sink, even if only as it did a moment ago.
  void note_look(int run, const Effect& effect);
  void note(const Event& event);
  /// Closes its standard input.
  void stop(int run) { copies_.at(run).feed.reset(); }

  struct Moment {
    std::chrono::nanoseconds waited{};  ///< Since the last.
    bool at_rest = false;
    bool point_due = false;  ///< It is expected to do something more.
    const std::vector<pid_t>& threads;
  };
  /// Asked every few milliseconds while no event is under way.
  [[nodiscard]] bool is_quiet(int run, const Moment& moment);
  [[nodiscard]] std::size_t repeats(int run) const { return copies_.at(run).lull.repeats(); }
  /// Why it must be started again, though it is alive. Empty if it need not.
  [[nodiscard]] std::string trouble() const { return webhooks_.trouble(); }
  /// The same for one that has exited.
  [[nodiscard]] std::string trouble_at_exit() const;

 private:
  struct Copy {
    Lull lull;
    bool is_new = false;
    bool patient = true;
    bool sets_pace = false;        ///< Its pauses are those that later trials allow for.
    bool may_miss_source = false;  ///< The log that it has open may have been renamed.
    /// Sources that it has yet to look at. True for those that it must, since they hold something new.
    std::map<std::size_t, bool> unseen;
    std::optional<Feed> feed;
    std::chrono::nanoseconds since_reading{};
    std::chrono::nanoseconds restless{};
  };

  void await_sources(Copy& copy, const Step& step, const Dataset& data, bool are_new) const;
  void feed(Copy& copy, const Start& start) const;
  [[nodiscard]] bool shows(std::size_t source, const Effect& effect) const;
  void note_work(Copy& copy);
  [[nodiscard]] bool sinks_have_changed();

  Servers& servers_;
  const Spec& spec_;
  const Sinks& sinks_;
  const Deliveries& deliveries_;
  Webhooks& webhooks_;
  const std::chrono::nanoseconds whole_wait_;
  std::array<Copy, 2> copies_;
  std::shared_ptr<const Reading> reading_;
  bool reading_is_stale_ = false;
};

}  // namespace samesink
