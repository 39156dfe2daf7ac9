#include <fmt/core.h>

#include "adapters/sources/modes/mode.h"

namespace samesink {

// Each is defined in its own file.
Mode batch_mode();
Mode files_mode();
Mode http_mode();
Mode log_mode();
Mode snapshot_mode();
Mode stdin_mode();
Mode table_mode();

const std::vector<Mode>& all_modes() {
  static const std::vector<Mode> modes = {batch_mode(), log_mode(),  files_mode(),   stdin_mode(),
                                          table_mode(), http_mode(), snapshot_mode()};
  return modes;
}

std::string batch_file_name(const SourceSpec& spec, std::uint32_t batch) {
  return fmt::format("batch-{:04}{}", batch, extension_of(spec));
}

std::string file_in_project(const SourceSpec& spec, const SourceFolders& folders, std::size_t /*number*/,
                            std::uint32_t /*batch*/) {
  return folders.work + "/" + spec.file;
}

std::string file_beside_project(const SourceSpec& spec, const SourceFolders& folders, std::size_t number,
                                std::uint32_t /*batch*/) {
  return fmt::format("{}/{}-{}", folders.input, number, std::filesystem::path(spec.file).filename().string());
}

}  // namespace samesink
