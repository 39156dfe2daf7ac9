#include "harness/machine/workspace/dates.h"

#include <algorithm>
#include <utility>

#include "harness/machine/tracer/links.h"

namespace samesink {

std::int64_t Dates::next() { return latest_ = std::max(latest_ + 1, around_.clock.now()); }

void Dates::date(const std::string& path, bool is_new) {
  if (const std::optional<struct stat> status = link_status(path);
      status && around_.paths.zone_of(path) == Zone::kManaged) {
    const std::int64_t time = next();
    set_mtime(path, time);
    is_new ? around_.identities.note_birth(*status, time) : around_.identities.note_change(*status, time);
    workspace_.note_times(path);
  }
}

void Dates::note(const Call& done) {
  const Effect& effect = done.effect;
  if (!effect.changes_file() || effect.op == Op::kSync) {
    return;
  }
  const std::string& now_at = done.resulting_real();
  if (effect.changes_names() && (effect.op != Op::kLink || done.real_target.empty())) {
    date(folder_of(done.real));
  }
  if (!done.real_target.empty() && (effect.op == Op::kLink || folder_of(done.real) != folder_of(now_at))) {
    date(folder_of(now_at));
  }
  const bool is_new = effect.op == Op::kCreate || !done.unnamed.empty();
  if (is_new || effect.op == Op::kWrite || effect.op == Op::kTruncate || done.dates_now) {
    date(now_at, is_new);
  } else if (const std::optional<struct stat> status = link_status(now_at)) {
    around_.identities.note_change(*status, next());
  }
}

std::string Dates::writable(const std::string& path, bool follow) {
  std::string real = around_.paths.writable(path, follow);
  workspace_.note(real);
  for (std::string above = real; around_.paths.zone_of(above) == Zone::kManaged && !above.empty();
       above = folder_of(above)) {
    own_writes_.try_emplace(above, link_status(above));
  }
  return real;
}

void Dates::date_own_writes() {
  for (const auto& [path, before] : std::exchange(own_writes_, {})) {
    const std::optional<struct stat> now = link_status(path);
    if (now && (!before || nanoseconds_of(before->st_mtim) != nanoseconds_of(now->st_mtim))) {
      date(path, !before || before->st_ino != now->st_ino);
    }
  }
}

}  // namespace samesink
