#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

// rapidcheck's headers are slow to compile, and only those who compose generators need them.
namespace rc {
class Random;
template <typename Value>
class Gen;
}  // namespace rc

namespace samesink {

/// Uniform in [first, last], whatever size rapidcheck asks for.
[[nodiscard]] rc::Gen<std::size_t> any_between(std::size_t first, std::size_t last);

/// `count` different numbers below `limit` (or all of them, if they are fewer), in random order. A greater `count`
/// only adds to the end, so that asking for more trials keeps the first ones.
[[nodiscard]] rc::Gen<std::vector<std::size_t>> distinct_below(std::size_t count, std::size_t limit);

/// Seeded choices, from rapidcheck's generators. The same seed, purpose and number give the same choices.
class Draw {
 public:
  Draw(std::uint64_t seed, std::string_view purpose, std::uint64_t number = 0);
  ~Draw();
  Draw(const Draw&) = delete;
  Draw& operator=(const Draw&) = delete;

  template <typename Value>
  [[nodiscard]] Value from(const rc::Gen<Value>& generator) {
    return generator(split()).value();
  }

  /// Uniform in [0, limit). Requires a positive limit.
  [[nodiscard]] std::size_t below(std::size_t limit);

  /// From `distinct_below`.
  [[nodiscard]] std::vector<std::size_t> some(std::size_t count, std::size_t limit);

  template <typename Item>
  [[nodiscard]] const Item& among(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

 private:
  /// Valid until the next call.
  [[nodiscard]] const rc::Random& split();

  struct Source;
  std::unique_ptr<Source> source_;
};

}  // namespace samesink
