#include "harness/cli/code_files.h"

#include <sys/stat.h>

#include <sstream>
#include <utility>

#include "adapters/base/text.h"
#include "adapters/os/files.h"

namespace samesink {

CodeFiles read_code_files(const Project& project, const std::filesystem::path& folder) {
  constexpr std::size_t kLargestFile = std::size_t{256} << 10;
  constexpr std::size_t kMostFilesRead = 2000;
  CodeFiles files;
  for (const auto& [name, original] : project.originals()) {
    // dbt's compiled copies, and saved scenarios, repeat what the user wrote.
    const bool is_copy = any_glob_matches({"target/*", "dbt_packages/*", "scenarios/*"}, name) ||
                         (name.ends_with(".toml") && name != kSpecName);
    if (S_ISREG(original.mode) && is_named_like_code(name) && !is_copy && original.size <= kLargestFile &&
        files.size() < kMostFilesRead) {
      files[name] = try_read_file(folder / name).value_or("");
    }
  }
  // Of the spec, only the pipeline's own command is code.
  std::istringstream spec(std::exchange(files[kSpecName], ""));
  for (std::string line; std::getline(spec, line);) {
    files[kSpecName] += (glob_matches("run[ =]*", line) ? line : "") + "\n";
  }
  return files;
}

}  // namespace samesink
