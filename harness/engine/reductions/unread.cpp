// States that differ only in what no later run looks at are one. The clean runs show three kinds of such files:
//
// - one that each run writes anew and never looks at before, such as compiled SQL. Only whether it is there counts.
// - a temporary one, or a folder of them, with a name that never comes again. Nothing of it counts.
// - a log, which a run adds many lines to and nothing reads. Opening it shows its size, so no call tells whether
//   that is used; its time counts, and whether it is empty. The lines between two other events are one place for any
//   fault.
//
// That is sound while no run looks at what an earlier one left in them, and no sink's reading does.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "adapters/base/text.h"
#include "harness/engine/reductions/reduction.h"
#include "scenarios/faults/fault_type.h"

namespace samesink {
namespace {

// In one run. A file with fewer is more likely to be a record of progress, and saves little.
constexpr std::size_t kLeastLinesOfALog = 32;

bool only_replaces(const Effect& effect) {
  return effect.op == Op::kCreate || (effect.op == Op::kTruncate && effect.size == 0);
}

/// Calls `look` for each path of each event that could show a run what was there before it began.
void for_each_look(const Attempt& attempt, const std::function<void(const Effect&, const std::string&)>& look) {
  std::array<std::set<std::string>, 2> own;
  for (const Event& event : attempt.events) {
    const Effect& effect = event.effect;
    if (effect.path.empty()) {
      continue;
    }
    std::set<std::string>& made = own.at(event.run);
    const auto is_own = [&](std::string path) {
      while (!made.contains(path) && path.find('/', 1) != std::string::npos) {
        path.resize(path.rfind('/'));
      }
      return made.contains(path);
    };
    for (const std::string& link : effect.links) {
      look({.op = Op::kRead}, link);
    }
    const bool was_own = is_own(effect.path);
    if (!was_own) {
      look(effect, effect.path);
    }
    if (!effect.target.empty() && !is_own(effect.target)) {
      look({.op = Op::kTruncate, .is_unheard_of = true}, effect.target);
    }
    if (event.fate == Event::Fate::kDone && (only_replaces(effect) || !effect.target.empty())) {
      only_replaces(effect) || was_own ? void(made.insert(effect.resulting_path())) : void(made.erase(effect.target));
    }
  }
}

class UnreadFiles {
 public:
  explicit UnreadFiles(const CleanAttempts& clean) : vocabulary_(clean.vocabulary) {
    std::set<std::string> counted;
    for (const std::vector<Attempt>* attempts : {&clean.first, &clean.second}) {
      for (const Attempt& attempt : *attempts) {
        add_written(attempt, attempts == &clean.second, counted);
      }
    }
    std::ranges::for_each(appended_, [&](const std::string& path) { rewritten_.erase(path); });
    // A folder is not written anew, and a retry that finds half a path made looks at its folders.
    std::ranges::for_each(written_, [&](const std::string& path) { rewritten_.erase(folder_of(path)); });
    std::ranges::for_each(counted, [&](const std::string& path) { leave_out(path); });
    for (const std::vector<Attempt>* attempts : {&clean.first, &clean.second}) {
      for (const Attempt& attempt : *attempts) {
        leave_out_seen(attempt);
      }
    }
  }

  /// Leaves out what an attempt has looked at after all. Files that share a folder of their own with one of those are
  /// likely to be the same recovery's, and go too.
  void narrow(const Attempt& attempt) {
    for (const Event& event : attempt.events) {
      if (!event.effect.sink.empty()) {
        leave_out(event.effect.resulting_path());
      }
    }
    for (const std::string& seen : leave_out_seen(attempt)) {
      if (const std::string folder = folder_of(seen);
          folder != "." && folder != "~" && folder != "$TMPDIR" && folder != "/tmp") {
        std::erase_if(rewritten_, [&](const std::string& path) { return is_within(path, folder); });
        std::erase_if(temporary_, [&](const std::string& path) { return is_within(path, folder); });
      }
    }
  }

