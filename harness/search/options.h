#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "scenarios/fault.h"

namespace samesink {

/// How far a check has come.
struct Headway {
  std::string stage;  ///< "clean run", "kill", "shrinking".
  std::size_t done = 0;
  std::size_t total = 0;
  std::optional<std::chrono::seconds> left;
};

struct CheckOptions {
  /// With `scenarios`, replaces the spec's list.
  std::vector<Fault> faults;
  std::vector<std::filesystem::path> scenarios;
  std::uint64_t seed = 1;
  std::size_t trials = 50;
  std::size_t jobs = 1;
  std::optional<std::chrono::milliseconds> budget;
  bool require_exhaustive = false;
  bool prune = true;
  bool sharded = false;
  std::size_t shard = 1;
  std::size_t shards = 1;
  std::filesystem::path out;
  /// Runs the scenarios exactly as they are, with nothing shrunk or saved.
  bool replay = false;
  std::function<void(const Headway&)> on_headway = [](const Headway&) {};
};

}  // namespace samesink
