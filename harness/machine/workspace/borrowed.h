#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>

namespace samesink {

inline constexpr mode_t kPermissions = 07777;

/// Gives us the use of a file or folder whose permissions a run took away, until it goes out of scope.
class Borrowed {
 public:
  Borrowed(std::string path, int access) {
    struct stat status{};
    if (::access(path.c_str(), access) != 0 && ::stat(path.c_str(), &status) == 0 &&
        ::chmod(path.c_str(), status.st_mode | S_IRWXU) == 0) {
      path_ = std::move(path);
      mode_ = status.st_mode;
    }
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() {
    if (!path_.empty()) {
      ::chmod(path_.c_str(), mode_ & kPermissions);
    }
  }

 private:
  std::string path_;
  mode_t mode_ = 0;
};

}  // namespace samesink
