#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "adapters/os/temp_dir.h"

namespace samesink::test {

/// Relative paths and their contents.
using Files = std::map<std::string, std::string>;

/// A temporary folder that starts with the given files.
class Folder {
 public:
  explicit Folder(const Files& files = {});

  [[nodiscard]] const std::filesystem::path& path() const { return directory_.path(); }
  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path() / name; }

  /// Makes the parent folders too.
  void write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  TempDir directory_;
};

/// The message and hint of the UserError that `action` throws, or "no error".
[[nodiscard]] std::string user_error_of(const std::function<void()>& action);

}  // namespace samesink::test