  /// Whether nothing that `simplify` leaves of a file can change by this effect.
  [[nodiscard]] bool overlooks(const Effect& effect) const {
    return effect.op == Op::kWrite && effect.database.empty() &&
           (rewritten_.contains(effect.path) || !family_above(effect.path).empty());
  }

  [[nodiscard]] bool is_log(const std::string& path) const { return logs_.contains(path); }
  [[nodiscard]] bool has(const std::string& path) const {
    return rewritten_.contains(path) || is_log(path) || !family_above(path).empty();
  }

  /// Those that the clean runs wrote.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    std::ranges::copy_if(written_, std::back_inserter(names), [&](const std::string& path) { return has(path); });
    return names;
  }

  void simplify(StatePart& part) const {
    if (!part.content || part.path.empty()) {
      return;
    }
    if (!family_above(part.path).empty()) {
      part = {part.name};
    } else if (is_log(part.path)) {
      part.content = Hasher().add(part.shape).add(part.is_empty ? 1 : 0).digest();
    } else if (rewritten_.contains(part.path)) {
      part.content = part.shape;
      part.time.reset();
      part.rows.reset();
    }
  }

  /// The file or family that a look at `path` could tell more of than a key holds. Empty if there is none.
  [[nodiscard]] std::string shown_by(const Effect& effect, const std::string& path) const {
    if (rewritten_.contains(path) && !only_replaces(effect)) {
      return path;
    }
    if (is_log(path) && !only_replaces(effect) && effect.op != Op::kStat && effect.op != Op::kSync && !effect.appends) {
      return path;
    }
    if (std::string family = effect.is_unheard_of ? "" : family_above(path); !family.empty()) {
      return family;
    }
    // A folder shows its names to a listing and to its removal, and all that it holds once it is moved.
    if (effect.op == Op::kList || effect.op == Op::kRemove) {
      const auto family = std::ranges::find_if(temporary_, [&](const auto& one) { return folder_of(one) == path; });
      return family == temporary_.end() ? "" : *family;
    }
    for (const std::set<std::string>* names : {&rewritten_, &logs_, &temporary_}) {
      const auto below = effect.op == Op::kRename ? names->lower_bound(path + "/") : names->end();
      if (below != names->end() && is_within(*below, path)) {
        return *below;
      }
    }
    return {};
  }

 private:
  std::vector<std::string> leave_out_seen(const Attempt& attempt) {
    std::vector<std::string> left_out;
    for_each_look(attempt, [&](const Effect& effect, const std::string& path) {
      for (std::string seen; !(seen = shown_by(effect, path)).empty();) {
        leave_out(left_out.emplace_back(seen));
      }
    });
    return left_out;
  }

  /// Names that are new in the second clean run are random.
  void add_written(const Attempt& attempt, bool is_second, std::set<std::string>& counted) {
    std::map<std::string, std::size_t> lines;
    for (const Event& event : attempt.events) {
      const Effect& effect = event.effect;
      if (!effect.changes_file()) {
        continue;
      }
      const bool is_new = written_.insert(effect.resulting_path()).second;
      rewritten_.insert(effect.resulting_path());
      if (!effect.sink.empty()) {
        counted.insert(effect.resulting_path());
      }
      // A write under one name changes what the other holds.
      if (effect.op == Op::kLink) {
        counted.insert({effect.path, effect.resulting_path()});
      }
      if (effect.appends && ++lines[*appended_.insert(effect.path).first] == kLeastLinesOfALog) {
        logs_.insert(effect.path);
      }
      if (is_second && is_new && effect.changes_names() && family_above(effect.resulting_path()).empty()) {
        temporary_.insert(with_random_name(effect.resulting_path()));
      }
    }
  }

  [[nodiscard]] std::string with_random_name(const std::string& path) const {
    const std::size_t name = path.rfind('/') + 1;
    return path.substr(0, name) + vocabulary_.glob_for(path.substr(name));
  }

