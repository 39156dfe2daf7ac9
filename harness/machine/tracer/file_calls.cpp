#include "harness/machine/tracer/file_calls.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <map>
#include <utility>

#include "harness/machine/tracer/links.h"

namespace samesink {
namespace {

/// Whether it is all one to a run that overwrites it. A program is read with no call, by whoever executes it.
bool is_replaceable(mode_t permissions) { return (permissions & (S_IWUSR | S_IXUSR)) == S_IWUSR; }

bool is_absent_or_replaceable(const std::optional<struct stat>& status) {
  return !status || (S_ISREG(status->st_mode) && status->st_nlink == 1 && is_replaceable(status->st_mode));
}

class Decoder {
 public:
  Decoder(const Syscall& syscall, const Registers& registers, const Tracee& tracee, const Paths& paths)
      : syscall_(syscall), registers_(registers), tracee_(tracee), paths_(paths) {}

  Call decode() {
    switch (syscall_.family) {
      case Family::kOpen:
        return open(flags());
      case Family::kCreat:
        return open(O_CREAT | O_WRONLY | O_TRUNC);
      case Family::kOpenHow:
        return open(static_cast<int>(tracee_.value<std::uint64_t>(registers_.argument(syscall_.flags))));
      case Family::kMake:
        return make(file());
      case Family::kRemove:
        return alter(Op::kRemove);
      case Family::kRename:
      case Family::kLink:
        return give_name();
      case Family::kTruncate:
      case Family::kAllocate:
        return resize();
      case Family::kChmod:
        return alter(Op::kChmod);
      case Family::kChown:
        return change_owner();
      case Family::kTouch:
        return touch();
      case Family::kWrite:
      case Family::kWriteVector:
      case Family::kCopy:
        return write();
      case Family::kSync:
        return sync();
      case Family::kSyncMap:
        return watch(Op::kSync, paths_.layout().real(tracee_.file_mapped_at(registers_.argument(0))));
      case Family::kSyncAll:
        return watch(Op::kSync, paths_.layout().work(), {.effect = {.synced = true}});
      case Family::kMap:
        return map();
      case Family::kFlock:
      case Family::kFcntl:
        return lock();
      case Family::kStat:
      case Family::kStatx:
      case Family::kProbe:
        return look(Op::kStat, follows());
      case Family::kRead:
        return streams() ? streamed(file()) : watch(Op::kRead, file());
      case Family::kList:
        return watch(Op::kList, file());
      default:
        return {.kind = Call::Kind::kSleep};
    }
  }

  [[nodiscard]] Call make(const std::string& real) const {
    if (exists(real)) {
      return contended(real);
    }
    Call call = change(Op::kCreate, real);
    if (exists(real.substr(0, real.rfind('/') + 1))) {
      return call;
    }
    // Another thread may make the parent before the call runs, so a forbidden one is still not made.
    return call.kind == Call::Kind::kRefused ? Call{.kind = call.kind, .error = ENOENT} : unseen(call);
  }

 private:
  /// The kernel is asked only once for each path.
  [[nodiscard]] std::optional<struct stat> status_of(const std::string& real) const {
    const auto [known, is_new] = statuses_.try_emplace(real);
    if (is_new) {
      known->second = link_status(real);
    }
    return known->second;
  }

  [[nodiscard]] bool exists(const std::string& real) const { return status_of(real).has_value(); }

  [[nodiscard]] int flags() const { return syscall_.flags == kNone ? 0 : registers_.integer(syscall_.flags); }

  [[nodiscard]] bool follows() const {
    if (syscall_.family == Family::kLink) {
      return (flags() & AT_SYMLINK_FOLLOW) != 0;
    }
    return syscall_.follows && (flags() & AT_SYMLINK_NOFOLLOW) == 0;
  }

  [[nodiscard]] bool streams() const {
    return std::string_view(syscall_.name) == "read" && registers_.argument(2) > kLargestPeek;
  }

  [[nodiscard]] std::string text_of(Operand operand) const {
    return operand.path == kNone ? "" : tracee_.text(registers_.argument(operand.path));
  }

