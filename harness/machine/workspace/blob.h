#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "adapters/base/digest.h"

namespace samesink {

/// The parts of a file that may have changed.
struct Damage {
  bool whole = false;
  std::set<std::size_t> chunks;

  void add(std::uint64_t offset, std::uint64_t size);
};

/// A file's content at one moment, in chunks that it shares with the file's other moments. Holes and zeros take no
/// room.
class Blob {
 public:
  enum class Keep { kIfThereIsRoom, kAlways };

  /// Reads only what `damage` names, and takes the rest from `previous`. Once all blobs together fill their share of
  /// memory, new chunks keep only their digest.
  [[nodiscard]] static Blob read(int fd, const Blob& previous, const Damage& damage, Keep keep);

  /// Makes a file that holds `present` hold this instead. Requires `complete()`.
  void write(int fd, const Blob& present) const;

  [[nodiscard]] const Digest& digest() const { return digest_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool complete() const { return complete_; }

  /// Whether that share is used up.
  [[nodiscard]] static bool memory_is_full();

 private:
  struct Chunk;

  /// By their place in the file, in order.
  using Chunks = std::vector<std::pair<std::size_t, std::shared_ptr<const Chunk>>>;

  [[nodiscard]] std::shared_ptr<const Chunk> chunk_at(std::size_t index) const;

  Chunks chunks_;
  std::uint64_t size_ = 0;
  Digest digest_;
  bool complete_ = true;
};

}  // namespace samesink
