#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "harness/machine/workspace/entry.h"

namespace samesink {

/// By absolute path.
using Entries = std::map<std::string, EntryPtr>;

/// How a workspace differed from a fresh copy of the project at one moment. It is a few layers of changes that it
/// shares with its neighbours in time, so that neither taking nor comparing images costs as much as all their files.
class Image {
 public:
  /// This image after `changes`, in which null stands for a path that is as in a fresh copy again.
  [[nodiscard]] Image with(Entries changes) const;
  /// Null for a path that is as in a fresh copy.
  [[nodiscard]] EntryPtr at(const std::string& path) const;
  [[nodiscard]] std::set<std::string> differences_from(const Image& other) const;

 private:
  /// The oldest comes first, and each is more than twice as large as the next.
  std::vector<std::shared_ptr<const Entries>> layers_;
};

}  // namespace samesink
