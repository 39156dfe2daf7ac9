#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// One end of a socket that carries messages, each a list of words with any descriptors.
class Channel {
 public:
  using Words = std::vector<std::string>;
  using Deadline = std::chrono::steady_clock::time_point;

  [[nodiscard]] static std::pair<Channel, Channel> pair();

  [[nodiscard]] int fd() const { return socket_.get(); }

  // Both give up if the other end is closed or the deadline has passed, and throw if the check is interrupted.

  [[nodiscard]] bool send(const Words& words, Deadline deadline, const std::vector<int>& descriptors = {}) const;
  /// Empty if it gives up.
  [[nodiscard]] Words receive(Deadline deadline) const;

 private:
  explicit Channel(int socket) : socket_(socket) {}

  [[nodiscard]] bool await(short event, Deadline deadline) const;

  UniqueFd socket_;
};

}  // namespace samesink
