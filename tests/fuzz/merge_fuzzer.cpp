// Any files given to `samesink merge` are either refused with a UserError, or make a report that every format can show.

#include <cstdint>

#include "adapters/base/error.h"
#include "reports/render.h"
#include "tests/fuzz/parts.h"

namespace samesink {
namespace {

std::optional<Report> merged(const std::vector<std::string_view>& files) {
  try {
    std::vector<Report> shards;
    shards.reserve(files.size());
    for (const std::string_view file : files) {
      shards.push_back(parse_json_report(file, "shard.json"));
    }
    return merge_shards(shards);
  } catch (const UserError&) {
    return std::nullopt;
  }
}

}  // namespace
}  // namespace samesink

/// Each part is a shard's report.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace samesink;
  if (const std::optional<Report> whole = merged(test::parts_of(data, size))) {
    require(parse_json_report(render_json(*whole), "whole.json").verdict == whole->verdict, "the verdict is kept");
    std::ignore = render_terminal(*whole, {});
    std::ignore = render_junit(*whole);
    std::ignore = render_html(*whole);
    std::ignore = render_markdown(*whole);
  }
  return 0;
}
