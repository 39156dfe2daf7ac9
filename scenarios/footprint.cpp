#include "scenarios/footprint.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace samesink {
namespace {

struct Touch {
  std::string what;
  bool changes = false;
};

bool changes_or_locks(const Effect& effect) {
  return effect.op == Op::kLock || effect.op == Op::kUnlock || (!effect.is_look() && effect.op != Op::kSync);
}

void add_path(const std::string& path, const Effect& effect, std::vector<Touch>& touches) {
  const bool renames = effect.changes_names();
  touches.push_back({"file " + path, changes_or_locks(effect)});
  // A folder's time, size and count of links all follow its names.
  if (effect.op == Op::kList || effect.op == Op::kStat) {
    touches.push_back({"names " + path, false});
  }
  // Reaching a path looks at every folder above it, and a new name shows in the nearest one's listing.
  bool nearest = true;
  for (std::size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0;
       slash = path.rfind('/', slash - 1)) {
    touches.push_back({"file " + path.substr(0, slash), false});
    if (std::exchange(nearest, false) && renames) {
      touches.push_back({"new names " + path.substr(0, slash), false});
    }
  }
  if (nearest && renames) {
    touches.push_back({"new names .", false});
  }
}

std::vector<Touch> touches_of(const Effect& effect) {
  std::vector<Touch> touches;
  if (effect.is_on_server()) {
    if (!effect.session_only) {
      touches.push_back({"server " + effect.sink, !effect.reads_only});
    }
    return touches;
  }
  add_path(effect.path, effect, touches);
  if (!effect.target.empty()) {
    add_path(effect.target, effect, touches);
  }
  for (const std::string& link : effect.links) {
    add_path(link, {.op = Op::kRead}, touches);
  }
  for (const std::uint64_t file : effect.files) {
    touches.push_back({"number " + std::to_string(file), changes_or_locks(effect)});
  }
  return touches;
}

/// Two new names in one folder commute, but neither does with a listing of it.
std::string counterpart_of(const std::string& what) {
  if (what.starts_with("new names ")) {
    return what.substr(4);
  }
  return what.starts_with("names ") ? "new " + what : "";
}

}  // namespace

void Footprint::add(const Effect& effect) {
  for (const Touch& touch : touches_of(effect)) {
    bool& changed = touched_[touch.what];
    changed = changed || touch.changes;
  }
}

bool Footprint::conflicts_with(const Effect& effect) const {
  return std::ranges::any_of(touches_of(effect), [&](const Touch& touch) {
    const auto same = touched_.find(touch.what);
    return (same != touched_.end() && (same->second || touch.changes)) || touched_.contains(counterpart_of(touch.what));
  });
}

}  // namespace samesink
