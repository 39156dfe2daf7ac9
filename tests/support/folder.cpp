#include "tests/support/folder.h"

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink::test {

Folder::Folder(const Files& files) : directory_(std::filesystem::temp_directory_path(), "samesink-test-") {
  for (const auto& [name, content] : files) {
    write(name, content);
  }
}

void Folder::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories((path() / name).parent_path());
  write_file(path() / name, content);
}

std::string Folder::read(const std::string& name) const { return read_file(path() / name); }

std::string user_error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const UserError& error) {
    return std::string(error.what()) + "\n" + error.hint();
  }
  return "no error";
}

}  // namespace samesink::test
