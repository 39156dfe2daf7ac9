#include "harness/machine/tracer/tracee.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "adapters/os/files.h"
#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

std::string head_of(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> buffer{};
  const ssize_t size = ::read(file.get(), buffer.data(), buffer.size());
  return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
}

std::vector<std::string> strings_in(const std::string& path) {
  std::vector<std::string> strings;
  std::istringstream content(try_read_file(path).value_or(""));
  for (std::string text; std::getline(content, text, '\0');) {
    strings.push_back(std::move(text));
  }
  return strings;
}

}  // namespace

std::string Tracee::program() const { return read_link(fmt::format("/proc/{}/exe", thread)).value_or(""); }

std::vector<std::string> Tracee::arguments() const { return strings_in(fmt::format("/proc/{}/cmdline", thread)); }

std::map<std::string, std::string> Tracee::environment() const {
  std::map<std::string, std::string> variables;
  for (const std::string& setting : strings_in(fmt::format("/proc/{}/environ", thread))) {
    if (const std::size_t equals = setting.find('='); equals != std::string::npos) {
      variables.emplace(setting.substr(0, equals), setting.substr(equals + 1));
    }
  }
  return variables;
}

std::string Tracee::bytes(std::uint64_t address, std::size_t size) const {
  std::string read(size, '\0');
  const iovec local{read.data(), size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  read.resize(std::max<ssize_t>(::process_vm_readv(thread, &local, 1, &remote, 1, 0), 0));
  return read;
}

std::string Tracee::text(std::uint64_t address) const {
  // Pieces end at multiples of their size, so that none reaches into a page that may not be there.
  constexpr std::size_t kPiece = 256;
  std::string text;
  while (text.size() <= PATH_MAX) {
    const std::string piece = bytes(address + text.size(), kPiece - (address + text.size()) % kPiece);
    const std::size_t end = piece.find('\0');
    text.append(piece, 0, end);
    if (piece.empty() || end != std::string::npos) {
      break;
    }
  }
  return text;
}

bool Tracee::put_bytes(std::uint64_t address, const void* bytes, std::size_t size) const {
  const iovec local{const_cast<void*>(bytes), size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  return std::cmp_equal(::process_vm_writev(thread, &local, 1, &remote, 1, 0), size);
}

std::string Tracee::file_mapped_at(std::uint64_t address) const {
  std::istringstream lines(try_read_file(fmt::format("/proc/{}/maps", thread)).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    char* dash = nullptr;
    const std::uint64_t first = std::strtoull(line.c_str(), &dash, 16);
    if (first <= address && address < std::strtoull(dash + 1, nullptr, 16)) {
      return line.substr(std::min(line.find('/'), line.size()));
    }
  }
  return {};
}

std::string Tracee::link_to(int fd) const {
  return fd == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread) : fmt::format("/proc/{}/fd/{}", thread, fd);
}

std::string Tracee::target_of(int fd) const { return read_link(link_to(fd)).value_or(""); }

Tracee::Descriptor Tracee::descriptor(int fd) const {
  const std::string info = head_of(fmt::format("/proc/{}/fdinfo/{}", thread, fd));
  const auto field = [&](std::string_view name, int base) {
    const std::size_t found = info.find(name);
    return found == std::string::npos ? 0 : std::strtoull(info.c_str() + found + name.size(), nullptr, base);
  };
  return {field("pos:", 10), static_cast<int>(field("flags:", 8))};
}

bool Tracee::sleeps_until_woken() const {
  std::istringstream call(head_of(fmt::format("/proc/{0}/task/{0}/syscall", thread)));
  long number = -1;
  std::array<std::uint64_t, 4> arguments{};
  call >> number >> std::hex >> arguments[0] >> arguments[1] >> arguments[2] >> arguments[3];
  if (number == SYS_futex || number == SYS_semtimedop) {
    return arguments[3] == 0;
  }
  if (struct stat status{}; number == SYS_read) {
    return ::stat(link_to(static_cast<int>(arguments[0])).c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
  }
  return std::ranges::count(
             std::array{SYS_wait4, SYS_waitid, SYS_semop, SYS_flock, SYS_fcntl, SYS_openat, SYS_rt_sigsuspend},
             number) > 0;
}

char Tracee::state() const {
  const std::string status = head_of(fmt::format("/proc/{0}/task/{0}/stat", thread));
  const std::size_t name_end = status.rfind(") ");
  return name_end == std::string::npos ? 'X' : status[name_end + 2];
}

}  // namespace samesink
