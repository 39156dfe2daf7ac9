#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace samesink {

/// A 128-bit content hash: wide enough to stand in for the content, but not proof against forgery.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;

  /// Order-independent combination, for multisets.
  Digest& operator+=(const Digest& other) {
    high += other.high;
    low += other.low;
    return *this;
  }
};

[[nodiscard]] Digest digest_of(std::string_view bytes);

/// Hashes a sequence of parts. Boundaries count: ("ab", "c") differs from ("a", "bc").
class Hasher {
 public:
  Hasher& add(std::string_view bytes);
  Hasher& add(std::uint64_t number);
  Hasher& add(const Digest& digest) { return add(digest.high).add(digest.low); }
  [[nodiscard]] Digest digest() const { return digest_of(pending_); }

 private:
  std::string pending_;
};

}  // namespace samesink
