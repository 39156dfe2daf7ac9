#pragma once

#include <map>
#include <string>
#include <utility>

#include "adapters/os/unique_fd.h"
#include "harness/machine/workspace/workspace.h"
#include "harness/trial/policy.h"

namespace samesink {

/// Follows a whole trial, and knows for each file what a power cut would leave of it: its content when it was last
/// synced, or before the pipeline first wrote it. Names and truncations survive.
class Durability : public Policy {
 public:
  [[nodiscard]] Sight sight() const override { return Sight::kEffects; }
  [[nodiscard]] Order before(int run, const Call& call) override;
  [[nodiscard]] Order after(int run, const Call& call) override;

  /// We have written the file ourselves.
  void forget(const std::string& path);
  void cut_power(Workspace& workspace);

 private:
  struct Unsynced {
    UniqueFd file;  ///< Follows it through renames, and keeps its inode's number from being used again.
    std::string durable;
  };

  std::map<std::pair<dev_t, ino_t>, Unsynced> unsynced_;
};

}  // namespace samesink
