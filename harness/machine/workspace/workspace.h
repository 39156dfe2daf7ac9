#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/identities.h"
#include "harness/machine/tracer/paths.h"
#include "harness/machine/workspace/image.h"
#include "harness/machine/workspace/project.h"

namespace samesink {

/// One worker's private copy of the project, with its HOME, TMPDIR and the files that it left in /tmp.
///
/// It is copied once. From then on the tracer says which paths may have changed, so that capturing and restoring
/// cost only as much as the change.
class Workspace {
 public:
  Workspace(const Project& project, Paths& paths, Identities& identities);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  /// Removes what runs left outside the root, which belongs to the scratch folder.
  ~Workspace();

  /// A call has changed its files, or is about to.
  void note(const Call& call);
  void note(const std::string& path);
  /// Only its times have changed.
  void note_times(const std::string& path) { changes_.try_emplace(path); }
  /// Something untraced has run here.
  void note_anything();

  [[nodiscard]] const Image& capture(Blob::Keep keep = Blob::Keep::kIfThereIsRoom);
  /// Requires that `is_restorable()` held when it was captured.
  void restore(const Image& image);

  // As of the latest capture or restore.

  [[nodiscard]] bool is_restorable() const { return incomplete_.empty(); }
  /// What differs from a fresh copy.
  [[nodiscard]] const Entries& entries() const { return entries_; }
  /// Null for a path that is as in a fresh copy.
  [[nodiscard]] const Entry* entry_at(const std::string& path) const;
  /// Requires a linked entry.
  [[nodiscard]] const std::string& first_name_of(const Entry& entry) const {
    return *names_.at(entry.identity.number).begin();
  }
  /// The paths that may have changed since the last call.
  [[nodiscard]] std::set<std::string> take_touched() { return std::exchange(touched_, {}); }

 private:
  struct Change {
    Damage damage;
    bool below = false;     ///< So may everything in it, if it is a folder.
    bool doubtful = false;  ///< An original with its old size and time is taken to be unchanged.
  };
  /// A path as it is in a fresh copy.
  struct Fresh {
    const Project::Original* original = nullptr;  ///< Null for one of the layout's own folders.
    struct stat status{};
    Identity identity;
  };

  void scan(const std::string& path, const Change& change, Blob::Keep keep);
  void scan_below(const std::string& path, const Change& change, Blob::Keep keep);
  [[nodiscard]] Entry read_entry(const std::string& path, const struct stat& status, const Damage& damage,
                                 Blob::Keep keep) const;
  void enter(const std::string& path, const EntryPtr& entry);
  void put_back(const std::string& path, const Entry& wanted, std::map<std::uint64_t, std::string>& links);
  void put_back(const std::string& path, const Fresh& wanted);
  [[nodiscard]] const Fresh* fresh_at(const std::string& path) const;

  const Project& project_;
  Paths& paths_;
  Identities& identities_;
  std::map<std::string, Fresh> fresh_;
  std::map<std::string, Change> changes_;  ///< Not yet scanned.
  Entries entries_;
  Entries scanned_;  ///< What `entries_` has over `image_`.
  Image image_;
  std::set<std::string> touched_;
  std::set<std::string> incomplete_;
  std::map<std::uint64_t, std::set<std::string>> names_;  ///< Of each file that has several.
};

}  // namespace samesink
