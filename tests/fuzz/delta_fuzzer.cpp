// Any commits either give a version of the table, or are called damaged, or are refused with a UserError.

#include <fmt/core.h>

#include <cstdint>

#include "adapters/base/error.h"
#include "adapters/os/files.h"
#include "adapters/os/temp_dir.h"
#include "adapters/sinks/delta_log.h"
#include "tests/fuzz/parts.h"

/// Each part is a commit. There is no checkpoint, since DuckDB reads those.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace samesink;
  const TempDir table(std::filesystem::temp_directory_path(), "fuzz-");
  const std::filesystem::path log = table.path() / "_delta_log";
  std::filesystem::create_directory(log);
  std::size_t version = 0;
  for (const std::string_view commit : test::parts_of(data, size)) {
    write_file(log / fmt::format("{:020}.json", version++), commit);
  }
  try {
    AnswerCache cache;
    require(read_delta_log(table.path(), table.path(), cache).has_value(), "a table with a commit has a version");
  } catch (const DamagedDelta&) {
    return 0;
  } catch (const UserError&) {
    return 0;
  }
  return 0;
}
