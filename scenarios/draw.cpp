#include "scenarios/draw.h"

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "adapters/base/digest.h"
#include "adapters/base/error.h"

namespace samesink {

rc::Gen<std::size_t> any_between(std::size_t first, std::size_t last) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, last + 1));
}

rc::Gen<std::vector<std::size_t>> distinct_below(std::size_t count, std::size_t limit) {
  using Numbers = std::vector<std::size_t>;
  if (count == 0 || limit == 0) {
    return rc::gen::just(Numbers());
  }
  // `unique` draws again after a repeat, and gives up after 100. So it takes at most half of the numbers, and the
  // rest come in the same way from those that it left.
  const auto half = rc::gen::unique<Numbers>(std::min(count, limit - limit / 2), any_between(0, limit - 1));
  return rc::gen::mapcat(half, [=](const Numbers& first) {
    Numbers left(count > first.size() ? limit : 0);
    std::iota(left.begin(), left.end(), 0);
    const std::unordered_set<std::size_t> taken(first.begin(), first.end());
    std::erase_if(left, [&](std::size_t number) { return taken.contains(number); });
    return rc::gen::map(distinct_below(count - first.size(), left.size()), [=](const Numbers& places) {
      Numbers all = first;
      std::ranges::transform(places, std::back_inserter(all), [&](std::size_t place) { return left[place]; });
      return all;
    });
  });
}

struct Draw::Source {
  rc::Random random;
  rc::Random last;
};

Draw::Draw(std::uint64_t seed, std::string_view purpose, std::uint64_t number)
    : source_(std::make_unique<Source>(Source{rc::Random(Hasher().add(seed).add(purpose).add(number).digest().low)})) {}

Draw::~Draw() = default;

const rc::Random& Draw::split() { return source_->last = source_->random.split(); }

std::size_t Draw::below(std::size_t limit) {
  require(limit > 0, "there is something to draw from");
  return from(any_between(0, limit - 1));
}

std::vector<std::size_t> Draw::some(std::size_t count, std::size_t limit) { return from(distinct_below(count, limit)); }

}  // namespace samesink
