#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "harness/cli/init/draft.h"
#include "harness/cli/single_machine.h"

namespace samesink {

/// The start of each file that a trial made or changed.
using FilesLeft = std::map<std::string, std::string>;

/// It then clears the trial away, since another machine may need the same names under /tmp.
[[nodiscard]] FilesLeft take_files_left(SingleMachine& single);

/// One clean run of a draft, on a machine that can make more.
class Watch {
 public:
  /// Adds to `draft` the servers that the command connects to, and what it needs on them. Throws if `setup` fails.
  explicit Watch(Draft& draft);

  /// Why the run failed.
  [[nodiscard]] const std::optional<UserError>& failure() const { return failure_; }
  [[nodiscard]] SingleMachine& single() const { return *single_; }
  /// The events of all its attempts.
  [[nodiscard]] const Attempt& run() const { return run_; }
  [[nodiscard]] Draft::Names paths_of(Op op) const;
  /// Whether it wrote that file, or renamed it or its folder into place.
  [[nodiscard]] bool wrote(const std::string& name) const;
  [[nodiscard]] const FilesLeft& left() const { return left_; }
  [[nodiscard]] std::chrono::seconds duration() const { return duration_; }

 private:
  void play(const Draft& draft, const std::vector<Address>& passed_over);

  std::unique_ptr<SingleMachine> single_;
  Attempt run_;
  FilesLeft left_;
  Draft::Names written_;
  std::optional<UserError> failure_;
  std::chrono::seconds duration_{};
};

}  // namespace samesink
