#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "harness/machine/tracer/identities.h"
#include "harness/machine/workspace/blob.h"

namespace samesink {

/// Extended attributes, by name.
using Attributes = std::map<std::string, std::string>;

/// One name in a workspace.
struct Entry {
  mode_t mode = 0;  ///< Type and permissions; 0 for a name that is gone.
  uid_t owner = 0;
  gid_t group = 0;
  std::int64_t mtime = 0;  ///< In nanoseconds.
  Identity identity;
  bool linked = false;  ///< The file has other names too.
  Blob content;
  std::string target;  ///< Of a symbolic link.
  Attributes attributes;

  [[nodiscard]] bool exists() const { return mode != 0; }
  /// Of all but its times and identity.
  [[nodiscard]] Digest digest() const { return Hasher().add(shape()).add(content.digest()).digest(); }
  /// The same, less its content.
  [[nodiscard]] Digest shape() const;
};
using EntryPtr = std::shared_ptr<const Entry>;

// None of these follows a link.

void set_mtime(const std::string& path, std::int64_t mtime);
[[nodiscard]] Attributes attributes_of(const std::string& path);
/// Leaves out those that the file system or our rights do not allow, as they would not have allowed a run.
void set_attributes(const std::string& path, const Attributes& wanted);

}  // namespace samesink
