#pragma once

#include <functional>

#include "harness/machine/tracer/paths.h"

namespace samesink {

/// A step for `SpawnOptions::before_exec`: it returns 0 or an errno.
using ChildStep = std::function<int()>;

/// Puts the workspace at the project's own path, in namespaces of the child's own, and enters it.
/// Needs `SpawnOptions::changes_identity`.
[[nodiscard]] ChildStep mount_workspace(const Layout& layout);

/// Throws a UserError unless `mount_workspace` works on this machine.
void require_mounts(const Layout& layout);

/// Where there is no tracer to guard it, keeps a child from writing outside its own folders, if the kernel has
/// Landlock.
[[nodiscard]] ChildStep confine_writes(const Layout& layout);

}  // namespace samesink
