#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "harness/cli/init/greeting.h"

namespace samesink {

/// In a watched run, the host of every server that the pipeline finds by a sink's usual variables, and their login.
inline constexpr const char* kUsualHost = "127.83.2.1";
inline constexpr const char* kUsualLogin = "samesink";

/// Ends a run at its first visit to a server that no sink stands for.
class NewServer : public std::runtime_error {
 public:
  explicit NewServer(Visit made) : std::runtime_error("a connection to " + made.address.host), visit(std::move(made)) {}

  Visit visit;
};

/// A sink that takes every connection which the guard would refuse, and answers queries for names itself, so that no
/// real server is reached. It throws NewServer, unless the address is among `passed_over`, and then it only hangs up.
[[nodiscard]] std::unique_ptr<SinkType> make_scout(std::vector<Address> passed_over);

}  // namespace samesink
