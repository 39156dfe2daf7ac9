#include "harness/machine/workspace/workspace.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/spawn.h"
#include "harness/machine/workspace/borrowed.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

/// The keys of `map` that lie below `folder`, each with `prefix` before it.
template <typename Map>
void add_keys_below(const Map& map, const std::string& folder, const std::string& prefix, std::set<std::string>& keys) {
  for (auto item = map.lower_bound(folder); item != map.end() && item->first.starts_with(folder); ++item) {
    keys.insert(prefix + item->first);
  }
}

/// A path is only ours to read or write while no folder above it has been replaced by a link.
bool has_real_parent(const std::string& path) {
  std::error_code missing;
  const fs::path parent = fs::path(path).parent_path();
  return fs::canonical(parent, missing) == parent;
}

const Entry* entry_at(const Image& image, const std::string& path) {
  const auto found = image.find(path);
  return found == image.end() ? nullptr : found->second.get();
}

bool can_rewrite_in_place(const Entry* present, const Entry* wanted) {
  return present != nullptr && wanted != nullptr && S_ISREG(present->mode) && S_ISREG(wanted->mode) &&
         present->inode == 0 && wanted->inode == 0;
}

}  // namespace

Workspace::Workspace(const Project& project, Paths& paths)
    : project_(project), paths_(paths), work_(paths.layout().work()) {
  const Layout& layout = paths.layout();
  for (const std::string& folder : {work_, layout.home(), layout.tmp(), layout.input()}) {
    fs::create_directories(folder);
  }
  for (const auto& [name, original] : project.originals()) {
    throw_if_interrupted();
    project.copy(name, layout);
  }
}

Workspace::~Workspace() {
  for (const std::string& stray : paths_.strays()) {
    if (image_.contains(stray) || changes_.contains(stray)) {
      remove_tree(stray);
    }
  }
}

std::string Workspace::writable(const std::string& path, bool follow) {
  std::string real = paths_.writable(path, follow);
  note(real);
  return real;
}

void Workspace::note(const Call& call) {
  const Effect& effect = call.effect;
  paths_.claim(call.real);
  Change& change = changes_[call.real];
  change.doubtful = false;
  if (call.kind == Call::Kind::kEvent && effect.op == Op::kWrite && effect.size < (1U << 30U)) {
    change.damage.add(effect.offset, effect.size);
  } else {
    change.damage.whole = true;
  }
  change.below = change.below || effect.op == Op::kRename;
  if (!call.real_target.empty()) {
    paths_.claim(call.real_target);
    changes_[call.real_target] = {{.whole = true}, true};
  }
  if (call.maps) {
    mapped_.insert(call.real);
  } else if (effect.op == Op::kRename && mapped_.contains(call.real)) {
    mapped_.insert(call.real_target);
  }
}

void Workspace::note(const std::string& path) { changes_[path] = {{.whole = true}, true}; }

void Workspace::note_anything() {
  const Layout& layout = paths_.layout();
  for (const std::string& folder : {work_, layout.home(), layout.tmp(), layout.input()}) {
    changes_[folder] = {{.whole = true}, true, true};
  }
}

void Workspace::forget_mappings() {
  std::ranges::for_each(std::exchange(mapped_, {}), [&](const std::string& path) { note(path); });
}

const Image& Workspace::capture(Blob::Keep keep) {
  std::ranges::for_each(mapped_, [&](const std::string& path) { note(path); });
  // A write through one name of a file changes its other names too.
  std::set<ino_t> linked;
  for (const auto& [path, change] : changes_) {
    if (const Entry* entry = entry_at(image_, path); entry != nullptr && entry->inode != 0) {
      linked.insert(entry->inode);
    }
  }
  for (const auto& [path, entry] : image_) {
    if (linked.contains(entry->inode) || (keep == Blob::Keep::kAlways && !entry->content.complete())) {
      note(path);
    }
  }
  for (const auto& [path, change] : changes_) {
    scan(path, change, keep);
  }
  changes_.clear();
  return image_;
}

const Project::Original* Workspace::original_at(const std::string& path) const {
  if (path.size() <= work_.size() || !is_within(path, work_)) {
    return nullptr;
  }
  const auto found = project_.originals().find(path.substr(work_.size() + 1));
  return found == project_.originals().end() ? nullptr : &found->second;
}

