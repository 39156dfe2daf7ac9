#pragma once

#include <list>

#include "adapters/sinks/sqlite_recovery.h"
#include "harness/machine/workspace/parts.h"

namespace samesink {

/// The SQLite databases that runs keep outside the sinks, such as a scheduler's own. Once one is known, its
/// transactions cost no more trials than a sink's.
class OtherDatabases {
 public:
  OtherDatabases(const Layout& layout, FileParts& parts) : layout_(layout), parts_(parts) {}

  /// For an event that is in no sink. Its label stays, since saved scenarios name their points by it.
  void describe(Effect& effect);

 private:
  struct Database {
    Database(const std::string& real, const std::string& path) : files(real, path) {}

    SqliteFiles files;
    SqliteRecovery recovery{files};
  };

  const Layout& layout_;
  FileParts& parts_;
  std::list<Database> known_;
};

}  // namespace samesink
