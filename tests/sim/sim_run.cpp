#include "tests/sim/sim_run.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace samesink::test {
namespace {

constexpr const char* kServerLock = "server";

/// Each once.
std::string without(const std::string& records, const std::string& others) {
  std::string left;
  for (const char record : records) {
    left.append((others + left).find(record) == std::string::npos ? 1 : 0, record);
  }
  return left;
}

}  // namespace

SimRun::~SimRun() {
  std::erase_if(kernel_.locks, [&](const auto& lock) { return lock.second == number_; });
}

std::optional<Effect> SimRun::next() {
  while (!calls_.empty() || line_ < model_.statements.size()) {
    if (calls_.empty()) {
      const Statement& statement = model_.statements[line_++];
      ignores_errors_ = statement.ignores_errors;
      expand(statement);
    } else if (std::optional<Effect> effect = calls_.front().decode()) {
      effect->after_clock = has_read_clock_;
      return effect;
    } else {
      const Call call = std::move(calls_.front());
      calls_.pop_front();
      call.make();
    }
  }
  return std::nullopt;
}

bool SimRun::is_blocked(const Effect& effect) const {
  const bool locks = effect.op == Op::kLock || (effect.op == Op::kRequest && !effect.reads_only);
  const auto holder = kernel_.locks.find(effect.op == Op::kLock ? effect.path : kServerLock);
  return locks && holder != kernel_.locks.end() && holder->second != number_;
}

void SimRun::perform() {
  const Call call = std::move(calls_.front());
  calls_.pop_front();
  has_read_clock_ = false;
  call.make();
}

void SimRun::tear(World& world) const {
  std::string& content = world.files.at(open_file_).content;
  const std::size_t kept = content.starts_with(before_write_) ? before_write_.size() : 0;
  content = content.substr(0, (kept + content.size()) / 2) + "?";
}

void SimRun::fail() {
  calls_.clear();
  kernel_.locks.erase(kernel_.locks.contains(kServerLock) && kernel_.locks[kServerLock] == number_ ? kServerLock : "");
  if (kernel_.locks.contains(kDatabase) && kernel_.locks[kDatabase] == number_) {
    // As SQLite does, it rolls back what it can.
    if (world_.rows() != world_.content(kDatabase)) {
      world_.write(world_.names.at(kDatabase), world_.rows());
    }
    if (world_.has(kJournal)) {
      world_.remove(kJournal);
    }
    lock(kDatabase, false);
  }
  if (!ignores_errors_) {
    then([this] { exit(1); });
  }
}

void SimRun::exit(int code) {
  exit_code_ = code;
  calls_.clear();
  line_ = model_.statements.size();
}

void SimRun::then(std::function<void()> make) {
  calls_.push_back({[] { return std::nullopt; }, std::move(make)});
}

std::string SimRun::resolved(const std::string& name) const {
  if (name == kAlias) {
    return kState;
  }
  return name == kInput ? input_ : name;
}

bool SimRun::has_no_other_name(const std::string& path) const {
  return !world_.has(path) || std::ranges::count(world_.names | std::views::values, world_.names.at(path)) == 1;
}

Effect SimRun::on_file(Op op, const std::string& name, const std::string& target) const {
  Effect effect{.op = op, .path = name == kInput ? name : resolved(name), .target = resolved(target)};
  for (const std::string& one : {name, target}) {
    if (one == kAlias) {
      effect.links.push_back(one);
    }
    if (world_.has(resolved(one))) {
      effect.files.push_back(world_.names.at(resolved(one)));
    }
  }
  effect.label = label_of(effect);
  effect.sink = name == kOutput || target == kOutput ? kOutput : "";
  if (name == kDatabase || name == kJournal) {
    effect.database = effect.sink = kDatabase;
    effect.internal = name == kJournal || (op != Op::kLock && op != Op::kUnlock && op != Op::kCreate);
  }
  return effect;
}

void SimRun::look(Op op, const std::string& name, std::function<void()> make) {
  calls_.push_back({[=, this] { return on_file(op, name); }, std::move(make)});
}

void SimRun::open(const std::string& name, bool truncates) {
  const std::string path = resolved(name);
  const auto decode = [=, this] {
    const Op op = truncates ? Op::kTruncate : Op::kStat;
    Effect effect = on_file(world_.has(path) ? op : Op::kCreate, name);
    effect.replaces = truncates && has_no_other_name(path);
    return effect;
  };
  calls_.push_back({decode, [=, this] {
                      if (world_.has(path) && truncates) {
                        world_.truncate(world_.names.at(path));
                      }
                      open_file_ = world_.has(path) ? world_.names.at(path) : world_.create(path);
                    }});
}

