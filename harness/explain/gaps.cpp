#include "harness/explain/gaps.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace samesink {
namespace {

/// Of more records than these, it is not worth the reading to say what they lack.
constexpr std::size_t kMostRecordsSearched = 10'000;

bool has_tie(const SourceSpec& source, const std::vector<Fields>& rows) {
  std::set<std::string> seen;
  return std::ranges::any_of(rows, [&](const Fields& row) {
    const Value* value = find_field(row, source.order_by);
    return value != nullptr && !seen.insert(value->text).second;
  });
}

}  // namespace

std::vector<std::string> gaps_in(const Spec& spec, const Dataset& data) {
  std::vector<std::string> gaps;
  if (data.batches() == 1 && data.size() > 1) {
    gaps.emplace_back("a second batch (set source.batches)");
  }
  for (std::size_t index = 0; index < spec.sources.size(); ++index) {
    const SourceSpec& source = spec.sources[index];
    const Input& input = data.inputs()[index];
    if (input.records.size() > kMostRecordsSearched) {
      continue;
    }
    const auto add = [&](const std::string& gap) {
      gaps.push_back(spec.sources.size() > 1 ? fmt::format("in {}, {}", source.name, gap) : gap);
    };
    const std::vector<Fields> rows = fields_of(source, input, input.records);
    const bool has_versions = std::ranges::any_of(input.records, &Record::version_of);
    const bool is_ordered = !source.order_by.empty() || source.keeps_latest();
    if (!source.key.empty() && is_ordered && !has_versions) {
      add("a key with two versions");
    } else if (!source.key.empty() && !is_ordered && has_versions) {
      add("another order among those that share a key (set order_by, or a finer key)");
    }
    if (!source.order_by.empty() && !has_tie(source, rows)) {
      add("a tie in " + source.order_by);
    }
    if (source.keeps_latest() &&
        std::ranges::none_of(rows, [&](const Fields& row) { return is_deletion(source, row); })) {
      add(source.delete_when.empty() ? "a delete (set delete_when)" : "a delete");
    }
  }
  return gaps;
}

}  // namespace samesink
