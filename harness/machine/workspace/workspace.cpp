#include "harness/machine/workspace/workspace.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/spawn.h"
#include "harness/machine/tracer/clock.h"
#include "harness/machine/tracer/links.h"
#include "harness/machine/workspace/borrowed.h"

namespace samesink {
namespace {

namespace fs = std::filesystem;

template <typename Map>
void add_keys_below(const Map& map, const std::string& folder, std::set<std::string>& keys) {
  for (auto item = map.lower_bound(folder + "/"); item != map.end() && is_within(item->first, folder); ++item) {
    keys.insert(item->first);
  }
}

/// A path is only ours to read or write while no folder above it has been replaced by a link.
bool has_real_parent(const std::string& path) {
  std::error_code missing;
  const fs::path parent = fs::path(path).parent_path();
  return fs::canonical(parent, missing) == parent;
}

bool can_rewrite_in_place(const Entry* present, const Entry* wanted) {
  return present != nullptr && wanted != nullptr && S_ISREG(present->mode) && S_ISREG(wanted->mode) &&
         !present->linked && !wanted->linked;
}

bool are_alike(const Entry& one, const Entry& other) {
  return one.digest() == other.digest() && one.mtime == other.mtime && one.identity == other.identity &&
         one.linked == other.linked && one.content.complete() == other.content.complete();
}

std::array<std::string, 4> own_folders(const Layout& layout) {
  return {layout.work(), layout.home(), layout.tmp(), layout.input()};
}

}  // namespace

Workspace::Workspace(const Project& project, Paths& paths, Identities& identities)
    : project_(project), paths_(paths), identities_(identities) {
  const Layout& layout = paths.layout();
  for (const std::string& folder : own_folders(layout)) {
    fs::create_directories(folder);
    fresh_[folder] = {};
  }
  for (const auto& [name, original] : project.originals()) {
    throw_if_interrupted();
    project.copy(name, layout);
    fresh_[layout.work() + "/" + name] = {&original};
  }
  for (auto& [path, fresh] : fresh_) {
    // Filling a folder has changed its time.
    if (fresh.original != nullptr && S_ISDIR(fresh.original->mode)) {
      set_mtime(path, fresh.original->mtime);
    }
    ::lstat(path.c_str(), &fresh.status);
    fresh.identity = identities_.of(fresh.status);
  }
}

Workspace::~Workspace() {
  for (const std::string& stray : paths_.strays()) {
    if (entries_.contains(stray) || changes_.contains(stray)) {
      remove_tree(stray);
    }
  }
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
    note(call.real_target);
  }
}

void Workspace::note(const std::string& path) {
  Change& change = changes_[path];
  change.damage.whole = change.below = true;
  change.doubtful = false;
}

void Workspace::note_anything() {
  for (const std::string& folder : own_folders(paths_.layout())) {
    note(folder);
    changes_[folder].doubtful = true;
  }
}

const Entry* Workspace::entry_at(const std::string& path) const {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : found->second.get();
}

const Workspace::Fresh* Workspace::fresh_at(const std::string& path) const {
  const auto found = fresh_.find(path);
  return found == fresh_.end() ? nullptr : &found->second;
}

const Image& Workspace::capture(Blob::Keep keep) {
  // A change through one name of a file shows under its other names too.
  std::set<std::string> more = keep == Blob::Keep::kAlways ? incomplete_ : std::set<std::string>{};
  for (const auto& [path, change] : changes_) {
    if (const Entry* entry = entry_at(path); entry != nullptr && entry->linked) {
      more.insert(names_.at(entry->identity.number).begin(), names_.at(entry->identity.number).end());
    }
  }
  std::ranges::for_each(more, [&](const std::string& path) { note(path); });
  for (const auto& [path, change] : changes_) {
    scan(path, change, keep);
  }
  changes_.clear();
  image_ = image_.with(std::exchange(scanned_, {}));
  return image_;
}

void Workspace::enter(const std::string& path, const EntryPtr& entry) {
  if (const Entry* previous = entry_at(path); previous != nullptr && previous->linked) {
    names_.at(previous->identity.number).erase(path);
  }
  incomplete_.erase(path);
  touched_.insert(path);
  if (!entry) {
    entries_.erase(path);
    return;
  }
  entries_[path] = entry;
  if (entry->linked) {
    names_[entry->identity.number].insert(path);
    touched_.insert(names_[entry->identity.number].begin(), names_[entry->identity.number].end());
  }
  if (!entry->content.complete()) {
    incomplete_.insert(path);
  }
}

Entry Workspace::read_entry(const std::string& path, const struct stat& status, const Damage& damage,
                            Blob::Keep keep) const {
  Entry entry{.mode = status.st_mode,
              .owner = status.st_uid,
              .group = status.st_gid,
              .mtime = nanoseconds_of(status.st_mtim),
              .identity = identities_.of(status)};
  if (S_ISLNK(entry.mode)) {
    entry.target = fs::read_symlink(path);
    return entry;
  }
  const Borrowed readable(path, R_OK);
  entry.attributes = attributes_of(path);
  if (S_ISREG(entry.mode)) {
    const Entry* previous = entry_at(path);
    entry.content = Blob::read(open_file(path, O_RDONLY | O_NOFOLLOW).get(),
                               previous != nullptr ? previous->content : Blob(), damage, keep);
    entry.linked = status.st_nlink > 1;
  }
  return entry;
}

