// A killed run may leave any bytes in a database, its journal and its WAL. Reading them ends, and misses no commit.

#include <cstdint>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/sqlite_format.h"
#include "tests/fuzz/parts.h"

namespace samesink {
namespace {

void check(const SqliteFiles& files, Effect effect) {
  files.describe(effect);
  const bool may_change = files.may_change(effect);
  require(!effect.commits || may_change || effect.op == Op::kSync, "a commit may change the database");
}

/// Around the file's ends, in the sizes of a frame's header, a journal's header and the smallest page.
void check_writes(const SqliteFiles& files, const std::string& path, std::uint64_t file_size) {
  for (const std::uint64_t size : {24, 28, 512}) {
    for (const std::uint64_t offset :
         {std::uint64_t{0}, std::uint64_t{32}, file_size - std::min(size, file_size), file_size}) {
      check(files, {.op = Op::kWrite, .path = path, .offset = offset, .size = size});
    }
  }
}

}  // namespace
}  // namespace samesink

/// The parts are the main file, the journal and the WAL.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace samesink;
  static const TempDir folder(std::filesystem::temp_directory_path(), "fuzz-");
  const SqliteFiles files(folder.path() / "db", "db");
  std::vector<std::string_view> parts = test::parts_of(data, size);
  const std::vector paths = {files.main, files.journal, files.wal};
  parts.resize(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    write_file(folder.path() / paths[i], parts[i]);
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    check(files, {.op = Op::kRemove, .path = paths[i]});
    check(files, {.op = Op::kSync, .path = paths[i]});
    check_writes(files, paths[i], parts[i].size());
  }
  std::ignore = has_first_page(folder.path() / files.main);
  std::ignore = names_super_journal(folder.path() / files.journal);
  return 0;
}