  /// The temporary family of `path`, or of a folder above it.
  [[nodiscard]] std::string family_above(const std::string& path) const {
    for (std::size_t end = 0; !temporary_.empty() && end != std::string::npos;) {
      end = path.find('/', end + 1);
      if (std::string family = with_random_name(path.substr(0, end)); temporary_.contains(family)) {
        return family;
      }
    }
    return {};
  }

  void leave_out(const std::string& name) {
    rewritten_.erase(name);
    logs_.erase(name);
    temporary_.erase(name);
    for (std::string family; !(family = family_above(name)).empty();) {
      temporary_.erase(family);
    }
  }

  Vocabulary vocabulary_;
  std::set<std::string> written_;
  std::set<std::string> appended_;
  std::set<std::string> rewritten_;
  std::set<std::string> logs_;
  std::set<std::string> temporary_;  ///< Families: paths with a star for each random word of their last name.
};

PointKeys among_unread(const UnreadFiles& files, const Points& points) {
  const std::vector<Effect>& events = points.listing.events;
  std::vector<std::uint64_t> others = {0};
  for (const Effect& effect : events) {
    others.push_back(others.back() + (files.is_log(effect.path) && !effect.changes_names() ? 0 : 1));
  }
  PointKeys keys;
  for (const Candidate& candidate : points.candidates) {
    const Effect& effect = events[candidate.event];
    const AtPoint::Nature nature = at_point_of(candidate.injection.fault).nature;
    std::optional<Digest>& key = keys.emplace_back();
    if (nature == AtPoint::Nature::kCrash && !effect.path.empty() && files.has(effect.path)) {
      key = points.listing.moment(candidate.event, candidate.when()).key;
    } else if (nature != AtPoint::Nature::kCrash && others[candidate.event] == others[candidate.event + 1]) {
      key = Hasher().add("log").add(others[candidate.event]).add(candidate.injection.code).digest();
    }
  }
  return keys;
}

std::string looks_at_one(const UnreadFiles& files, const Attempt& attempt) {
  std::string why;
  for_each_look(attempt, [&](const Effect& effect, const std::string& path) {
    if (const std::string shown = why.empty() ? files.shown_by(effect, path) : ""; !shown.empty()) {
      why = fmt::format("a run looked at {}, which no clean run does", shown);
    }
  });
  for (const Event& event : attempt.events) {
    const std::string& named = event.effect.resulting_path();
    if (why.empty() && !event.effect.sink.empty() && !named.empty() && files.has(named)) {
      why = fmt::format("{} is part of a sink", named);
    }
  }
  return why;
}

Reduction reduction_for(const std::shared_ptr<const UnreadFiles>& files) {
  return {.name = "unread",
          .outside_sinks = files->names(),
          .simplify = [files](StatePart& part) { files->simplify(part); },
          .overlooks = [files](const Effect& effect) { return files->overlooks(effect); },
          .key_points = [files](const Points& points) { return among_unread(*files, points); },
          .breach = [files](const Attempt& attempt) { return looks_at_one(*files, attempt); },
          .needs_all_events = true,
          .narrow =
              [files](const Attempt& attempt) {
                const auto fewer = std::make_shared<UnreadFiles>(*files);
                fewer->narrow(attempt);
                return reduction_for(fewer);
              }};
}

std::optional<Reduction> learn_unread(const CleanAttempts& clean, std::size_t least_effects) {
  const auto files = std::make_shared<const UnreadFiles>(clean);
  const auto is_on_one = [&](const Event& event) {
    return event.effect.changes_file() && files->has(event.effect.path);
  };
  const auto has_enough = [&](const Attempt& attempt) {
    return std::cmp_greater_equal(std::ranges::count_if(attempt.events, is_on_one), least_effects);
  };
  if (std::ranges::none_of(clean.second, has_enough)) {
    return std::nullopt;
  }
  return reduction_for(files);
}

}  // namespace

Reduction unread_reduction(std::size_t least_effects) {
  return {.name = "unread", .learn = [=](const CleanAttempts& clean) { return learn_unread(clean, least_effects); }};
}

}  // namespace samesink
