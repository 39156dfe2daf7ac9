#include "adapters/sinks/database_copy.h"

#include <unistd.h>

#include "adapters/compare/snapshot.h"

namespace samesink {

namespace fs = std::filesystem;

std::optional<std::string> copy_database(const fs::path& file, const std::vector<std::string>& suffixes,
                                         const fs::path& folder) {
  // Sidecars lie beside the real file, not beside a link to it.
  std::error_code error;
  const fs::path real = fs::weakly_canonical(file, error);
  std::vector<std::string> endings = suffixes;
  endings.emplace_back();
  std::size_t bytes = 0;
  for (const std::string& ending : endings) {
    const fs::path from = (real.empty() ? file : real).string() + ending;
    const std::string name = file.filename().string() + ending;
    const fs::file_status status = fs::status(from, error);
    if (status.type() == fs::file_type::not_found) {
      continue;
    }
    if (!fs::is_regular_file(status) || ::access(from.c_str(), R_OK) != 0) {
      return name + " is not a readable file";
    }
    require_sink_size(bytes += fs::file_size(from), file.filename().string());
    fs::copy_file(from, folder / name);
    fs::permissions(folder / name, fs::perms::owner_read | fs::perms::owner_write);
  }
  return std::nullopt;
}

}  // namespace samesink
