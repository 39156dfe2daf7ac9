#include "harness/machine/workspace/project.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "adapters/base/text.h"
#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/spawn.h"
#include "harness/machine/tracer/clock.h"
#include "harness/machine/workspace/borrowed.h"
#include "harness/machine/workspace/entry.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 200'000;

}  // namespace

Project::Project(const Spec& spec, const std::vector<fs::path>& skipped) : spec_(spec) {
  for (const auto& sink : spec.sinks) {
    if (const fs::path path = sink->spec().path; !sink->spec().keep && path != ".") {
      const auto with_slash = [](const fs::path& folder) { return folder == "." ? "" : (folder / "").string(); };
      const fs::path real = fs::weakly_canonical(spec.project / path.parent_path()).lexically_relative(spec.project);
      outputs_.push_back({sink.get(), with_slash(path.parent_path()), with_slash(real)});
    }
  }
  for (fs::recursive_directory_iterator item(spec.project, fs::directory_options::skip_permission_denied), end;
       item != end; ++item) {
    throw_if_interrupted();
    const fs::path& path = item->path();
    const std::string name = path.lexically_relative(spec.project);
    struct stat status{};
    const bool wanted = ::lstat(path.c_str(), &status) == 0 && path.filename() != kOutName &&
                        std::ranges::count(skipped, path) == 0 && !is_left_out(name) &&
                        (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode));
    const bool shared = any_glob_matches(spec.workspace.share, name) ||
                        any_glob_matches(spec.workspace.share, path.filename()) ||
                        (S_ISREG(status.st_mode) && ::access(path.c_str(), R_OK) != 0);
    if (wanted) {
      originals_[name] = {status.st_mode, nanoseconds_of(status.st_mtim), static_cast<std::uint64_t>(status.st_size),
                          shared && !S_ISLNK(status.st_mode)};
    }
    if (!wanted || shared) {
      item.disable_recursion_pending();
    }
    if (originals_.size() > kMostFiles) {
      throw UserError(fmt::format("{} holds more than {} files to copy", spec.project.string(), kMostFiles),
                      "list its large, read-only folders under [workspace] share = [...]");
    }
  }
}

bool Project::is_left_out(const std::string& name) const {
  const auto is_output = [&](const LeftOut& output) {
    return output.sink->owns(name) || (name.starts_with(output.real_folder) &&
                                       output.sink->owns(output.folder + name.substr(output.real_folder.size())));
  };
  const auto is_in_inbox = [&](const SourceSpec& source) {
    return source.mode == SourceMode::kFiles && name != source.dir && is_within(name, source.dir);
  };
  return any_glob_matches(spec_.workspace.fresh, name) || std::ranges::any_of(outputs_, is_output) ||
         std::ranges::any_of(spec_.sources, is_in_inbox);
}

std::vector<std::string> Project::shared() const {
  std::vector<std::string> names;
  for (const auto& [name, original] : originals_) {
    if (original.shared) {
      names.push_back(name);
    }
  }
  return names;
}

std::uint64_t Project::bytes() const {
  std::uint64_t total = 0;
  for (const auto& [name, original] : originals_) {
    total += original.shared ? 0 : original.size;
  }
  return total;
}

std::string Project::link_target(const std::string& name, const Layout& layout) const {
  const fs::path link = spec_.project / name;
  const fs::path target = fs::read_symlink(link);
  std::string leads_to = (link.parent_path() / target).lexically_normal();
  if (!is_within(leads_to, layout.project)) {
    return leads_to;
  }
  return target.is_relative() ? target.string() : layout.seen(layout.work() + leads_to.substr(layout.project.size()));
}

void Project::copy(const std::string& name, const Layout& layout) const {
  const Original& original = originals_.at(name);
  const fs::path from = spec_.project / name;
  const fs::path to = fs::path(layout.work()) / name;
  if (original.shared && !layout.mounted) {
    fs::create_symlink(from, to);
  } else if (S_ISLNK(original.mode)) {
    fs::create_symlink(link_target(name, layout), to);
  } else if (S_ISDIR(original.mode)) {
    fs::create_directory(to);
    fs::permissions(to, static_cast<fs::perms>(original.mode & kPermissions) | fs::perms::owner_all);
  } else if (original.shared) {
    write_file(to, "");  // Something to mount over.
  } else if ((original.mode & S_IXUSR) != 0) {
    without_spawns([&] { fs::copy_file(from, to); });
  } else {
    fs::copy_file(from, to);
  }
  if (!original.shared) {
    set_attributes(to, attributes_of(from));
  }
  set_mtime(to, original.mtime);
}

Digest Project::digest(const std::function<bool(const fs::path&)>& is_skipped) const {
  Hasher hasher;
  for (const auto& [name, original] : originals_) {
    const fs::path path = spec_.project / name;
    // A folder counts by its files alone, since a checkout has no empty ones and a shard may have made one for its
    // report.
    if (original.shared || S_ISDIR(original.mode) || is_runtime_cache(path.string()) || is_skipped(path)) {
      continue;
    }
    hasher.add(name).add(original.mode & (S_IFMT | S_IXUSR));
    if (S_ISLNK(original.mode)) {
      hasher.add(fs::read_symlink(path).string());
    } else {
      hasher.add(Blob::read(open_file(path, O_RDONLY).get(), {}, {.whole = true}, Blob::Keep::kIfThereIsRoom).digest());
    }
  }
  return hasher.digest();
}

}  // namespace samesink
