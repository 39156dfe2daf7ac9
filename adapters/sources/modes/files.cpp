#include <fmt/core.h>

#include "adapters/sources/modes/mode.h"

namespace samesink {
namespace {

std::string file_in_inbox(const SourceSpec& spec, const SourceFolders& folders, std::size_t /*number*/,
                          std::uint32_t batch) {
  return fmt::format("{}/{}{}", folders.work, spec.dir == "." ? "" : spec.dir + "/", batch_file_name(spec, batch));
}

}  // namespace

Mode files_mode() { return {.name = "files", .file = file_in_inbox, .accumulates = true, .file_per_batch = true}; }

}  // namespace samesink