  [[nodiscard]] std::string resolve(Operand operand, const std::string& text, bool follow) const {
    const int fd = operand.fd == kNone ? AT_FDCWD : registers_.integer(operand.fd);
    if (text.empty()) {
      return fd == AT_FDCWD ? "" : paths_.resolve(tracee_, fd);
    }
    return paths_.resolve(tracee_, fd, text, follow, &links_);
  }

  [[nodiscard]] std::string file() const { return resolve(syscall_.file, text_of(syscall_.file), follows()); }

  /// An event that needs no guard: it changes nothing, or goes through a descriptor that the guard let open.
  [[nodiscard]] Call watch(Op op, const std::string& real, Call call = {}) const {
    if (paths_.zone_of(real) != Zone::kManaged) {
      return {};
    }
    if (const std::optional<struct stat> status = status_of(real); status && !S_ISDIR(status->st_mode)) {
      call.effect.files = {status->st_ino};
    }
    call.effect.links = links_;
    call.kind = Call::Kind::kEvent;
    call.real = real;
    call.effect.op = op;
    call.effect.path = paths_.layout().name_of(real);
    call.effect.label = label_of(call.effect);
    return call;
  }

  [[nodiscard]] Call streamed(const std::string& real) const {
    return watch(Op::kRead, real, {.copied_from = paths_.layout().name_of(real)});
  }

  [[nodiscard]] Call change(Op op, const std::string& real, Call call = {}) const {
    if (paths_.zone_of(real) == Zone::kForbidden) {
      // Both do without. Under root, dlt asks for a folder for its anonymous id even when it sends nothing.
      const bool worth_a_word = real.find("/__pycache__") == std::string::npos && real != "/var/dlt";
      return {
          .kind = Call::Kind::kRefused, .error = EROFS, .refusal = {Refusal::Kind::kWrite, worth_a_word ? real : ""}};
    }
    if (paths_.is_opened_up(real)) {
      return {.uncaptured = real};
    }
    call.exclusive = is_within(real, paths_.layout().root) ? "" : "the fixed name " + real;
    call.dirties = true;
    return watch(op, real, std::move(call));
  }

  /// Keeps a refusal, or the note that the file may change, but makes no event of the call.
  static Call unseen(Call call) {
    call.kind = call.kind == Call::Kind::kEvent ? Call::Kind::kUnseen : call.kind;
    return call;
  }

  [[nodiscard]] Call contended(const std::string& real) const {
    Call call = watch(Op::kStat, real);
    call.kind = call.kind == Call::Kind::kEvent ? Call::Kind::kContended : call.kind;
    return call;
  }

  [[nodiscard]] Call look(Op op, bool follow) const {
    const std::string text = text_of(syscall_.file);
    if (!paths_.may_be_managed(text)) {
      return {};
    }
    const std::string real = resolve(syscall_.file, text, follow);
    if (real.empty() && text.empty()) {
      return {.of_nameless = tracee_.target_of(registers_.integer(syscall_.file.fd)).starts_with('/')};
    }
    return watch(op, real, {.by_descriptor = text.empty()});
  }

