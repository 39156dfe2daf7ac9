#include "harness/machine/workspace/growth.h"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/base/error.h"
#include "harness/machine/tracer/links.h"

namespace samesink {

void Growth::note(const Call& done) {
  constexpr std::int64_t kGibibyte = std::int64_t{1} << 30U;
  // A sink of the largest size, with its journal and a copy or two.
  constexpr std::int64_t kMostInAll = 4;
  constexpr std::int64_t kBlockBytes = 512;
  const Effect& effect = done.effect;
  const auto known = files_.find(done.real);
  if (known != files_.end() && (effect.op == Op::kRemove || effect.op == Op::kRename)) {
    auto file = files_.extract(known);
    file.key() = done.real_target;
    const std::int64_t added = file.mapped().added;
    total_ -= effect.op == Op::kRemove || !files_.insert(std::move(file)).inserted ? added : 0;
  }
  const std::optional<struct stat> status =
      effect.op == Op::kWrite || effect.op == Op::kTruncate ? link_status(done.real) : std::nullopt;
  if (!status) {
    return;
  }
  const std::int64_t bytes = status->st_blocks * kBlockBytes;
  const std::int64_t before =
      effect.op == Op::kWrite ? std::max<std::int64_t>(bytes - static_cast<std::int64_t>(effect.size), 0) : 0;
  File& file = files_.try_emplace(done.real, File{before}).first->second;
  total_ -= std::exchange(file.added, bytes - file.before);
  total_ += file.added;
  if (file.added > kGibibyte || total_ > kMostInAll * kGibibyte) {
    throw UserError(file.added > kGibibyte ? fmt::format("a run wrote more than the limit of 1 GiB to {}", effect.path)
                                           : fmt::format("a run wrote more than the limit of {} GiB in all, last to {}",
                                                         kMostInAll, effect.path),
                    "check it on fewer records, with source.limit; or it writes without end");
  }
}

}  // namespace samesink
