#include "adapters/os/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace samesink {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFirstRead = 4096;

bool read_to_end(int fd, std::size_t expected, std::string& bytes) {
  bytes.resize(expected + kFirstRead);
  for (std::size_t filled = 0;;) {
    if (filled == bytes.size()) {
      bytes.resize(filled * 2);
    }
    const ssize_t got = TEMP_FAILURE_RETRY(::read(fd, bytes.data() + filled, bytes.size() - filled));
    if (got <= 0) {
      bytes.resize(filled);
      return got == 0;
    }
    filled += static_cast<std::size_t>(got);
  }
}

void write_all(int fd, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (put < 0) {
      throw_errno("cannot write " + path.string());
    }
    bytes.remove_prefix(static_cast<std::size_t>(put));
  }
}

void unlock_folders(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(path, ignored))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
    for (fs::directory_iterator entry(path, ignored), end; entry != end; entry.increment(ignored)) {
      unlock_folders(entry->path());
    }
  }
}

}  // namespace

void throw_errno(const std::string& doing) { throw std::system_error(errno, std::generic_category(), doing); }

UniqueFd open_file(const fs::path& path, int flags, unsigned mode) {
  UniqueFd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd.valid()) {
    throw_errno("cannot open " + path.string());
  }
  return fd;
}

std::string read_at(int fd, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::pread(fd, bytes.data() + filled, size - filled, static_cast<off_t>(offset + filled)));
    if (got < 0) {
      throw_errno("cannot read a file");
    }
    if (got == 0) {
      break;
    }
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

void write_at(int fd, std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(::pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (put < 0) {
      throw_errno("cannot write a scratch file");
    }
    bytes.remove_prefix(static_cast<std::size_t>(put));
    offset += static_cast<std::uint64_t>(put);
  }
}

std::uint64_t size_of(int fd) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) {
    throw_errno("cannot measure a file");
  }
  return static_cast<std::uint64_t>(status.st_size);
}

std::string read_file(const fs::path& path) {
  const UniqueFd fd = open_file(path, O_RDONLY);
  std::string bytes;
  if (!read_to_end(fd.get(), size_of(fd.get()), bytes)) {
    throw_errno("cannot read " + path.string());
  }
  return bytes;
}

std::optional<std::string> try_read_file(const fs::path& path) {
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes;
  return fd.valid() && read_to_end(fd.get(), 0, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  // /dev/stdout, a pipe or a link is written through: renaming would replace it.
  if (const fs::file_status found = fs::symlink_status(path); fs::exists(found) && !fs::is_regular_file(found)) {
    // Opening our own output afresh would lose its place in a log file.
    for (const auto& [stream, name] :
         {std::pair(STDOUT_FILENO, "/dev/stdout"), std::pair(STDERR_FILENO, "/dev/stderr")}) {
      if (std::error_code unlike; fs::equivalent(path, name, unlike)) {
        write_all(stream, bytes, path);
        return;
      }
    }
    write_file(path, bytes);
    return;
  }
  const fs::path folder = fs::absolute(path).parent_path();
  fs::create_directories(folder);
  const fs::path draft = folder / fmt::format(".{}.{}.tmp", path.filename().string(), ::gettid());
  try {
    write_all(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

bool remove_tree(const fs::path& path) noexcept {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) {
    unlock_folders(path);
    fs::remove_all(path, error);
  }
  return !error;
}

UniqueFd memory_file(std::string_view content) {
  UniqueFd fd(::memfd_create("samesink", MFD_CLOEXEC));
  if (!fd.valid()) {
    throw_errno("cannot make a file in memory");
  }
  write_at(fd.get(), 0, content);
  return fd;
}

}  // namespace samesink