void Workspace::scan(const std::string& path, const Change& change, Blob::Keep keep) {
  const Fresh* fresh = fresh_at(path);
  const Entry* previous = entry_at(path);
  const std::optional<struct stat> status = has_real_parent(path) ? link_status(path) : std::nullopt;
  const bool untouched = status && change.doubtful && previous == nullptr && fresh != nullptr &&
                         nanoseconds_of(status->st_mtim) == nanoseconds_of(fresh->status.st_mtim) &&
                         (S_ISDIR(status->st_mode) || status->st_size == fresh->status.st_size);
  if (!status && fresh == nullptr) {
    if (previous != nullptr) {
      enter(path, scanned_[path] = nullptr);
    }
  } else if (!untouched) {
    Entry entry = status ? read_entry(path, *status, change.damage, keep) : Entry{};
    if (previous == nullptr || !are_alike(*previous, entry)) {
      enter(path, scanned_[path] = std::make_shared<const Entry>(std::move(entry)));
    }
    touched_.insert(path);
  }
  if (change.below || !status) {
    scan_below(path, change, keep);
  }
}

void Workspace::scan_below(const std::string& path, const Change& change, Blob::Keep keep) {
  std::set<std::string> below;
  add_keys_below(entries_, path, below);
  add_keys_below(fresh_, path, below);
  std::error_code gone;
  if (fs::is_directory(fs::symlink_status(path, gone))) {
    for (fs::recursive_directory_iterator item(path, fs::directory_options::skip_permission_denied, gone), end;
         item != end; item.increment(gone)) {
      if (paths_.zone_of(item->path()) == Zone::kManaged) {
        below.insert(item->path());
      }
    }
  }
  const Change whole{.damage = {.whole = true}, .doubtful = change.doubtful};
  for (const std::string& inner : below) {
    scan(inner, whole, keep);
  }
}

void Workspace::restore(const Image& image) {
  std::set<std::string> differing = capture().differences_from(image);
  // Names of one file are only right together.
  for (const auto& [number, names] : differing.empty() ? decltype(names_){} : names_) {
    differing.insert(names.begin(), names.end());
  }
  // Until this is done the files match no image, and an interruption must still find what to remove.
  for (const std::string& path : differing) {
    paths_.claim(path);
    note(path);
  }
  std::set<std::string> dated;
  for (const std::string& path : std::views::reverse(differing)) {
    const Entry* present = entry_at(path);
    const EntryPtr wanted = image.at(path);
    const auto is_folder = [fresh = fresh_at(path)](const Entry* entry) {
      return entry != nullptr ? S_ISDIR(entry->mode) : fresh != nullptr && S_ISDIR(fresh->status.st_mode);
    };
    if (!(is_folder(present) && is_folder(wanted.get())) && !can_rewrite_in_place(present, wanted.get()) &&
        has_real_parent(path)) {
      const Borrowed parent(folder_of(path), W_OK);
      remove_tree(path);
    }
    dated.insert({path, folder_of(path)});
  }
  std::map<std::uint64_t, std::string> links;
  for (const std::string& path : differing) {
    const EntryPtr wanted = image.at(path);
    if (wanted ? wanted->exists() : fresh_at(path) != nullptr) {
      const std::string real = paths_.writable(path, false);
      const Borrowed parent(folder_of(real), W_OK);
      wanted ? put_back(real, *wanted, links) : put_back(real, *fresh_at(path));
    }
  }
  std::ranges::for_each(differing, [&](const std::string& path) { enter(path, image.at(path)); });
  std::erase_if(names_, [](const auto& file) { return file.second.empty(); });
  for (const std::string& path : dated) {
    const Entry* entry = entry_at(path);
    if (const Fresh* fresh = fresh_at(path); entry != nullptr ? entry->exists() : fresh != nullptr) {
      set_mtime(path, entry != nullptr ? entry->mtime : nanoseconds_of(fresh->status.st_mtim));
      identities_.restore(link_status(path).value(), entry != nullptr ? entry->identity : fresh->identity);
    }
  }
  image_ = image;
  changes_.clear();
}

void Workspace::put_back(const std::string& path, const Fresh& wanted) {
  if (wanted.original != nullptr) {
    project_.copy(path.substr(paths_.layout().work().size() + 1), paths_.layout());
  } else {
    fs::create_directory(path);
    fs::permissions(path, static_cast<fs::perms>(wanted.status.st_mode & kPermissions));
    set_attributes(path, {});
  }
  std::ignore = ::lchown(path.c_str(), wanted.status.st_uid, wanted.status.st_gid);
}

void Workspace::put_back(const std::string& path, const Entry& wanted, std::map<std::uint64_t, std::string>& links) {
  if (S_ISLNK(wanted.mode)) {
    fs::create_symlink(wanted.target, path);
  } else if (S_ISDIR(wanted.mode)) {
    fs::create_directory(path);
  } else if (!S_ISREG(wanted.mode)) {
    ::mknod(path.c_str(), wanted.mode, 0);
  } else if (wanted.linked && !links.emplace(wanted.identity.number, path).second) {
    fs::create_hard_link(links.at(wanted.identity.number), path);
  } else {
    const Entry* present = entry_at(path);
    const auto write = [&] {
      const Borrowed writable(path, W_OK);
      const UniqueFd file = open_file(path, O_WRONLY | O_CREAT | O_NOFOLLOW);
      wanted.content.write(file.get(), can_rewrite_in_place(present, &wanted) ? present->content : Blob());
    };
    (wanted.mode & S_IXUSR) != 0 ? without_spawns(write) : write();
  }
  // It fails only where a run could not have changed the owner either.
  std::ignore = ::lchown(path.c_str(), wanted.owner, wanted.group);
  if (!S_ISLNK(wanted.mode)) {
    ::chmod(path.c_str(), (wanted.mode & kPermissions) | S_IRUSR | S_IWUSR);
    set_attributes(path, wanted.attributes);
    ::chmod(path.c_str(), wanted.mode & kPermissions);
  }
}

}  // namespace samesink