  [[nodiscard]] Call open(int how) const {
    const bool exclusive = (how & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
    const bool follow = (how & O_NOFOLLOW) == 0 && !exclusive;
    const bool writes = (how & O_ACCMODE) != O_RDONLY || (how & O_TRUNC) != 0;
    if ((how & O_PATH) != 0 || (!writes && (how & O_CREAT) == 0)) {
      Call call = look((how & (O_PATH | O_DIRECTORY)) != 0 ? Op::kStat : Op::kRead, follow);
      call.opens = call.effect.op == Op::kRead;
      return call;
    }
    const std::string real = resolve(syscall_.file, text_of(syscall_.file), follow);
    if ((how & O_TMPFILE) == O_TMPFILE) {
      return {};  // It has no name until a link gives it one, and that is guarded.
    }
    const std::optional<struct stat> status = status_of(real);
    const bool replaces = syscall_.family == Family::kOpen && is_absent_or_replaceable(status) &&
                          (how & (O_CREAT | O_TRUNC | O_EXCL)) == (O_CREAT | O_TRUNC) &&
                          is_replaceable(registers_.integer(syscall_.flags + 1));
    if (!status) {
      Call call = (how & O_CREAT) != 0 ? make(real) : watch(Op::kStat, real);
      call.effect.replaces = replaces;
      return call;
    }
    if (exclusive) {
      return contended(real);
    }
    if (!writes || S_ISDIR(status->st_mode)) {
      return watch(Op::kRead, real);
    }
    if (!S_ISREG(status->st_mode)) {
      return unseen(change(Op::kWrite, real));
    }
    if ((how & O_TRUNC) != 0) {
      return change(Op::kTruncate, real, {.effect = {.replaces = replaces}});
    }
    return change((how & O_ACCMODE) == O_RDWR ? Op::kRead : Op::kStat, real);
  }

  [[nodiscard]] Call alter(Op op) const {
    const std::string real = file();
    if (!exists(real)) {
      return watch(Op::kStat, real);
    }
    return change(op, real);
  }

  /// Tools give a file the owner that it has as a matter of course, which is no effect.
  [[nodiscard]] Call change_owner() const {
    Call call = alter(Op::kChmod);
    const std::optional<struct stat> status = status_of(call.real);
    const auto keeps = [&](int argument, unsigned present) {
      return registers_.integer(argument) == -1 || std::cmp_equal(registers_.integer(argument), present);
    };
    return status && keeps(syscall_.buffer, status->st_uid) && keeps(syscall_.buffer + 1, status->st_gid) ? Call{}
                                                                                                          : call;
  }

  [[nodiscard]] Call touch() const {
    Call call = alter(Op::kTouch);
    const std::uint64_t times = registers_.argument(syscall_.buffer);
    const bool has_nanoseconds = syscall_.flags != kNone;
    call.dates_now =
        times == 0 || (has_nanoseconds && tracee_.value<std::array<timespec, 2>>(times)[1].tv_nsec == UTIME_NOW);
    return call;
  }

  [[nodiscard]] Call sync() const {
    const std::string real = file();
    return real.empty() ? Call{.unnamed = tracee_.link_to(registers_.integer(0))} : watch(Op::kSync, real);
  }

  [[nodiscard]] Call resize() const {
    const std::uint64_t size = syscall_.family == Family::kAllocate ? UINT64_MAX : registers_.argument(1);
    const std::string real = file();
    return exists(real) ? change(Op::kTruncate, real, {.effect = {.size = size}}) : Call{};
  }

  [[nodiscard]] Call give_name() const {
    const Op op = syscall_.family == Family::kLink ? Op::kLink : Op::kRename;
    const std::string from = file();
    const std::string to = resolve(syscall_.other, text_of(syscall_.other), false);
    if (!from.empty() && !exists(from)) {
      return watch(Op::kStat, from);
    }
    if (exists(to) && (op == Op::kLink || (flags() & RENAME_NOREPLACE) != 0)) {
      return contended(to);
    }
    const Call source = change(op, from);
    if (source.kind == Call::Kind::kRefused) {
      // A hard link would let later writes through to the user's file. Tools take EXDEV as a cue to copy.
      return op == Op::kLink ? Call{.kind = Call::Kind::kRefused, .error = EXDEV} : source;
    }
    Call call = change(op, to);
    if (call.kind != Call::Kind::kEvent) {
      return call.kind == Call::Kind::kRefused ? call : source;
    }
    if (source.kind == Call::Kind::kEvent) {
      call.effect.files.insert(call.effect.files.end(), source.effect.files.begin(), source.effect.files.end());
      call.real_target = std::exchange(call.real, from);
      call.effect.target = std::exchange(call.effect.path, source.effect.path);
      call.effect.label = label_of(call.effect);
      call.effect.replaces = op == Op::kRename && flags() == 0 && is_absent_or_replaceable(status_of(from)) &&
                             is_absent_or_replaceable(status_of(to));
    } else if (from.empty()) {
      const std::string text = text_of(syscall_.file);
      const std::size_t number = text.rfind("/fd/");
      call.unnamed =
          tracee_.link_to(number == std::string::npos ? registers_.integer(0) : std::atoi(text.c_str() + number + 4));
    }
    return call;
  }

  [[nodiscard]] std::uint64_t write_size() const {
    if (syscall_.family != Family::kWriteVector) {
      return registers_.argument(syscall_.family == Family::kCopy ? syscall_.flags : 2);
    }
    std::uint64_t size = 0;
    for (int part = 0; part < std::min(registers_.integer(2), IOV_MAX); ++part) {
      size += tracee_.value<iovec>(registers_.argument(1) + part * sizeof(iovec)).iov_len;
    }
    return size;
  }

  [[nodiscard]] Call write() const {
    Call call = watch(Op::kWrite, file());
    const std::optional<struct stat> status = call.kind == Call::Kind::kEvent ? status_of(call.real) : std::nullopt;
    if (!status || !S_ISREG(status->st_mode)) {
      const bool copies = syscall_.family == Family::kCopy;
      return copies ? streamed(resolve(syscall_.other, "", true)) : Call{};
    }
    const Tracee::Descriptor descriptor = tracee_.descriptor(registers_.integer(syscall_.file.fd));
    call.effect.offset = descriptor.position;
    if (const std::uint64_t given = syscall_.offset == kNone ? UINT64_MAX : registers_.argument(syscall_.offset);
        syscall_.family == Family::kCopy && given != UINT64_MAX && given != 0) {
      call.effect.offset = tracee_.value<std::uint64_t>(given);
    } else if (syscall_.family != Family::kCopy && given != UINT64_MAX) {
      call.effect.offset = given;
    }
    const int own_flags = syscall_.family == Family::kWriteVector ? flags() : 0;
    if ((descriptor.flags & O_APPEND) != 0 || (own_flags & RWF_APPEND) != 0) {
      call.effect.offset = static_cast<std::uint64_t>(status->st_size);
    }
    call.effect.appends = (descriptor.flags & (O_APPEND | O_ACCMODE)) == (O_APPEND | O_WRONLY);
    call.effect.size = write_size();
    call.effect.synced = (descriptor.flags & O_DSYNC) != 0 || (own_flags & (RWF_DSYNC | RWF_SYNC)) != 0;
    call.dirties = true;
    call.copied_from =
        syscall_.family == Family::kCopy ? paths_.layout().name_of(resolve(syscall_.other, "", true)) : "";
    return call.effect.size == 0 || (descriptor.flags & O_ACCMODE) == O_RDONLY ? Call{} : call;
  }

  [[nodiscard]] Call map() const { return unseen(watch(Op::kWrite, file(), {.dirties = true, .maps = true})); }

  [[nodiscard]] Call lock() const {
    const int request = registers_.integer(1);
    if (syscall_.family == Family::kFlock) {
      const bool unlocks = (request & LOCK_UN) != 0;
      return watch(
          unlocks ? Op::kUnlock : Op::kLock, file(),
          {.effect = {.exclusive = (request & LOCK_EX) != 0}, .may_wait = !unlocks && (request & LOCK_NB) == 0});
    }
    const auto range = tracee_.value<struct flock>(registers_.argument(2));
    const bool unlocks = range.l_type == F_UNLCK;
    return watch(unlocks ? Op::kUnlock : Op::kLock, file(),
                 {.effect = {.offset = static_cast<std::uint64_t>(range.l_start),
                             .size = static_cast<std::uint64_t>(range.l_len),
                             .exclusive = range.l_type == F_WRLCK},
                  .may_wait = !unlocks && (request == F_SETLKW || request == F_OFD_SETLKW)});
  }

  const Syscall& syscall_;
  const Registers& registers_;
  const Tracee& tracee_;
  const Paths& paths_;
  mutable std::vector<std::string> links_;
  mutable std::map<std::string, std::optional<struct stat>> statuses_;
};

}  // namespace

Call decode_file_call(const Syscall& syscall, const Registers& registers, const Tracee& tracee, const Paths& paths) {
  return Decoder(syscall, registers, tracee, paths).decode();
}

Call decode_creation(const std::string& real, const Paths& paths) { return Decoder({}, {}, {}, paths).make(real); }

}  // namespace samesink
