#include "harness/machine/tracer/process_tree.h"

namespace samesink {

void ProcessTree::add(pid_t parent, pid_t child, bool is_thread) {
  nodes_[child] = {parent, is_thread};
  if (is_thread) {
    return;
  }
  std::set<pid_t>& siblings = live_children_[parent];
  siblings.insert(child);
  for (const pid_t sibling : siblings) {
    nodes_[sibling].has_sibling = nodes_[sibling].has_sibling || siblings.size() > 1;
  }
}

void ProcessTree::note_end(pid_t child) {
  if (const auto node = nodes_.find(child); node != nodes_.end()) {
    live_children_[node->second.parent].erase(child);
  }
}

std::set<pid_t> ProcessTree::in_company(const std::set<pid_t>& actors) const {
  std::set<pid_t> found;
  for (const pid_t actor : actors) {
    // An id that has been used again could close a loop.
    std::size_t steps_left = nodes_.size();
    for (auto node = nodes_.find(actor); node != nodes_.end() && steps_left-- > 0;
         node = nodes_.find(node->second.parent)) {
      if (node->second.is_thread || node->second.has_sibling) {
        found.insert(actor);
      }
      if (node->second.is_thread && actors.contains(node->second.parent)) {
        found.insert(node->second.parent);
      }
    }
  }
  return found;
}

}  // namespace samesink
