#pragma once

#include <string>
#include <vector>

namespace samesink {

/// Runs a command in a private copy of the working directory, and writes a commented spec from what it read, wrote and
/// connected to. One word is a shell line; several are an argv. `setup` may be empty. Never overwrites a spec.
[[nodiscard]] int init_command(const std::vector<std::string>& words, const std::string& setup);

}  // namespace samesink
