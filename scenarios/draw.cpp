#include "scenarios/draw.h"

#include <rapidcheck.h>

#include <algorithm>
#include <unordered_map>

#include "adapters/base/digest.h"
#include "adapters/base/error.h"

namespace samesink {

struct Draw::Source {
  rc::Random random;
};

Draw::Draw(std::uint64_t seed, std::string_view purpose, std::uint64_t number)
    : source_(std::make_unique<Source>(Source{rc::Random(Hasher().add(seed).add(purpose).add(number).digest().low)})) {}

Draw::~Draw() = default;

std::size_t Draw::below(std::size_t limit) {
  require(limit > 0, "there is something to draw from");
  return rc::gen::inRange<std::size_t>(0, limit)(source_->random.split(), rc::kNominalSize).value();
}

std::vector<std::size_t> Draw::some(std::size_t count, std::size_t limit) {
  // A Fisher-Yates shuffle that stores only the places it has touched.
  std::unordered_map<std::size_t, std::size_t> moved;
  const auto at = [&](std::size_t place) { return moved.try_emplace(place, place).first->second; };
  std::vector<std::size_t> chosen;
  for (std::size_t next = 0; next < std::min(count, limit); ++next) {
    const std::size_t place = next + below(limit - next);
    chosen.push_back(at(place));
    const std::size_t displaced = at(next);
    moved[place] = displaced;
  }
  return chosen;
}

}  // namespace samesink