void SimRun::write(const std::function<std::string(const std::string&)>& content, bool begins_statement) {
  const auto decode = [=, this]() -> std::optional<Effect> {
    const auto name = std::ranges::find_if(world_.names, [&](const auto& one) { return one.second == open_file_; });
    const std::string& now = world_.files.at(open_file_).content;
    if (name == world_.names.end() || content(now) == now) {
      return std::nullopt;
    }
    Effect effect = on_file(Op::kWrite, name->first);
    effect.size = 2;
    effect.begins_statement = begins_statement;
    return effect;
  };
  calls_.push_back({decode, [=, this] {
                      before_write_ = world_.files.at(open_file_).content;
                      if (content(before_write_) != before_write_) {
                        world_.write(open_file_, content(before_write_));
                      }
                    }});
}

void SimRun::sync() {
  const auto decode = [this]() -> std::optional<Effect> {
    const auto name = std::ranges::find_if(world_.names, [&](const auto& one) { return one.second == open_file_; });
    return name == world_.names.end() ? std::nullopt : std::optional(on_file(Op::kSync, name->first));
  };
  calls_.push_back({decode, [this] { world_.files.at(open_file_).durable.reset(); }});
}

void SimRun::remove(const std::string& name, bool commits) {
  const auto decode = [=, this] {
    Effect effect = on_file(world_.has(resolved(name)) ? Op::kRemove : Op::kStat, name);
    effect.commits = commits;
    effect.label = commits ? "db: COMMIT" : effect.label;
    return effect;
  };
  calls_.push_back({decode, [=, this] {
                      if (world_.has(resolved(name))) {
                        world_.remove(resolved(name));
                      }
                    }});
}

void SimRun::give_name(Op op, const std::string& from, const std::string& to) {
  const auto is_in_the_way = [=, this] { return op == Op::kLink && world_.has(resolved(to)); };
  const auto decode = [=, this] {
    if (!world_.has(resolved(from))) {
      return on_file(Op::kStat, from);
    }
    Effect effect = is_in_the_way() ? on_file(Op::kStat, to) : on_file(op, from, to);
    effect.replaces = op == Op::kRename && has_no_other_name(resolved(from)) && has_no_other_name(resolved(to));
    return effect;
  };
  calls_.push_back({decode, [=, this] {
                      if (world_.has(resolved(from)) && !is_in_the_way()) {
                        op == Op::kLink ? world_.link(resolved(from), resolved(to))
                                        : world_.rename(resolved(from), resolved(to));
                      }
                    }});
}

void SimRun::lock(const std::string& name, bool takes) {
  look(takes ? Op::kLock : Op::kUnlock, name, [=, this] {
    kernel_.locks[name] = number_;
    kernel_.locks.erase(takes ? "" : name);
  });
}

void SimRun::request(Effect effect, std::function<void()> make) {
  effect.sink = kServerLock;
  effect.label = "server: " + effect.label;
  calls_.push_back({[effect] { return effect; }, std::move(make)});
}

