#include "harness/machine/workspace/parts.h"

#include <algorithm>

#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"

namespace samesink {

namespace fs = std::filesystem;

void FileParts::add_database(Recovery& recovery) {
  Database& database = databases_.emplace_back(Database{&recovery});
  std::ranges::transform(recovery.files(), std::back_inserter(database.files),
                         [&](const std::string& file) { return layout_.path_of(file); });
}

void FileParts::note(const Effect& done) {
  for (Database& database : databases_) {
    if (done.database != layout_.name_of(database.files.front())) {
      database.is_stale = database.is_stale || done.op == Op::kRename || done.op == Op::kLink;
      continue;
    }
    // Whether a database is there, and whether it is empty, count beside its rows.
    const Entry* main = workspace_.entry_at(database.files.front());
    const bool may_fill = done.path == done.database && (main == nullptr || main->content.size() == 0);
    database.is_stale = database.recovery->may_change(done) || may_fill || !database.rows || database.is_stale;
  }
}

void FileParts::note_anything() {
  std::ranges::for_each(databases_, [](Database& database) { database.is_stale = true; });
}

std::optional<Digest> FileParts::recovered(const Database& database) {
  Hasher bytes;
  for (const std::string& file : database.files) {
    const Entry* entry = workspace_.entry_at(file);
    const bool is_plain = entry != nullptr && S_ISREG(entry->mode) && !entry->linked;
    if (!is_plain && (file == database.files.front() || link_status(file))) {
      return std::nullopt;
    }
    bytes.add(file).add(is_plain ? entry->content.digest() : Digest{});
  }
  const auto [known, is_new] = rows_by_bytes_.try_emplace(bytes.digest());
  if (is_new) {
    remove_tree(scratch_);
    fs::create_directories(scratch_);
    for (const fs::path file : database.files) {
      if (fs::exists(file)) {
        fs::copy_file(file, scratch_ / file.filename());
      }
    }
    known->second = database.recovery->digest(scratch_ / fs::path(database.files.front()).filename());
    remove_tree(scratch_);
  }
  return known->second;
}

StatePart FileParts::part_of(const std::string& path, std::int64_t first, std::int64_t last) const {
  StatePart part{.name = path};
  if (const Entry* entry = workspace_.entry_at(path)) {
    const bool is_own_time = entry->mtime >= first && entry->mtime <= last;
    part.content = Hasher()
                       .add(entry->digest())
                       .add(entry->linked ? workspace_.first_name_of(*entry) : "")
                       .add(is_own_time ? 0 : entry->mtime)
                       .digest();
    part.time = is_own_time ? std::optional(entry->mtime) : std::nullopt;
    part.path = layout_.name_of(path);
    // The kernel reads a program for whoever executes it, with no call that is traced.
    const bool shows_all = entry->linked || (S_ISREG(entry->mode) && (entry->mode & S_IXUSR) != 0);
    part.shape = shows_all ? *part.content : entry->shape();
    part.is_empty = entry->content.size() == 0;
  }
  if (std::ranges::any_of(databases_, [&](const Database& one) { return folder_of(one.files.front()) == path; })) {
    part.role = StatePart::Role::kDatabaseFolder;
  }
  return part;
}

std::vector<StatePart> FileParts::changes(std::int64_t first, std::int64_t last, bool is_torn) {
  std::set<std::string> touched = workspace_.take_touched();
  std::vector<StatePart> parts;
  for (Database& database : databases_) {
    if (std::ranges::count_if(database.files, [&](const std::string& file) { return touched.erase(file) > 0; }) == 0) {
      continue;
    }
    database.rows = database.is_stale ? recovered(database) : database.rows;
    database.is_stale = database.is_stale && is_torn;
    for (const std::string& file : database.files) {
      StatePart& part = parts.emplace_back(part_of(file, first, last));
      part.role = file == database.files.front() ? StatePart::Role::kDatabase : StatePart::Role::kSidecar;
      if (const Entry* main = workspace_.entry_at(database.files.front()); database.rows && main != nullptr) {
        part.rows = Hasher().add(*database.rows).add(main->shape()).add(main->content.size() == 0 ? 1 : 0).digest();
      }
    }
  }
  std::ranges::transform(touched, std::back_inserter(parts),
                         [&](const std::string& path) { return part_of(path, first, last); });
  return parts;
}

}  // namespace samesink