void Workspace::scan(const std::string& path, const Change& change, Blob::Keep keep) {
  const Project::Original* original = original_at(path);
  const Entry* previous = entry_at(image_, path);
  const bool is_own_folder = fs::path(path).parent_path() == paths_.layout().root;
  struct stat status{};
  // A socket is of no use without its process.
  const bool exists = ::lstat(path.c_str(), &status) == 0 && !S_ISSOCK(status.st_mode) && has_real_parent(path);
  const bool untouched =
      exists && change.doubtful && previous == nullptr && original != nullptr &&
      (S_ISDIR(status.st_mode) ||
       (nanoseconds_of(status.st_mtim) == original->mtime &&
        (!S_ISREG(status.st_mode) || original->shared || std::cmp_equal(status.st_size, original->size))));
  if (!exists && original == nullptr && !S_ISSOCK(status.st_mode)) {
    image_.erase(path);
  } else if (!untouched && !is_own_folder) {
    Entry entry{.mode = exists ? status.st_mode : 0, .mtime = nanoseconds_of(status.st_mtim)};
    if (S_ISREG(entry.mode)) {
      const Borrowed readable(path, R_OK);
      const UniqueFd file = open_file(path, O_RDONLY | O_NOFOLLOW);
      entry.content = Blob::read(file.get(), previous != nullptr ? previous->content : Blob(), change.damage, keep);
      entry.inode = status.st_nlink > 1 ? status.st_ino : 0;
    } else if (S_ISLNK(entry.mode)) {
      entry.target = fs::read_symlink(path);
    }
    image_[path] = std::make_shared<const Entry>(std::move(entry));
  }
  if (change.below || !exists) {
    scan_below(path, change, keep);
  }
}

void Workspace::scan_below(const std::string& path, const Change& change, Blob::Keep keep) {
  std::set<std::string> below;
  add_keys_below(image_, path + "/", "", below);
  if (is_within(path, work_)) {
    add_keys_below(project_.originals(), (path + "/").substr(work_.size() + 1), work_ + "/", below);
  }
  std::error_code gone;
  if (fs::is_directory(fs::symlink_status(path, gone))) {
    for (fs::recursive_directory_iterator item(path, fs::directory_options::skip_permission_denied, gone), end;
         item != end; item.increment(gone)) {
      if (paths_.zone_of(item->path()) == Zone::kManaged) {
        below.insert(item->path());
      }
    }
  }
  for (const std::string& inner : below) {
    scan(inner, {.damage = {.whole = true}, .doubtful = change.doubtful}, keep);
  }
}

void Workspace::restore(const Image& image) {
  std::ignore = capture();
  std::set<std::string> differing;
  for (const Image* side : {static_cast<const Image*>(&image_), &image}) {
    for (const auto& [path, entry] : *side) {
      // Names of one file are only right together.
      if (entry_at(image_, path) != entry_at(image, path) || entry->inode != 0) {
        differing.insert(path);
      }
    }
  }
  // Until this is done the files match no image, and an interruption must still find what to remove.
  for (const std::string& path : differing) {
    paths_.claim(path);
    note(path);
  }
  for (const std::string& path : std::views::reverse(differing)) {
    const Entry* present = entry_at(image_, path);
    const Entry* wanted = entry_at(image, path);
    const auto mode_of = [&](const Entry* entry) {
      const Project::Original* original = original_at(path);
      return entry != nullptr ? entry->mode : original != nullptr && !original->shared ? original->mode : 0;
    };
    const bool stays_folder = S_ISDIR(mode_of(present)) && S_ISDIR(mode_of(wanted));
    if (!stays_folder && !can_rewrite_in_place(present, wanted) && has_real_parent(path)) {
      const Borrowed parent(fs::path(path).parent_path(), W_OK);
      remove_tree(path);
    }
  }
  std::map<ino_t, std::string> links;
  for (const std::string& path : differing) {
    const Entry* wanted = entry_at(image, path);
    if (wanted != nullptr ? !wanted->exists() : original_at(path) == nullptr) {
      continue;
    }
    const std::string real = paths_.writable(path, false);
    const Borrowed parent(fs::path(real).parent_path(), W_OK);
    if (wanted != nullptr) {
      put_back(real, entry_at(image_, path), *wanted, links);
    } else {
      project_.copy(real.substr(work_.size() + 1), paths_.layout());
    }
  }
  image_ = image;
  changes_.clear();
}

void Workspace::put_back(const std::string& path, const Entry* present, const Entry& wanted,
                         std::map<ino_t, std::string>& links) {
  if (S_ISLNK(wanted.mode)) {
    fs::create_symlink(wanted.target, path);
  } else if (S_ISDIR(wanted.mode)) {
    fs::create_directory(path);
  } else if (!S_ISREG(wanted.mode)) {
    ::mkfifo(path.c_str(), wanted.mode & kPermissions);
  } else if (const auto [first, is_first] = links.emplace(wanted.inode, path); wanted.inode != 0 && !is_first) {
    fs::create_hard_link(first->second, path);
  } else {
    // In place where it can be, because log readers remember a file by its inode.
    const auto write = [&] {
      const Borrowed writable(path, W_OK);
      const UniqueFd file = open_file(path, O_WRONLY | O_CREAT | O_NOFOLLOW);
      wanted.content.write(file.get(), can_rewrite_in_place(present, &wanted) ? present->content : Blob());
    };
    (wanted.mode & S_IXUSR) != 0 ? without_spawns(write) : write();
  }
  if (!S_ISLNK(wanted.mode)) {
    ::chmod(path.c_str(), wanted.mode & kPermissions);
  }
  set_mtime(path, wanted.mtime);
}

}  // namespace samesink