void SimRun::expand(const Statement& statement) {
  using enum Statement::Verb;
  const std::string& file = statement.file;
  const auto content = [=, this] { return world_.content(resolved(file)); };
  const auto add_held = [this](const std::string& now) { return now + held_; };
  switch (statement.verb) {
    case kReadInput:
      return look(Op::kRead, kInput, [this] { held_ = world_.content(input_); });
    case kAdd:
      return look(Op::kRead, file, [=, this] { held_ = content() + without(held_, content()); });
    case kDrop:
      return look(Op::kRead, file, [=, this] { held_ = without(held_, content()); });
    case kCursor:
      return look(Op::kRead, file, [=, this] { held_.erase(0, content().size()); });
    case kAppend:
    case kOverwrite:
      open(file, statement.verb == kOverwrite);
      return write(add_held);
    case kPublish:
      open("draft", true);
      write(add_held);
      statement.flag ? sync() : void();
      return give_name(Op::kRename, "draft", file);
    case kRemove:
      return remove(file);
    case kLink:
    case kMove:
      return give_name(statement.verb == kLink ? Op::kLink : Op::kRename, file, statement.other);
    case kIfMissing:
      return look(Op::kStat, file, [=, this] { skip_unless(!world_.has(resolved(file))); });
    case kIfNewer:
      look(Op::kStat, file, [=, this] { noted_time_ = world_.mtime(resolved(file)); });
      return look(Op::kStat, statement.other,
                  [&, this] { skip_unless(noted_time_ > world_.mtime(resolved(statement.other))); });
    case kIfFirstAttempt:
      return skip_unless(attempt_ == 1);
    case kIfUnmarked:
      seen_.uncaptured.insert("the mark");
      return skip_unless(!std::exchange(kernel_.marked, true));
    case kStamp:
      noted_time_ = ++world_.now;
      has_read_clock_ = true;
      open("stamp", true);
      return write([this](const std::string&) { return std::to_string(noted_time_); });
    case kIfStampIsNewer:
      look(Op::kRead, "stamp", [this] { noted_time_ = std::atoll(world_.content("stamp").c_str()); });
      return look(Op::kStat, statement.other,
                  [&, this] { skip_unless(noted_time_ > world_.mtime(resolved(statement.other))); });
    case kDropIfWarm:
      held_ = is_warm ? "" : held_;
      return;
    case kExit:
      return exit(0);
    case kFlock:
      return lock("lock", true);
    case kLockFile:
      return calls_.push_back(
          {[=, this] { return on_file(world_.has(resolved(file)) ? Op::kStat : Op::kCreate, file); },
           [=, this] {
             world_.has(resolved(file)) ? exit(statement.flag ? 0 : 1) : void(world_.create(resolved(file)));
           }});
    case kSend:
    case kDropSent:
    case kDropIfSkewed:
      return expand_server(statement);
    default:
      return expand_database(statement);
  }
}

void SimRun::expand_database(const Statement& statement) {
  using enum Statement::Verb;
  if (statement.verb == kIfNoJournal) {
    return look(Op::kStat, kJournal, [this] { skip_unless(!world_.has(kJournal)); });
  }
  if (statement.verb == kCopyDatabase) {
    seen_.copied.insert(kDatabase);
    return look(Op::kRead, kDatabase, [this] { held_ = world_.content(kDatabase); });
  }
  const auto use = [this](const char* name) { then([=, this] { open_file_ = world_.names.at(name); }); };
  lock(kDatabase, true);
  look(Op::kStat, kJournal, [=, this] {
    if (world_.has(kJournal)) {
      use(kDatabase);
      write([this](const std::string&) { return world_.rows(); });
      sync();
      remove(kJournal);
    }
    const std::string rows = world_.rows();
    const std::string fresh = statement.flag ? without(held_, rows) : held_;
    if (statement.verb == kDropStored) {
      held_ = without(held_, rows);
    } else if (statement.verb == kDropUpToLastRow) {
      std::erase_if(held_, [&](char record) { return !rows.empty() && record <= rows.back(); });
    } else if (!fresh.empty()) {
      open(kJournal, false);
      write([](const std::string&) { return "["; });
      write([rows](const std::string&) { return "[" + rows + "]"; }, true);
      sync();
      lock(kDatabase, true);
      use(kDatabase);
      write([=](const std::string&) { return rows + fresh.front(); });
      write([=](const std::string&) { return rows + fresh; });
      sync();
      remove(kJournal, true);
    }
    lock(kDatabase, false);
  });
}

void SimRun::expand_server(const Statement& statement) {
  if (statement.verb == Statement::Verb::kDropIfSkewed) {
    request({.label = "SELECT now()", .reads_only = true}, [this] { held_ = world_.server_lag > 0 ? "" : held_; });
  } else if (statement.verb == Statement::Verb::kDropSent) {
    request({.label = "SELECT", .reads_only = true}, [this] { held_ = without(held_, world_.server); });
  } else if (!statement.flag) {
    request({.label = "INSERT", .commits = true}, [this] { world_.server += held_; });
  } else {
    request({.label = "BEGIN", .reads_only = true, .session_only = true}, [] {});
    request({.label = "MERGE"}, [this] {
      kernel_.locks[kServerLock] = number_;
      unsent_ = without(held_, world_.server);
    });
    request({.label = "COMMIT", .commits = true}, [this] {
      world_.server += unsent_;
      kernel_.locks.erase(kServerLock);
    });
  }
}

}  // namespace samesink::test
