#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/machine/tracer/call.h"
#include "harness/machine/tracer/paths.h"
#include "harness/machine/workspace/entry.h"
#include "harness/machine/workspace/project.h"

namespace samesink {

/// One worker's private copy of the project, with its HOME, TMPDIR and the files that it left in /tmp.
///
/// It is copied once. From then on the tracer says which paths may have changed, so that capturing and restoring
/// cost only as much as the change.
class Workspace {
 public:
  Workspace(const Project& project, Paths& paths);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  /// Removes what runs left outside the root, which belongs to the scratch folder.
  ~Workspace();

  /// `Paths::writable`, with the note that the file is about to change.
  [[nodiscard]] std::string writable(const std::string& path, bool follow);

  /// A call has changed its files, or is about to.
  void note(const Call& call);
  void note(const std::string& path);
  /// Something untraced has run here.
  void note_anything();
  /// No run is alive, so nothing is mapped any more.
  void forget_mappings();
  /// Files that a live run can change with no call.
  [[nodiscard]] const std::set<std::string>& mapped() const { return mapped_; }

  [[nodiscard]] const Image& capture(Blob::Keep keep = Blob::Keep::kIfThereIsRoom);
  /// Requires every blob in `image` to be complete.
  void restore(const Image& image);

 private:
  struct Change {
    Damage damage;
    bool below = false;     ///< So may everything in it, if it is a folder.
    bool doubtful = false;  ///< An original with its old size and time is taken to be unchanged.
  };

  void scan(const std::string& path, const Change& change, Blob::Keep keep);
  void scan_below(const std::string& path, const Change& change, Blob::Keep keep);
  void put_back(const std::string& path, const Entry* present, const Entry& wanted,
                std::map<ino_t, std::string>& links);
  [[nodiscard]] const Project::Original* original_at(const std::string& path) const;

  const Project& project_;
  Paths& paths_;
  std::string work_;
  Image image_;
  std::map<std::string, Change> changes_;
  std::set<std::string> mapped_;
};

}  // namespace samesink
