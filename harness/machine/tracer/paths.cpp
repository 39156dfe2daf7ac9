#include "harness/machine/tracer/paths.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

constexpr std::array<std::string_view, 3> kSharedTemporary = {"/tmp", "/var/tmp", "/dev/shm"};
constexpr int kMostLinks = 40;

bool in_shared_temporary(std::string_view path) {
  return std::ranges::any_of(kSharedTemporary, [&](std::string_view folder) { return is_within(path, folder); });
}

bool has_path(const std::string& target) { return target.starts_with('/') && !target.ends_with(" (deleted)"); }

}  // namespace

bool is_runtime_cache(std::string_view path) {
  return path.find("/__pycache__") != std::string_view::npos || path.find("/hsperfdata_") != std::string_view::npos;
}

std::string Layout::seen(const std::string& real) const {
  return mounted && is_within(real, work()) ? project + real.substr(work().size()) : real;
}

std::string Layout::real(const std::string& seen) const {
  if (!mounted || !is_within(seen, project) ||
      std::ranges::any_of(shared, [&](const std::string& folder) { return is_within(seen, project + "/" + folder); })) {
    return seen;
  }
  return work() + seen.substr(project.size());
}

std::string Layout::name_of(const std::string& real) const {
  if (is_within(real, work())) {
    return real.size() == work().size() ? "." : real.substr(work().size() + 1);
  }
  for (const auto& [folder, name] :
       {std::pair(home(), "~"), std::pair(tmp(), "$TMPDIR"), std::pair(input(), "$INPUT")}) {
    if (is_within(real, folder)) {
      return name + real.substr(folder.size());
    }
  }
  return real;
}

std::string Layout::path_of(const std::string& name) const {
  for (const std::string& folder : {home(), tmp(), input()}) {
    if (const std::string prefix = name_of(folder); is_within(name, prefix)) {
      return folder + name.substr(prefix.size());
    }
  }
  return name.starts_with('/') ? name : work() + (name == "." ? "" : "/" + name);
}

std::string Paths::resolve(const Tracee& tracee, int folder_fd, const std::string& path, bool follow,
                           std::vector<std::string>* links) const {
  // `done` is the part resolved so far, as the run sees it, and is empty for the root folder.
  std::string done = path.starts_with('/') ? "/" : tracee.target_of(folder_fd);
  if (!has_path(done)) {
    return {};
  }
  done.resize(done == "/" ? 0 : done.size());
  std::string rest = path;
  if (is_within(path, layout_.root)) {
    done = layout_.root;
    rest.erase(0, done.size());
  }
  for (int followed = 0; !rest.empty();) {
    const std::size_t slash = rest.find('/');
    const std::string name = rest.substr(0, slash);
    rest.erase(0, slash == std::string::npos ? slash : slash + 1);
    if (name.empty() || name == "." || name == "..") {
      done.resize(name == ".." && !done.empty() ? done.rfind('/') : done.size());
      continue;
    }
    const bool is_self = done == "/proc" && (name == "self" || name == "thread-self");
    const std::string next = is_self ? fmt::format("/proc/{}", tracee.thread) : fmt::format("{}/{}", done, name);
    const bool is_last = rest.find_first_not_of('/') == std::string::npos;
    const std::optional<std::string> target = is_last && !follow ? std::nullopt : read_link(layout_.real(next));
    if (!target) {
      done = next;
    } else if ((next.starts_with("/proc/") && !has_path(*target)) || ++followed > kMostLinks) {
      return {};
    } else {
      if (links != nullptr && is_within(layout_.real(next), layout_.root)) {
        links->push_back(layout_.name_of(layout_.real(next)));
      }
      done.resize(target->starts_with('/') ? 0 : done.size());
      rest = fmt::format("{}/{}", *target, rest);
    }
  }
  return layout_.real(done.empty() ? "/" : done);
}

