#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace samesink {

/// Seeded choices, from rapidcheck's generators. The same seed, purpose and number give the same choices.
class Draw {
 public:
  Draw(std::uint64_t seed, std::string_view purpose, std::uint64_t number = 0);
  ~Draw();
  Draw(const Draw&) = delete;
  Draw& operator=(const Draw&) = delete;

  /// Uniform in [0, limit). Requires a positive limit.
  [[nodiscard]] std::size_t below(std::size_t limit);

  /// `count` different numbers below `limit` (or all of them, if they are fewer), in random order.
  [[nodiscard]] std::vector<std::size_t> some(std::size_t count, std::size_t limit);

  template <typename Item>
  [[nodiscard]] const Item& among(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

 private:
  struct Source;
  std::unique_ptr<Source> source_;
};

}  // namespace samesink
