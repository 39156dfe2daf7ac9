#pragma once

#include <filesystem>
#include <string>

namespace samesink {

/// A new folder that only its owner can enter, removed with everything in it.
class TempDir {
 public:
  TempDir(const std::filesystem::path& parent, const std::string& prefix);
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  /// Absolute, with no link in it.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace samesink
