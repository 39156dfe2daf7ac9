#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/os/unique_fd.h"

namespace samesink {

// Failures here throw std::system_error, naming the path. Every descriptor is close-on-exec.

/// Throws for the current `errno`.
[[noreturn]] void throw_errno(const std::string& doing);

[[nodiscard]] UniqueFd open_file(const std::filesystem::path& path, int flags, unsigned mode = 0666);

/// Fewer than `size` bytes only at the end of the file.
[[nodiscard]] std::string read_at(int fd, std::uint64_t offset, std::size_t size);
void write_at(int fd, std::uint64_t offset, std::string_view bytes);
[[nodiscard]] std::uint64_t size_of(int fd);

[[nodiscard]] std::string read_file(const std::filesystem::path& path);
/// Nothing if it cannot be opened or read. Suits /proc, whose files come and go.
[[nodiscard]] std::optional<std::string> try_read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Readers see the old content or the new, never a part. Makes the parent folders.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Removes a file or a whole folder, read-only folders included, and follows no link. False if something remains.
bool remove_tree(const std::filesystem::path& path) noexcept;

/// A nameless file in memory.
[[nodiscard]] UniqueFd memory_file(std::string_view content = {});

}  // namespace samesink
