#include "harness/machine/workspace/image.h"

#include <fcntl.h>

#include "adapters/os/files.h"
#include "tests/support/property.h"

namespace samesink::test {
namespace {

TEST(Image, HoldsWhatAPlainMapWouldAndKnowsHowTwoDiffer) {
  check_property(
      [](const std::vector<std::map<std::uint8_t, bool>>& history) {
        std::vector<std::pair<Image, Entries>> moments(1);
        for (const auto& step : history) {
          auto [image, plain] = *rc::gen::elementOf(moments);
          Entries changes;
          for (const auto& [path, is_there] : step) {
            plain[std::to_string(path)] = changes[std::to_string(path)] =
                is_there ? std::make_shared<const Entry>() : nullptr;
          }
          moments.emplace_back(image.with(changes), plain);
        }
        auto [other, other_plain] = *rc::gen::elementOf(moments);
        auto& [image, plain] = moments.back();
        std::set<std::string> differing;
        for (int number = 0; number <= UINT8_MAX; ++number) {
          const std::string path = std::to_string(number);
          RC_ASSERT(image.at(path) == plain[path]);
          if (plain[path] != other_plain[path]) {
            differing.insert(path);
          }
        }
        RC_ASSERT(image.differences_from(other) == differing);
      },
      30);
}

TEST(Blob, ZerosAndHolesAreAlikeAndAreWrittenBackOverData) {
  constexpr std::uint64_t kFar = 200'000;
  const auto blob_of = [](const UniqueFd& file) {
    return Blob::read(file.get(), {}, {.whole = true}, Blob::Keep::kAlways);
  };
  const std::string content = std::string(kFar, '\0') + "end";
  const UniqueFd sparse = memory_file();
  write_at(sparse.get(), kFar, "end");
  EXPECT_EQ(blob_of(sparse).digest(), blob_of(memory_file(content)).digest());

  const UniqueFd full = memory_file(std::string(2 * kFar, 'x'));
  blob_of(sparse).write(full.get(), blob_of(full));
  EXPECT_TRUE(read_at(full.get(), 0, 2 * kFar) == content);
}

}  // namespace
}  // namespace samesink::test