std::string Paths::resolve(const Tracee& tracee, int fd) const {
  const std::string target = tracee.target_of(fd);
  if (has_path(target)) {
    return layout_.real(target);
  }
  // /proc goes on calling a file deleted once the name that it was opened by is, whatever other it has.
  struct stat open{};
  struct stat named{};
  const auto link = target.starts_with('/') && ::stat(tracee.link_to(fd).c_str(), &open) == 0
                        ? linked_.find({open.st_dev, open.st_ino})
                        : linked_.end();
  return link != linked_.end() && ::lstat(link->second.c_str(), &named) == 0 && named.st_ino == open.st_ino
             ? link->second
             : "";
}

std::string Paths::resolve_own(const std::string& path, bool follow) const {
  return resolve(Tracee{::getpid()}, AT_FDCWD, layout_.seen(path), follow);
}

void Paths::note_link(const std::string& real) {
  if (const std::optional<struct stat> status = link_status(real)) {
    linked_[{status->st_dev, status->st_ino}] = real;
  }
}

bool Paths::is_opened_up(const std::string& real) const {
  return !is_runtime_cache(real) && !is_within(real, "/dev") &&
         std::ranges::any_of(layout_.writable, [&](const auto& path) { return is_within(real, path); });
}

Zone Paths::zone_of(const std::string& real) const {
  if (is_within(real, layout_.root) && real.find('/', layout_.root.size() + 1) != std::string::npos) {
    return is_runtime_cache(std::string_view(real).substr(layout_.root.size())) ? Zone::kUnmanaged : Zone::kManaged;
  }
  if (real == layout_.work() || real == layout_.home() || real == layout_.tmp()) {
    return Zone::kManaged;
  }
  if (is_within(real, layout_.project) || is_within(real, layout_.scratch)) {
    return Zone::kForbidden;
  }
  if (real.empty() || std::ranges::any_of(layout_.writable, [&](const auto& path) { return is_within(real, path); })) {
    return Zone::kUnmanaged;
  }
  if (in_shared_temporary(real)) {
    if (real.starts_with("/tmp/hsperfdata_")) {
      return Zone::kUnmanaged;
    }
    return is_stray(real) || !link_status(real) ? Zone::kManaged : Zone::kForbidden;
  }
  struct stat status{};
  const bool is_device = is_within(real, "/dev") && ::stat(real.c_str(), &status) == 0 && S_ISCHR(status.st_mode);
  const bool is_own_setting = is_within(real, "/proc") && !is_within(real, "/proc/sys");
  return is_device || is_own_setting ? Zone::kUnmanaged : Zone::kForbidden;
}

std::string Paths::writable(const std::string& path, bool follow) const {
  std::string real = resolve_own(path, follow);
  if (!is_within(real, layout_.root) && !is_stray(real)) {
    throw UserError(fmt::format("{} lies in a shared or linked folder, which is never written: it leads to {}",
                                layout_.name_of(path), real.empty() ? "a loop of links" : real),
                    "keep it in the project's own folder, outside [workspace] share, or have pipeline.setup make it");
  }
  return real;
}

bool Paths::may_be_managed(const std::string& seen) const {
  return !seen.starts_with('/') || is_within(layout_.real(seen), layout_.root) || in_shared_temporary(seen);
}

void Paths::claim(const std::string& real) {
  if (is_within(real, layout_.root)) {
    return;
  }
  const UniqueFd list = open_file(layout_.scratch + "/" + kStrayList, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
  ::futimens(list.get(), nullptr);
  if (!is_stray(real)) {
    strays_.insert(real);
    write_at(list.get(), 0, {real.c_str(), real.size() + 1});
  }
}

bool Paths::is_stray(std::string_view real) const {
  for (; !real.empty(); real = real.substr(0, real.rfind('/'))) {
    if (strays_.contains(real)) {
      return true;
    }
  }
  return false;
}

}  // namespace samesink
