#include "adapters/os/temp_dir.h"

#include <cstdlib>

#include "adapters/os/files.h"

namespace samesink {

TempDir::TempDir(const std::filesystem::path& parent, const std::string& prefix) {
  std::string pattern = parent / (prefix + "XXXXXX");
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw_errno("cannot make a folder in " + parent.string());
  }
  path_ = std::filesystem::canonical(pattern);
}

TempDir::~TempDir() { remove_tree(path_); }

}  // namespace samesink
