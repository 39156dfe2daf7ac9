#include "harness/machine/workspace/blob.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink {
namespace {

constexpr std::uint64_t kChunkSize = std::uint64_t{32} << 10U;
constexpr std::size_t kMostBytes = std::size_t{256} << 20U;

std::atomic<std::size_t> stored_bytes{0};

std::vector<std::size_t> chunks_with_data(int fd) {
  std::vector<std::size_t> indices;
  for (off_t from = 0; (from = ::lseek(fd, from, SEEK_DATA)) >= 0;) {
    const off_t end = ::lseek(fd, from, SEEK_HOLE);
    if (end < 0) {
      break;
    }
    std::size_t index = static_cast<std::uint64_t>(from) / kChunkSize;
    for (; index * kChunkSize < static_cast<std::uint64_t>(end); ++index) {
      indices.push_back(index);
    }
    from = static_cast<off_t>(index * kChunkSize);
  }
  if (errno != ENXIO) {
    throw_errno("cannot find the data in a file of the workspace");
  }
  return indices;
}

}  // namespace

struct Blob::Chunk {
  Chunk(std::string content, const Digest& own_digest, bool keep)
      : size(content.size()), digest(own_digest), bytes(keep ? std::move(content) : std::string()) {
    stored_bytes += bytes.size();
  }
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk() { stored_bytes -= bytes.size(); }

  [[nodiscard]] bool kept() const { return bytes.size() == size; }

  std::size_t size;
  Digest digest;
  std::string bytes;
};

void Damage::add(std::uint64_t offset, std::uint64_t size) {
  for (std::uint64_t chunk = offset / kChunkSize; chunk * kChunkSize < offset + size; ++chunk) {
    chunks.insert(chunk);
  }
}

std::shared_ptr<const Blob::Chunk> Blob::chunk_at(std::size_t index) const {
  const auto found = std::ranges::lower_bound(chunks_, index, {}, &Chunks::value_type::first);
  return found != chunks_.end() && found->first == index ? found->second : nullptr;
}

Blob Blob::read(int fd, const Blob& previous, const Damage& damage, Keep keep) {
  Blob blob;
  blob.size_ = size_of(fd);
  Hasher hasher;
  hasher.add(blob.size_);
  for (const std::size_t index : chunks_with_data(fd)) {
    const std::size_t size = std::min(kChunkSize, blob.size_ - std::min(blob.size_, index * kChunkSize));
    const bool keeps = keep == Keep::kAlways || !memory_is_full();
    std::shared_ptr<const Chunk> chunk = previous.chunk_at(index);
    const bool reusable = chunk && chunk->size == size && (chunk->kept() || !keeps);
    if (!reusable || damage.whole || damage.chunks.contains(index)) {
      std::string bytes = read_at(fd, index * kChunkSize, size);
      if (bytes.find_first_not_of('\0') == std::string::npos) {
        continue;
      }
      if (const Digest digest = digest_of(bytes); !reusable || digest != chunk->digest) {
        chunk = std::make_shared<const Chunk>(std::move(bytes), digest, keeps);
      }
    }
    hasher.add(index).add(chunk->digest);
    blob.complete_ = blob.complete_ && chunk->kept();
    blob.chunks_.emplace_back(index, std::move(chunk));
  }
  blob.digest_ = hasher.digest();
  return blob;
}

void Blob::write(int fd, const Blob& present) const {
  require(complete_, "a blob that is written back has its bytes");
  for (const auto& [index, chunk] : present.chunks_) {
    if (index * kChunkSize < size_ && !chunk_at(index)) {
      write_at(fd, index * kChunkSize, std::string(chunk->size, '\0'));
    }
  }
  for (const auto& [index, chunk] : chunks_) {
    if (const auto there = present.chunk_at(index); !there || there->digest != chunk->digest) {
      write_at(fd, index * kChunkSize, chunk->bytes);
    }
  }
  if (::ftruncate(fd, static_cast<off_t>(size_)) != 0) {
    throw_errno("cannot restore a file's size");
  }
}

bool Blob::memory_is_full() { return stored_bytes > kMostBytes; }

}  // namespace samesink
