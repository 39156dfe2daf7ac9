#pragma once

#include <string>
#include <string_view>

#include "adapters/os/unique_fd.h"

namespace samesink {

/// A service's standard input: a pipe that stays open from one step to the next.
class Feed {
 public:
  Feed();

  /// By which this process can open the end that the service reads.
  [[nodiscard]] std::string path() const;
  void add(std::string_view bytes) { unsent_ += bytes; }
  /// Writes what fits. Returns whether the service has read everything.
  bool pump();

 private:
  UniqueFd reading_;
  UniqueFd writing_;
  std::string unsent_;
};

}  // namespace samesink
