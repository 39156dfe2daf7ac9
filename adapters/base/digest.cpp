#include "adapters/base/digest.h"

#include <xxhash.h>

namespace samesink {
namespace {

constexpr std::size_t kFoldAbove = 4096;

}  // namespace

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Hasher& Hasher::add(std::string_view bytes) {
  add(bytes.size());
  if (bytes.size() > kFoldAbove) {
    return add(digest_of(bytes));
  }
  pending_.append(bytes);
  return *this;
}

Hasher& Hasher::add(std::uint64_t number) {
  if (pending_.size() > kFoldAbove) {
    const Digest folded = digest();
    pending_.assign(reinterpret_cast<const char*>(&folded), sizeof folded);
  }
  pending_.append(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

}  // namespace samesink
