#include "adapters/sinks/sqlite_format.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <bit>
#include <utility>

#include "adapters/os/files.h"

namespace samesink {
namespace {

constexpr std::string_view kJournalMagic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
constexpr std::uint64_t kJournalHeaderSize = 28;
constexpr std::uint64_t kWalHeaderSize = 32;
constexpr std::uint64_t kFrameHeaderSize = 24;
constexpr std::uint64_t kSaltSize = 8;

// Byte-range locks on the main file.
constexpr std::uint64_t kPendingByte = 0x40000000;
constexpr std::uint64_t kReservedByte = kPendingByte + 1;
// And on the -shm file.
constexpr std::uint64_t kWalWriteLock = 120;
constexpr std::uint64_t kFirstWalReadLock = 123;
constexpr std::uint64_t kLastWalReadLock = 127;

/// A file that reads as empty if it is missing or not a regular one.
class File {
 public:
  explicit File(const std::filesystem::path& path) : fd_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    size_ = fd_.valid() && ::fstat(fd_.get(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const {
    return offset < size_ ? read_at(fd_.get(), offset, size) : std::string();
  }

  /// Big-endian.
  [[nodiscard]] std::uint64_t number(std::uint64_t offset, std::size_t size = 4) const {
    std::uint64_t value = 0;
    for (const unsigned char byte : read(offset, size)) {
      value = value << 8 | byte;
    }
    return value;
  }

 private:
  UniqueFd fd_;
  std::uint64_t size_ = 0;
};

bool is_page_size(std::uint64_t size) { return size >= 512 && size <= 65536 && std::has_single_bit(size); }

bool is_hot(const File& journal) { return journal.read(0, kJournalMagic.size()) == kJournalMagic; }

bool uses_wal(const File& database) { return database.number(18, 1) == 2; }

std::uint32_t page_checksum(std::uint64_t nonce, std::string_view page) {
  constexpr std::size_t kStride = 200;
  for (std::size_t at = page.size(); at > kStride; at -= kStride) {
    nonce += static_cast<unsigned char>(page[at - kStride]);
  }
  return static_cast<std::uint32_t>(nonce);
}

/// Whether playing the journal back would change the database. A rollback, the pipeline's own or one after a crash,
/// discards the journal just as a commit does, but only once it has put every page back.
bool differs_from_journal(const File& database, const File& journal) {
  const std::uint64_t sector = journal.number(20);
  const std::uint64_t page_size = journal.number(24);
  if (!is_hot(journal) || !is_page_size(page_size) || sector < kJournalHeaderSize) {
    return false;
  }
  if (journal.number(16) * page_size != database.size()) {
    return true;
  }
  std::uint64_t at = 0;
  while (journal.read(at, kJournalMagic.size()) == kJournalMagic) {
    const std::uint64_t nonce = journal.number(at + 12);
    std::uint64_t records = journal.number(at + 8);
    for (at += sector; records > 0; --records, at += page_size + 8) {
      const std::uint64_t page_number = journal.number(at);
      const std::string page = journal.read(at + 4, page_size);
      if (page_number == 0 || page.size() < page_size ||
          journal.number(at + 4 + page_size) != page_checksum(nonce, page)) {
        return false;
      }
      if (page != database.read((page_number - 1) * page_size, page_size)) {
        return true;
      }
    }
    at = (at + sector - 1) / sector * sector;
  }
  return false;
}

/// What a write to the WAL does to the frame that it falls in. SQLite writes a frame's header, then its page.
struct FrameWrite {
  FrameWrite(const File& wal, const Effect& write) {
    const std::uint64_t page_size = wal.number(8);
    if (!is_page_size(page_size) || write.offset < kWalHeaderSize) {
      return;
    }
    const std::uint64_t frame_size = kFrameHeaderSize + page_size;
    const std::uint64_t frame = write.offset - (write.offset - kWalHeaderSize) % frame_size;
    is_header = write.offset == frame && write.size == kFrameHeaderSize;
    ends_page = write.offset > frame && write.offset + write.size == frame + frame_size;
    in_commit_frame = wal.number(frame + 4) != 0;
    has_salt = wal.read(frame + 8, kSaltSize) == wal.read(16, kSaltSize);
    awaits_checksum = wal.number(frame + 8, kSaltSize) == 0 && wal.size() >= frame + frame_size;
  }

  bool is_header = false;
  bool ends_page = false;
  bool in_commit_frame = false;
  bool has_salt = false;
  /// A transaction that rewrote its own frames leaves salts and checksums zero, and fills them in last.
  bool awaits_checksum = false;
};

bool discards_journal(const Effect& effect) {
  return effect.op == Op::kRemove || effect.op == Op::kTruncate ||
         (effect.op == Op::kWrite && effect.offset == 0 && effect.size == kJournalHeaderSize);
}

}  // namespace

SqliteFiles::SqliteFiles(std::string real, const std::string& path)
    : main(path),
      journal(path + kJournalSuffix),
      wal(path + kWalSuffix),
      shm(path + kShmSuffix),
      real_(std::move(real)) {}

bool SqliteFiles::is_first_lock(const Effect& effect) {
  return effect.op == Op::kLock && !effect.exclusive && effect.offset == kPendingByte && effect.size == 1;
}

void SqliteFiles::describe(Effect& effect) const {
  effect.database = main;
  effect.internal = is_internal(effect);
  effect.commits = commits(effect);
  // A page is journalled when it is first changed.
  effect.begins_statement =
      effect.path == journal && effect.op == Op::kWrite && effect.offset > 0 && is_page_size(effect.size);
}

bool SqliteFiles::commits(const Effect& effect) const {
  if (effect.path == journal && discards_journal(effect)) {
    return differs_from_journal(File(real_), File(real_ + kJournalSuffix));
  }
  if (effect.path == wal && effect.op == Op::kWrite) {
    const FrameWrite write(File(real_ + kWalSuffix), effect);
    return write.in_commit_frame && (write.is_header ? write.awaits_checksum : write.ends_page && write.has_salt);
  }
  // With the journal off or in memory no single call is atomic, and the sync after the last page comes closest.
  return effect.path == main && effect.op == Op::kSync && !is_hot(File(real_ + kJournalSuffix)) &&
         !uses_wal(File(real_));
}

bool SqliteFiles::may_change(const Effect& done) const {
  if (done.op == Op::kRename || done.op == Op::kLink) {
    return true;
  }
  if (done.is_look() || done.op == Op::kSync || done.op == Op::kTouch || done.path == shm) {
    return false;
  }
  if (done.path == journal) {
    const bool ends_super_journal_name = done.op == Op::kWrite && done.size == kJournalMagic.size();
    return discards_journal(done) || ends_super_journal_name;
  }
  if (done.op != Op::kWrite) {
    return true;
  }
  if (done.path == wal) {
    const FrameWrite write(File(real_ + kWalSuffix), done);
    return write.in_commit_frame || !(write.is_header || write.ends_page);
  }
  const File rollback(real_ + kJournalSuffix);
  if (const bool was_empty = is_hot(rollback) && rollback.number(16) == 0; was_empty && done.offset == 0) {
    return true;
  }
  // Recovery overwrites this page again: from the journal, or from the WAL that is being checkpointed.
  const bool is_covered =
      is_hot(rollback) || (uses_wal(File(real_)) && File(real_ + kWalSuffix).size() > kWalHeaderSize);
  return !(is_covered && is_page_size(done.size));
}

bool SqliteFiles::is_internal(const Effect& effect) const {
  const bool locks = effect.op == Op::kLock;
  if (effect.path == shm && (locks || effect.op == Op::kUnlock) && effect.size == 1) {
    const bool begins_read =
        locks && !effect.exclusive && effect.offset >= kFirstWalReadLock && effect.offset <= kLastWalReadLock;
    return !begins_read && effect.offset != kWalWriteLock;
  }
  if (effect.op == Op::kRename || effect.op == Op::kLink) {
    return false;
  }
  if (effect.path != main) {
    return true;
  }
  if (locks || effect.op == Op::kUnlock) {
    // Letting go of everything is one unlock of the whole file, from offset 0.
    // A read begins with the pending byte, shared; a write with the reserved one; a commit with the pending one again.
    const bool begins =
        locks && (effect.offset == kPendingByte || (effect.exclusive && effect.offset == kReservedByte));
    return effect.offset >= kPendingByte && !begins;
  }
  return effect.is_look() || effect.op == Op::kWrite || effect.op == Op::kSync;
}

bool has_first_page(const std::filesystem::path& database) { return File(database).number(0) != 0; }

bool names_super_journal(const std::filesystem::path& journal) {
  const File file(journal);
  return file.size() > kJournalHeaderSize &&
         file.read(file.size() - kJournalMagic.size(), kJournalMagic.size()) == kJournalMagic;
}

}  // namespace samesink
