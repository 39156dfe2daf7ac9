#pragma once

#include <functional>

namespace samesink {

/// Runs `work` in a child and returns its exit code, while this process stands by as its reaper.
///
/// The reaper adopts and reaps orphans, which a container's first process often does not: a killed run's zombie
/// would look alive to its retry's PID check. It passes signals on, and kills what the child leaves. If the reaper
/// itself gets SIGKILL, the child gets SIGTERM and so still cleans up. Call it before any thread starts.
[[nodiscard]] int run_with_reaper(const std::function<int()>& work);

}  // namespace samesink
