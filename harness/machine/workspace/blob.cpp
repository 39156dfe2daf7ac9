#include "harness/machine/workspace/blob.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "adapters/base/error.h"
#include "adapters/os/files.h"

namespace samesink {
namespace {

constexpr std::uint64_t kChunkSize = std::uint64_t{32} << 10U;
constexpr std::size_t kMostBytes = std::size_t{256} << 20U;

std::atomic<std::size_t> stored_bytes{0};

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

Blob Blob::read(int fd, const Blob& previous, const Damage& damage, Keep keep) {
  Blob blob;
  blob.size_ = size_of(fd);
  Hasher hasher;
  for (std::size_t index = 0; index * kChunkSize < blob.size_; ++index) {
    const std::size_t size = std::min(kChunkSize, blob.size_ - index * kChunkSize);
    const bool keeps = keep == Keep::kAlways || !memory_is_full();
    std::shared_ptr<const Chunk> chunk = index < previous.chunks_.size() ? previous.chunks_[index] : nullptr;
    const bool reusable = chunk && chunk->size == size && (chunk->kept() || !keeps);
    if (!reusable || damage.whole || damage.chunks.contains(index)) {
      std::string bytes = read_at(fd, index * kChunkSize, size);
      if (const Digest digest = digest_of(bytes); !reusable || digest != chunk->digest) {
        chunk = std::make_shared<const Chunk>(std::move(bytes), digest, keeps);
      }
    }
    hasher.add(chunk->digest);
    blob.complete_ = blob.complete_ && chunk->kept();
    blob.chunks_.push_back(std::move(chunk));
  }
  blob.digest_ = hasher.digest();
  return blob;
}

void Blob::write(int fd, const Blob& present) const {
  require(complete_, "a blob that is written back has its bytes");
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    if (index >= present.chunks_.size() || present.chunks_[index]->digest != chunks_[index]->digest) {
      write_at(fd, index * kChunkSize, chunks_[index]->bytes);
    }
  }
  if (::ftruncate(fd, static_cast<off_t>(size_)) != 0) {
    throw_errno("cannot restore a file's size");
  }
}

bool Blob::memory_is_full() { return stored_bytes > kMostBytes; }

}  // namespace samesink
