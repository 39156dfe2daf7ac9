#include "harness/machine/workspace/databases.h"

#include <algorithm>

namespace samesink {
namespace {

// Each run may make one with a new name. Later ones count by their bytes, as any file does.
constexpr std::size_t kMostOtherDatabases = 32;

}  // namespace

void OtherDatabases::describe(Effect& effect) {
  auto database = std::ranges::find_if(
      known_, [&](const Database& one) { return one.files.owns(effect.path) || one.files.owns(effect.target); });
  if (database == known_.end() && SqliteFiles::is_first_lock(effect) && known_.size() < kMostOtherDatabases) {
    database = known_.emplace(database, layout_.path_of(effect.path), effect.path);
    parts_.add_database(database->recovery);
  }
  if (database != known_.end()) {
    database->files.describe(effect);
  }
}

}  // namespace samesink
