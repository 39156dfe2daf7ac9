#pragma once

#include <sys/types.h>

#include <map>
#include <set>

namespace samesink {

/// Who started whom, for telling which threads and processes work side by side. A parent that only waits for its one
/// child does not.
class ProcessTree {
 public:
  void add(pid_t parent, pid_t child, bool is_thread);
  void note_end(pid_t child);

  /// Those of `actors` that are threads, or children with a sibling alive beside them, or descend from such; and those
  /// that have started a thread among `actors`.
  [[nodiscard]] std::set<pid_t> in_company(const std::set<pid_t>& actors) const;

 private:
  struct Node {
    pid_t parent = 0;
    bool is_thread = false;
    bool has_sibling = false;
  };

  std::map<pid_t, Node> nodes_;
  std::map<pid_t, std::set<pid_t>> live_children_;  ///< Processes, by parent.
};

}  // namespace samesink
